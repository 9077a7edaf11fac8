// Package plan turns operations on layouts into dispatches. It is pure: it sees
// a launch.Target, never a device.
//
// Each kind of problem has a package below this one, and takes the same steps. Its operands arrive
// broadcast over one space.Space, which is simplified and split to the device's limits. For each
// piece, package kernel chooses among the kernels that bid for it.
package plan

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
)

// Problem is what to compute over a space. It holds no scalars, only their sources.
type Problem interface {
	Plan(*steps.Builder, space.Space) error
}

// Plan plans a problem for the place at which its tensors lie. The offsets in s count from their first elements.
func Plan(p Problem, s space.Space, r launch.Request) (*launch.Plan, error) {
	for i := range s.Operands {
		if o := &s.Operands[i]; o.Present() {
			o.Offset += r.Operands[o.Slot].Layout.Offset()
		}
	}
	b := steps.NewBuilder(r.Context, r.Target)
	switch {
	case s.Free().Count() == 0:
		return b.Plan(), nil
	case r.Aliased:
		return b.Plan(), throughTemporary(b, p, s)
	}
	return b.Plan(), p.Plan(b, s)
}

// throughTemporary plans a problem whose output overlaps an input.
func throughTemporary(b *steps.Builder, p Problem, s space.Space) error {
	temporary := b.Scratch(s, space.Out, s.Operands[space.Out].DType, space.Moves(space.Out))
	if err := p.Plan(b, temporary); err != nil {
		return err
	}
	return elementwise.Copy(b, s, space.Out, temporary, space.Out)
}
