package place

import (
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Border is what a Pad adds.
type Border uint8

// The borders.
const (
	Constant Border = iota
	Edge
	Reflect
)

// Pad copies its input into the middle of the output, over whose shape the space is, and fills the borders.
type Pad struct {
	Before, After [tensor.MaxRank]int
	Border        Border
	Fill          elementwise.Formula // stores the constant
}

// Plan implements plan.Problem. It widens the filled part one axis at a time, so that corners come from the sides.
func (p Pad) Plan(b *steps.Builder, s space.Space) error {
	filled := s.Pick(space.Out)
	for axis, a := range s.Axes {
		filled = filled.Cut(axis, p.Before[axis], a.Size-p.Before[axis]-p.After[axis])
	}
	if filled.Count() > 0 {
		if err := elementwise.Copy(b, filled, space.Out, s, space.In); err != nil {
			return err
		}
	}
	b.Name("pad", "pad")
	for axis := len(s.Axes) - 1; axis >= 0; axis-- {
		size := filled.Axes[axis].Size
		if err := p.extend(b, reversed(filled, axis), axis, p.Before[axis]); err != nil {
			return err
		}
		if err := p.extend(b, filled, axis, p.After[axis]); err != nil {
			return err
		}
		filled = filled.Cut(axis, -p.Before[axis], p.Before[axis]+size+p.After[axis])
	}
	return nil
}

// reversed returns s walked from the other end of an axis.
func reversed(s space.Space, axis int) space.Space {
	size := s.Axes[axis].Size
	s = s.Cut(axis, size-1, size)
	s.Axes[axis].Strides[space.Out] *= -1
	return s
}

// extend fills so many places beyond the end of an axis.
func (p Pad) extend(b *steps.Builder, filled space.Space, axis, width int) error {
	size := filled.Axes[axis].Size
	border := filled.Cut(axis, size, width)
	switch {
	case border.Count() == 0:
		return nil
	case p.Border == Constant:
		return p.Fill.Plan(b, border)
	case p.Border == Edge || size == 1:
		edge := filled.Cut(axis, size-1, width)
		edge.Axes[axis].Strides[space.Out] = 0
		return elementwise.Copy(b, border, space.Out, edge, space.Out)
	}
	// A border wider than the input is the reflection of a reflection.
	for done := size; done < size+width; {
		length := min(done-1, size+width-done)
		mirror := reversed(filled.Cut(axis, done-1-length, length), axis)
		if err := elementwise.Copy(b, filled.Cut(axis, done, length), space.Out, mirror, space.Out); err != nil {
			return err
		}
		done += length
	}
	return nil
}
