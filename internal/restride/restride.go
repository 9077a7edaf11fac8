// Package restride plans the engine's own strided copies and fills, which let it
// read, write and clear any view without knowing of operations.
package restride

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// threads is the largest workgroup that every device has.
const threads = 128

const operands = space.In + 1

// Copy copies tensor 1 to tensor 0, which has its type and shape. If tensor 1 is nil it writes zeros.
var Copy = launch.NewWork(launch.Roles{Name: "transfer", Written: 1, Replaced: 1}, plan)

func plan(r launch.Request) (*launch.Plan, error) {
	out, limits := r.Operands[space.Out], &r.Target.Limits
	s := space.Over(out.Layout.Shape()...).With(space.Out, space.Out, out.DType, out.Layout)
	if source := r.Operands[space.In]; source.DType != 0 {
		s = s.With(space.In, space.In, source.DType, source.Layout)
	}
	var c shaders.Restride
	c.Threads, c.Quads, c.Operands = threads, 1, operands
	c.TypeOut = shaders.Type(s.Operands[space.Out].Bits())
	kernel, err := r.Target.Kernel(c)
	if err != nil || s.Count() == 0 {
		return &launch.Plan{}, err
	}
	load := func(s space.Space) space.Load {
		return space.Load{Groups: space.CeilDiv(s.Count(), threads), Indices: s.Count(), Cost: space.ElementCost * s.Count()}
	}
	p := &launch.Plan{Choice: "restride"}
	return p, s.Simplify().Split(limits, load, func(s space.Space) error {
		to, toAt := s.Window(space.Out, limits)
		from, fromAt := s.Window(space.In, limits)
		push := shaders.RestridePush{
			Items: uint32(s.Count()), Rank: int32(len(s.Axes)), OutAt: int32(toAt), SourceAt: int32(fromAt),
		}
		if !s.Operands[space.In].Present() {
			push.Zero = 1
		}
		space.Table(s.Axes, operands, push.Axes[:], nil) // six axes of two operands never spill
		p.Steps = append(p.Steps, launch.Step{
			Kernel: kernel, Groups: space.Grid(load(s).Groups, limits), Bindings: []launch.Binding{to, from},
			Push: slices.Clone(shaders.Words(&push)), Cost: load(s).Cost,
		})
		return nil
	}, nil)
}
