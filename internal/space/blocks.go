package space

import (
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// An operand of a block format comes with its strides in elements, but its offset in bytes, since its base need not be a whole block away.

// BlockAxis returns the axis along which an operand's blocks lie, or None if it has no elements.
func (s Space) BlockAxis(operand int) int {
	return slices.IndexFunc(s.Axes, func(a Axis) bool { return a.Size > 1 && a.Strides[operand] == 1 })
}

// InBlocks returns s with that axis counting whole blocks, so that no cut divides one, and with the operand as bytes.
// Any other operand that varies along the axis must be contiguous there.
func (s Space) InBlocks(operand, axis int) Space {
	length, bytes := s.Operands[operand].DType.Block()
	s = s.Cut(axis, 0, s.Axes[axis].Size/length)
	for i, stride := range s.Axes[axis].Strides {
		s.Axes[axis].Strides[i] *= length
		s.Operands[i].Further = stride * (length - 1)
	}
	for i := range s.Axes {
		s.Axes[i].Strides[operand] = s.Axes[i].Strides[operand] / length * bytes
	}
	s.Operands[operand].DType, s.Operands[operand].Further = tensor.U8, bytes-1
	return s
}
