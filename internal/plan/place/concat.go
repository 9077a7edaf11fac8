// Package place plans the operations that put elements in their places, and compute nothing of them.
package place

import (
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
)

// MaxParts is the most in one Concat.
const MaxParts = 5

// Concat copies its inputs, which count from space.In, end to end along an axis of the output, over whose shape the space is.
type Concat struct {
	Axis, Start int
	Parts       [MaxParts]Part
}

// Part is one of a Concat's inputs.
type Part struct {
	Size int // along the axis
	Cast elementwise.Formula
}

// Plan implements plan.Problem.
func (c Concat) Plan(b *steps.Builder, s space.Space) error {
	start := c.Start
	for i, part := range c.Parts {
		if part.Size == 0 {
			continue
		}
		to := s.Cut(c.Axis, start, part.Size)
		if err := part.Cast.Plan(b, space.Pair(to, space.Out, s, space.In+i)); err != nil {
			return err
		}
		start += part.Size
	}
	return nil
}
