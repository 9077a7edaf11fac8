// Package space is the stride arithmetic of planning: several operands walked
// over common axes, which can be simplified, and split to fit a device.
package space

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
)

// Axis is one loop of the walk.
type Axis struct {
	Size    int
	Strides [MaxOperands]int
	Inner   bool // a thread or workgroup consumes it whole: a sum's terms, or a row
}

// Space is operands and axes, outermost first. Methods return new values and leave Axes alone.
type Space struct {
	Operands [MaxOperands]Operand
	Axes     []Axis
}

// Over returns the space of a shape, with no operands yet.
func Over(shape ...int) Space {
	s := Space{Axes: make([]Axis, len(shape))}
	for i, size := range shape {
		s.Axes[i].Size = size
	}
	return s
}

// With returns s with operand i laid out as l, broadcast against the last axes.
func (s Space) With(i int, slot launch.Slot, dtype tensor.DType, l tensor.Layout) Space {
	s = s.Without(i)
	s.Operands[i] = Operand{Slot: slot, DType: dtype, Offset: l.Offset()}
	for axis := range s.Axes {
		if back := axis - len(s.Axes); l.Size(back) != 1 {
			s.Axes[axis].Strides[i] = l.Stride(back)
		}
	}
	return s
}

// Without returns s with those operands absent.
func (s Space) Without(operands ...int) Space {
	s.Axes = slices.Clone(s.Axes)
	for _, i := range operands {
		s.Operands[i] = Operand{}
		for axis := range s.Axes {
			s.Axes[axis].Strides[i] = 0
		}
	}
	return s
}

// Pick returns the space whose operand i is s's operand from[i]; None and the rest are absent.
func (s Space) Pick(from ...int) Space {
	out := Space{Axes: make([]Axis, len(s.Axes))}
	for axis, a := range s.Axes {
		out.Axes[axis] = Axis{Size: a.Size, Inner: a.Inner}
	}
	for i, source := range from {
		if source != None {
			out.Adopt(i, s, source)
		}
	}
	return out
}

// Adopt makes operand i a copy of an operand of a space with the same axes. It changes s.Axes in place.
func (s *Space) Adopt(i int, from Space, source int) {
	s.Operands[i] = from.Operands[source]
	for axis := range s.Axes {
		s.Axes[axis].Strides[i] = from.Axes[axis].Strides[source]
	}
}

// Keep returns s with only the axes that keep accepts.
func (s Space) Keep(keep func(Axis) bool) Space {
	s.Axes = slices.DeleteFunc(slices.Clone(s.Axes), func(a Axis) bool { return !keep(a) })
	return s
}

// Free returns s without its inner axes.
func (s Space) Free() Space { return s.Keep(IsFree) }

// Inner returns s with only its inner axes.
func (s Space) Inner() Space { return s.Keep(isInner) }

func isInner(a Axis) bool { return a.Inner }

// IsFree accepts the axes that are not inner.
func IsFree(a Axis) bool { return !a.Inner }

// AnyAxis accepts every axis.
func AnyAxis(Axis) bool { return true }

// Moves accepts the axes along which an operand varies.
func Moves(operand int) func(Axis) bool {
	return func(a Axis) bool { return a.Strides[operand] != 0 }
}

// Pair returns the space whose output is an operand of one space, and whose input is an operand of another
// with the same axes. The sizes are those of the first.
func Pair(to Space, toOperand int, from Space, fromOperand int) Space {
	s := to.Pick(toOperand)
	s.Adopt(In, from, fromOperand)
	return s
}

// Count returns the product of the sizes, or 2^62 if that is less.
func (s Space) Count() int {
	count := 1
	for _, a := range s.Axes {
		if a.Size > 0 && count > countless/a.Size {
			count = countless
		} else {
			count *= a.Size
		}
	}
	return count
}

// Last returns the innermost axis.
func (s Space) Last() Axis { return s.Axes[len(s.Axes)-1] }

// Cut returns the part of s from start along an axis.
func (s Space) Cut(axis, start, size int) Space {
	s.Axes = slices.Clone(s.Axes)
	s.Axes[axis].Size = size
	for i := range s.Operands {
		s.Operands[i].Offset += start * s.Axes[axis].Strides[i]
	}
	return s
}

// String lists the sizes, and each operand's strides.
func (s Space) String() string {
	list := func(field func(Axis) int) string {
		values := make([]int, len(s.Axes))
		for i, a := range s.Axes {
			values[i] = field(a)
		}
		return fmt.Sprint(values)
	}
	parts := []string{"axes " + list(func(a Axis) int { return a.Size })}
	for i, o := range s.Operands {
		name := o.DType.String()
		if o.DType == Quad {
			name = "quad"
		}
		if o.Present() {
			parts = append(parts, name+list(func(a Axis) int { return a.Strides[i] }))
		}
	}
	return strings.Join(parts, " ")
}
