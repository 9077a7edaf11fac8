package ops

import (
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/tensor"
)

// Mul returns convert(round(act(a × b × scale))), with a and b broadcast against each other.
//
// The result has the promoted type. With integer operands and output it is exact,
// from the full-width product, for the scales that [Scale] lists.
//
// Options: [Into], [OutType], [Scale], [Round], [Saturate], [Activate], [Clamp], [QuantizeOutput].
func Mul[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, function.Mul, operandOf(a), operandOf(b), options)
}

// Add returns a + b. It takes the options of [Mul], except Scale and Round.
func Add[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, function.Add, operandOf(a), operandOf(b), options)
}

// Sub returns a - b. It takes the options of [Add].
func Sub[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, function.Sub, operandOf(a), operandOf(b), options)
}

// Div returns a / b. With integer operands and output it truncates toward zero,
// x / 0 is 0, and the lowest value over -1 wraps. It takes the options of [Add], except Saturate.
func Div[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, function.Div, operandOf(a), operandOf(b), options)
}

// Min returns the smaller of a and b, or NaN if either is. It takes the options of [Div].
func Min[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, function.Min, operandOf(a), operandOf(b), options)
}

// Max returns the larger of a and b, or NaN if either is. It takes the options of [Div].
func Max[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, function.Max, operandOf(a), operandOf(b), options)
}

// Copy returns a dense copy of x. With [Into] it copies x, broadcast, to any view,
// converting as [Cast] does; a scalar x fills the view. Within one type it keeps every bit.
//
// Options: [Into], [OutType], [Activate], [Clamp], [QuantizeOutput].
// A tensor of blocks is expanded, to f32 unless an option gives another float type, and takes only [Into] and [OutType].
func Copy[X Operand](s *engine.Stream, x X, options ...Option) (*engine.Tensor, error) {
	return unary(s, function.Copy, operandOf(x), options)
}

// Cast returns x in another type. Floats round to nearest even. To an integer
// type, values round half to even and saturate, and NaN becomes 0. It takes the options of [Copy].
func Cast[X Operand](s *engine.Stream, x X, dtype tensor.DType, options ...Option) (*engine.Tensor, error) {
	return evaluate(s, "cast", function.Copy, operandOf(x), operand{}, append(slices.Clip(options), OutType(dtype)))
}

func unary(s *engine.Stream, f function.ID, x operand, options []Option) (*engine.Tensor, error) {
	return evaluate(s, function.Row(f).Name, f, x, operand{}, options)
}

func binary(s *engine.Stream, f function.ID, a, b operand, options []Option) (*engine.Tensor, error) {
	return evaluate(s, function.Row(f).Name, f, a, b, options)
}
