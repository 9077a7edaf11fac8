package space

import (
	"math/bits"

	"github.com/vktensor/vktensor/internal/launch"
)

// block is the unit in which memory is bound. It is the widest aligned load, 16 elements of f32,
// so a kernel may load the whole run that holds its last element.
const block = 64

// Window returns the range to bind for an operand, and its first element's position in that range.
func (s Space) Window(operand int, limits *launch.Limits) (launch.Binding, int) {
	o := s.Operands[operand]
	if !o.Present() {
		return launch.Binding{Slot: launch.None}, o.Offset
	}
	low, high, size := o.Offset, o.Offset+1, SizeOf(o.DType)
	for _, a := range s.Axes {
		reach := max(a.Size-1, 0) * a.Strides[operand]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	start, end := low*size&-max(limits.Alignment, block), (high*size+block-1)&-block
	return launch.Binding{Slot: o.Slot, Offset: start, Size: end - start, Written: operand == 0}, o.Offset - start/size
}

// Load is what a dispatch over a space asks of the device.
type Load struct {
	Groups  int
	Indices int // the largest flat index that a thread computes
	Cost    int
}

// Overflow returns the axis to cut so that s comes nearer to fitting in one
// dispatch, or -1 if it fits or is one element. It is the one place that knows
// the limits. load is asked only about spaces whose operands can be bound.
func (s Space) Overflow(limits *launch.Limits, load func(Space) Load) int {
	return s.overflow(limits, load, true)
}

func (s Space) overflow(limits *launch.Limits, load func(Space) Load, mayCutInner bool) int {
	// widest returns the outermost axis that may be cut with the largest positive measure, or -1.
	widest := func(measure func(Axis) int) int {
		best, most := -1, 0
		for axis, a := range s.Axes {
			if m := measure(a); m > most && (mayCutInner || !a.Inner) {
				best, most = axis, m
			}
		}
		return best
	}
	for operand := range s.Operands {
		if w, _ := s.Window(operand, limits); w.Size > limits.Range {
			if axis := widest(func(a Axis) int { return (a.Size - 1) * Abs(a.Strides[operand]) }); axis >= 0 {
				return axis
			}
		}
	}
	if axis := widest(func(a Axis) int { return launch.Flag(a.Inner) * (a.Size - limits.Loop) }); axis >= 0 {
		return axis
	}
	l := load(s)
	if l.Groups > limits.Groups[0]*limits.Groups[1] || l.Indices > limits.Index || l.Cost > limits.Cost {
		// Cutting an inner axis costs a pass over partial results, so it comes last.
		if axis := widest(func(a Axis) int { return launch.Flag(!a.Inner) * (a.Size - 1) }); axis >= 0 {
			return axis
		}
		return widest(func(a Axis) int { return a.Size - 1 })
	}
	return -1
}

// Half returns about half of size, in as round a number as keeps the parts even, so that they stay aligned.
func Half(size int) int {
	return RoundUp(size/2, 1<<min(max(bits.Len(uint(size))-3, 0), 8))
}

// Split calls visit for pieces of s that each fit in one dispatch, in order, and
// stops at its first error. It halves any axis but an inner one: for that it calls inner.
// If inner is nil, the inner axes must fit by themselves.
func (s Space) Split(limits *launch.Limits, load func(Space) Load, visit func(Space) error, inner func(Space) error) error {
	axis := s.overflow(limits, load, inner != nil)
	if axis < 0 {
		return visit(s)
	}
	if s.Axes[axis].Inner {
		return inner(s)
	}
	size := s.Axes[axis].Size
	if err := s.Cut(axis, 0, Half(size)).Split(limits, load, visit, inner); err != nil {
		return err
	}
	return s.Cut(axis, Half(size), size-Half(size)).Split(limits, load, visit, inner)
}

// Grid folds a number of workgroups into two dimensions.
func Grid(groups int, limits *launch.Limits) [3]uint32 {
	rows := max(CeilDiv(groups, limits.Groups[0]), 1)
	return [3]uint32{uint32(CeilDiv(groups, rows)), uint32(rows), 1}
}

// Reciprocal returns what divide, in axes.glsl, needs to divide by d.
func Reciprocal(d int) uint32 {
	shift := bits.Len(uint(d - 1))
	return uint32((1<<shift-uint64(d))<<32/uint64(d) + 1)
}

// Table writes the axis table that axes.glsl describes into push, and what is
// left over into spill. axes are outermost first. It reports whether it used spill.
func Table(axes []Axis, operands int, push, spill []uint32) bool {
	words := make([]uint32, 0, len(axes)*(operands+2))
	for i := len(axes) - 1; i >= 0; i-- {
		for _, stride := range axes[i].Strides[:operands] {
			words = append(words, uint32(stride))
		}
		if i > 0 { // nothing divides by the outermost size
			words = append(words, uint32(axes[i].Size), Reciprocal(axes[i].Size))
		}
	}
	return copy(spill, words[copy(push, words):]) > 0
}
