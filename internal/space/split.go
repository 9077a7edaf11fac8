package space

import (
	"math/bits"

	"github.com/vktensor/vktensor/internal/launch"
)

// BoundBlock is the unit in which memory is bound. It is the widest aligned load, 16 elements of f32,
// so a kernel may load the whole run that holds its last element.
const BoundBlock = 64

// Window returns the range to bind for an operand, and its first element's position in that range.
func (s Space) Window(operand int, limits *launch.Limits) (launch.Binding, int) {
	o := s.Operands[operand]
	if !o.Present() {
		return launch.Binding{Slot: launch.None}, o.Offset
	}
	low, high, size := o.Offset, o.Offset+1+o.Further, SizeOf(o.DType)
	for _, a := range s.Axes {
		reach := max(a.Size-1, 0) * a.Strides[operand]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	start, end := low*size&-max(limits.Alignment, BoundBlock), (high*size+BoundBlock-1)&-BoundBlock
	return launch.Binding{Slot: o.Slot, Offset: start, Size: end - start, Written: operand == Out}, o.Offset - start/size
}

// Load is what a dispatch over a space asks of the device.
type Load struct {
	Groups  int
	Indices int // the largest flat index that a thread computes
	Cost    int
}

// ElementCost weighs moving one element against a multiply-add.
const ElementCost = 64

// Overflow returns the axis to cut so that s comes nearer to fitting in one
// dispatch, or None if it fits or is one element. It is the one place that knows
// the limits. load is asked only about spaces whose operands can be bound.
func (s Space) Overflow(limits *launch.Limits, load func(Space) Load) int {
	return s.overflow(limits, load, true)
}

func (s Space) overflow(limits *launch.Limits, load func(Space) Load, mayCutInner bool) int {
	// widest returns the outermost axis that may be cut with the largest positive measure, or None.
	widest := func(among func(Axis) bool, measure func(Axis) int) int {
		best, most := None, 0
		for axis, a := range s.Axes {
			if m := measure(a); m > most && among(a) && (mayCutInner || !a.Inner) {
				best, most = axis, m
			}
		}
		return best
	}
	for operand := range s.Operands {
		if w, _ := s.Window(operand, limits); w.Size > limits.Range {
			reach := func(a Axis) int { return (a.Size - 1) * Abs(a.Strides[operand]) }
			if axis := widest(AnyAxis, reach); axis != None {
				return axis
			}
		}
	}
	if axis := widest(isInner, func(a Axis) int { return a.Size - limits.Loop }); axis != None {
		return axis
	}
	l := load(s)
	if l.Groups <= limits.Groups[0]*limits.Groups[1] && l.Indices <= limits.Index && l.Cost <= limits.Cost {
		return None
	}
	// Cutting an inner axis costs a pass over partial results, so it comes last.
	cuts := func(a Axis) int { return a.Size - 1 }
	if axis := widest(IsFree, cuts); axis != None {
		return axis
	}
	return widest(AnyAxis, cuts)
}

// Half returns about half of size, in as round a number as keeps the parts even, so that they stay aligned.
func Half(size int) int {
	const leadingBits, roundestBits = 3, 8
	return RoundUp(size/2, 1<<min(max(bits.Len(uint(size))-leadingBits, 0), roundestBits))
}

// Halves calls visit for both halves of s along an axis, and stops at its first error.
func (s Space) Halves(axis int, visit func(Space) error) error {
	size := s.Axes[axis].Size
	if err := visit(s.Cut(axis, 0, Half(size))); err != nil {
		return err
	}
	return visit(s.Cut(axis, Half(size), size-Half(size)))
}

// LongestInner halves the last axis until its bindings and its loop fit in one dispatch, and returns that length.
func (s Space) LongestInner(limits *launch.Limits) int {
	last, length := len(s.Axes)-1, Half(s.Last().Size)
	noLoad := func(Space) Load { return Load{} }
	for length > 1 && s.Cut(last, 0, length).Overflow(limits, noLoad) == last {
		length = Half(length)
	}
	return length
}

// WholePieces visits a space whose last axis, of total elements, is cut into pieces that another
// axis counts: once for the whole pieces, and once more if a shorter one is left.
func (s Space) WholePieces(pieceAxis, total, length int, visit func(Space) error) error {
	last, whole, rest := len(s.Axes)-1, total/length, total%length
	if err := visit(s.Cut(pieceAxis, 0, whole).Cut(last, 0, length)); err != nil || rest == 0 {
		return err
	}
	return visit(s.Cut(pieceAxis, whole, 1).Cut(last, 0, rest))
}

// Pieces returns the axis that counts a's pieces of the given length.
func (a Axis) Pieces(length int) Axis {
	pieces := Axis{Size: CeilDiv(a.Size, length)}
	for operand, stride := range a.Strides {
		pieces.Strides[operand] = stride * length
	}
	return pieces
}

// Split calls visit for pieces of s that each fit in one dispatch, in order, and
// stops at its first error. It halves any axis but an inner one: for that it calls inner.
// If inner is nil, the inner axes must fit by themselves.
func (s Space) Split(limits *launch.Limits, load func(Space) Load, visit func(Space) error, inner func(Space) error) error {
	axis := s.overflow(limits, load, inner != nil)
	if axis == None {
		return visit(s)
	}
	if s.Axes[axis].Inner {
		return inner(s)
	}
	return s.Halves(axis, func(half Space) error { return half.Split(limits, load, visit, inner) })
}
