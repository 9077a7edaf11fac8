package space

import "slices"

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
	return s.Take(best)
}

// Take takes out an axis. For None, it returns a unit axis.
func (s Space) Take(axis int) (Axis, Space) {
	if axis == None {
		return Axis{Size: 1}, s
	}
	taken := s.Axes[axis]
	s.Axes = slices.Concat(s.Axes[:axis], s.Axes[axis+1:])
	return taken, s
}

// Closer reports whether an operand's elements lie at least as close along a as along another axis.
func (a Axis) Closer(operand int, than Axis) bool {
	if than.Size == 1 || a.Size == 1 {
		return than.Size == 1
	}
	return Abs(a.Strides[operand]) <= Abs(than.Strides[operand])
}
