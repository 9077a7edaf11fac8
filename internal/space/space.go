// Package space is the stride arithmetic of planning: several operands walked
// over common axes, which can be simplified, and split to fit a device.
package space

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
)

// MaxOperands is the most in one Space.
const MaxOperands = 6

// The operands that every problem numbers alike.
const (
	Out = iota
	In  // the first input
)

// None stands for no operand, or no axis.
const None = -1

// Quad is the type of temporaries whose elements are four words, which only their kernels understand.
const Quad tensor.DType = 255

const quadBytes = 16

// SizeOf returns the bytes in an element of a tensor's type, or of Quad.
func SizeOf(dtype tensor.DType) int {
	if dtype == Quad {
		return quadBytes
	}
	return dtype.Size()
}

// Operand is where an operand's first element lies. The zero value is an absent operand.
type Operand struct {
	Slot   launch.Slot
	DType  tensor.DType
	Offset int // elements from the slot's base
}

// Present reports whether the operand has memory.
func (o Operand) Present() bool { return o.DType != 0 }

// Bits returns the integer type as wide as the operand's, through which a copy keeps every bit.
func (o Operand) Bits() tensor.DType {
	return [...]tensor.DType{1: tensor.U8, 2: tensor.I16, 4: tensor.I32}[o.DType.Size()]
}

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
	s.Operands[i] = Operand{slot, dtype, l.Offset()}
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

// Simplify returns the same walk in the fewest axes. It drops unit axes, reverses
// those that the output runs backward along, orders them by the output's strides,
// and merges neighbours that every operand allows. Inner axes come last, ordered
// by their other operands' strides.
func (s Space) Simplify() Space {
	s = s.Keep(func(a Axis) bool { return a.Size != 1 })
	for axis := range s.Axes {
		if a := &s.Axes[axis]; a.Strides[Out] < 0 && !a.Inner {
			for i := range s.Operands {
				s.Operands[i].Offset += (a.Size - 1) * a.Strides[i]
				a.Strides[i] = -a.Strides[i]
			}
		}
	}
	slices.SortStableFunc(s.Axes, func(a, b Axis) int {
		order := a.depth() - b.depth()
		for i := range a.Strides {
			order = cmp.Or(order, Abs(b.Strides[i])-Abs(a.Strides[i]))
		}
		return order
	})
	return s.Merge()
}

// depth sorts inner axes last.
func (a Axis) depth() int {
	if a.Inner {
		return 1
	}
	return 0
}

// WithInner simplifies s, and makes sure that its last axis is an inner one.
func (s Space) WithInner() Space {
	s = s.Simplify()
	if len(s.Axes) == 0 || !s.Last().Inner {
		s.Axes = append(s.Axes, Axis{Size: 1, Inner: true})
	}
	return s
}

// Merge joins the neighbouring axes that every operand allows.
func (s Space) Merge() Space {
	merged := make([]Axis, 0, len(s.Axes)+1)
	for _, a := range s.Axes {
		if last := len(merged) - 1; last >= 0 && continues(merged[last], a) {
			a.Size *= merged[last].Size
			merged = merged[:last]
		}
		merged = append(merged, a)
	}
	s.Axes = merged
	return s
}

// continues reports whether a step along outer is a whole pass along inner, for every operand.
func continues(outer, inner Axis) bool {
	for i, stride := range inner.Strides {
		if outer.Strides[i] != stride*inner.Size {
			return false
		}
	}
	return outer.Inner == inner.Inner
}

// Aligned reports whether an operand has stride 1 along an axis, and starts at a multiple of run on every pass.
func (s Space) Aligned(operand, axis, run int) bool {
	for i, a := range s.Axes {
		if i != axis && a.Size > 1 && a.Strides[operand]%run != 0 {
			return false
		}
	}
	return s.Axes[axis].Strides[operand] == 1 && s.Operands[operand].Offset%run == 0
}

// Flat reports whether an operand's position is its offset plus the flat index.
func (s Space) Flat(operand int) bool {
	stride := 1
	for _, a := range slices.Backward(s.Axes) {
		if a.Size > 1 && a.Strides[operand] != stride {
			return false
		}
		stride *= a.Size
	}
	return true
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

// TakeBest takes out the axis that is best for threads to step along, of those that among accepts:
// a long one, on which the output or an input is contiguous. If there is none, it returns a unit axis.
func (s Space) TakeBest(input int, among func(Axis) bool) (Axis, Space) {
	const contiguousWeight = 64 // it outweighs all but a far longer axis
	best, most := None, 0
	for axis, a := range s.Axes {
		worth := a.Size
		if a.Strides[Out] == 1 || a.Strides[input] == 1 {
			worth *= contiguousWeight
		}
		if among(a) && worth > most {
			best, most = axis, worth
		}
	}
	if best == None {
		return Axis{Size: 1}, s
	}
	taken := s.Axes[best]
	s.Axes = slices.Concat(s.Axes[:best], s.Axes[best+1:])
	return taken, s
}

// Closer reports whether an operand's elements lie at least as close along a as along another axis.
func (a Axis) Closer(operand int, than Axis) bool {
	if than.Size == 1 || a.Size == 1 {
		return than.Size == 1
	}
	return Abs(a.Strides[operand]) <= Abs(than.Strides[operand])
}
