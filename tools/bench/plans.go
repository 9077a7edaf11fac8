package bench

import (
	"context"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
)

// Planned is the plan of one variant of a case.
type Planned struct {
	*launch.Plan
	variant variant
}

// Label returns the variant's name, as Result.Kernel has it.
func (p Planned) Label() string { return p.Choice + p.variant.label }

// Plans plans each variant that can run the case, for a device, or if that is nil, for the engine's. It takes no memory and runs nothing.
func (c Case) Plans(ctx context.Context, e *engine.Engine, device *launch.Target) ([]Planned, error) {
	variants, err := c.Kernels.variants(c.Op)
	if err != nil {
		return nil, err
	}
	plans := make([]Planned, len(variants))
	for i, v := range variants {
		p := &plans[i]
		s := e.NewStream(ctx, v.on(device), func(s *settings.Stream) {
			s.PlanOnly, s.Observe = true, func(plan *launch.Plan) { p.Plan = plan }
		})
		defer s.Close()
		p.variant = v
		if _, err := c.QueueOnZeros(s); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(plans, func(p Planned) bool { return !p.variant.chose(p.Plan) }), nil
}

// QueueOnZeros queues the case's operation on new operands.
func (c Case) QueueOnZeros(s *engine.Stream) (*engine.Tensor, error) {
	var in [maxOperands]*engine.Tensor
	for i, shape := range c.shapes() {
		stored, err := engine.Zeros(s, c.typeOf(i), shape...)
		if err == nil {
			in[i], err = stored.Permute(c.view(i)...)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.Queue(s, in, nil)
}
