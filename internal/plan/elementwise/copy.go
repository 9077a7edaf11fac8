package elementwise

import (
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
)

// Copy plans a helper that copies an operand of one space to an operand of another, of the same type.
func Copy(b *steps.Builder, to space.Space, toOperand int, from space.Space, fromOperand int) error {
	s := space.Pair(to, toOperand, from, fromOperand).Keep(space.Moves(Out))
	return Convert(b, s, function.Copy, scalar.Zero)
}

// Convert plans a helper that stores a function of A. The output is a float, or has A's type.
// An integer that becomes a float has the zero point taken off.
func Convert(b *steps.Builder, s space.Space, f function.ID, zero scalar.Source) error {
	formula := Formula{function: f}
	if s.Operands[Out].DType.IsFloat() && !s.Operands[A].DType.IsFloat() {
		formula.dequantizes = true
		formula.from = sources{scaleA: scalar.RealOne, scaleB: scalar.RealOne, zeroA: zero}
	}
	return b.Helper(func() error { return formula.Plan(b, s) })
}

// keepsBits reports whether the formula only moves elements.
func (f Formula) keepsBits(s space.Space) bool {
	changesValues := f.fused != nil || f.dequantizes || f.finish.Quantizes || f.finish.Activates()
	return f.function == function.Copy && s.Operands[A].DType == s.Operands[Out].DType && !changesValues
}

// asIntegers returns a copy that keeps every bit: NaN's, and subnormals'.
func asIntegers(s space.Space) (Formula, space.Space) {
	bits := s.Operands[A].Bits()
	s.Operands[Out].DType, s.Operands[A].DType = bits, bits
	return Formula{function: function.Copy, exact: true}, s
}
