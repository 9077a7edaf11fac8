package ops

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

const elementwiseOptions = outputOptions | optActivate | optClamp | optQuantize

// Mul returns convert(round(act(a × b × scale))), with a and b broadcast against each other.
//
// The result has the promoted type. With integer operands and output it is exact,
// from the full-width product, for the scales that [Scale] lists.
//
// Options: [Into], [OutType], [Scale], [Round], [Saturate], [Activate], [Clamp], [QuantizeOutput].
func Mul[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, "mul", plan.Mul, operandOf(a), operandOf(b), options, optScale|optRound|optSaturate)
}

// Add returns a + b. It takes the options of [Mul], except Scale and Round.
func Add[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, "add", plan.Add, operandOf(a), operandOf(b), options, optSaturate)
}

// Sub returns a - b. It takes the options of [Add].
func Sub[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, "sub", plan.Sub, operandOf(a), operandOf(b), options, optSaturate)
}

// Div returns a / b. With integer operands and output it truncates toward zero,
// x / 0 is 0, and the lowest value over -1 wraps. It takes the options of [Add], except Saturate.
func Div[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, "div", plan.Div, operandOf(a), operandOf(b), options, 0)
}

// Min returns the smaller of a and b, or NaN if either is. It takes the options of [Div].
func Min[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, "min", plan.Min, operandOf(a), operandOf(b), options, 0)
}

// Max returns the larger of a and b, or NaN if either is. It takes the options of [Div].
func Max[A, B Operand](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return binary(s, "max", plan.Max, operandOf(a), operandOf(b), options, 0)
}

// Copy returns a dense copy of x. With [Into] it copies x, broadcast, to any view,
// converting as [Cast] does; a scalar x fills the view. Within one type it keeps every bit.
//
// Options: [Into], [OutType], [Activate], [Clamp], [QuantizeOutput].
func Copy[X Operand](s *engine.Stream, x X, options ...Option) (*engine.Tensor, error) {
	return unary(s, "copy", operandOf(x), options, Option{})
}

// Cast returns x in another type. Floats round to nearest even. To an integer
// type, values round half to even and saturate, and NaN becomes 0. It takes the options of [Copy].
func Cast[X Operand](s *engine.Stream, x X, dtype tensor.DType, options ...Option) (*engine.Tensor, error) {
	return unary(s, "cast", operandOf(x), options, OutType(dtype))
}

func unary(s *engine.Stream, name string, x operand, options []Option, last Option) (*engine.Tensor, error) {
	c := call{key: key{name: name, operation: uint8(plan.Copy)}}
	err := c.apply(append(options[:len(options):len(options)], last), elementwiseOptions)
	return c.elementwise(s, err, &x)
}

func binary(s *engine.Stream, name string, op plan.Operation, a, b operand, options []Option, extra optionSet) (*engine.Tensor, error) {
	c := call{key: key{name: name, operation: uint8(op)}}
	err := c.apply(options, elementwiseOptions|extra)
	if a.form >= wholeScalar && b.form >= wholeScalar {
		err = fault.New(engine.ErrArgument, "both operands are scalars; one must be a tensor")
	}
	return c.elementwise(s, err, &a, &b)
}

func (c *call) elementwise(s *engine.Stream, err error, inputs ...*operand) (*engine.Tensor, error) {
	for i, o := range inputs {
		err = cmp.Or(err, c.take(plan.A+i, o))
	}
	if err != nil || inputs[0].Scales == nil && inputs[len(inputs)-1].Scales == nil {
		return c.run(s, err, prepareElementwise)
	}
	// The kernel has two inputs, so scales for each channel are applied first.
	p, err := c.prepare(prepareElementwise)
	if err != nil {
		return nil, c.fail(err)
	}
	c.outType = p.out.dtype
	for i, o := range inputs {
		if o.Scales != nil {
			if err := o.dequantize(s); err != nil {
				return nil, c.fail(err)
			}
			defer o.Tensor.Release()
			c.set(plan.A+i, o.Tensor)
			c.forms[i], c.quantizations[i] = plain, plan.Quantization{}
		}
	}
	return c.run(s, nil, prepareElementwise)
}

func prepareElementwise(k key) (*prepared, error) {
	a, b := k.tensors[plan.A], k.tensors[plan.B]
	shape, err := tensor.Broadcast(a.layout.Shape(), b.layout.Shape())
	if err != nil {
		return nil, err
	}
	// As in NumPy, the inputs may broadcast further, to fill the output.
	if wider, err := tensor.Broadcast(shape, k.tensors[plan.Out].layout.Shape()); err == nil {
		shape = wider
	}
	if err := k.output(shape, k.promoted()); err != nil {
		return nil, err
	}
	e := plan.Elementwise{
		Operation: plan.Operation(k.operation), Scale: k.multiplier, Scalar: math.Float64frombits(k.scalar),
		RealScalar: max(k.forms[0], k.forms[1]) == realScalar, QA: k.quantizations[0], QB: k.quantizations[1],
	}
	if !e.RealScalar && (e.Scalar < math.MinInt32 || e.Scalar > math.MaxInt32) && !k.promoted().IsFloat() {
		return nil, fault.New(tensor.ErrType, "the scalar %.0f does not fit in i32", e.Scalar)
	}
	// Operations with no overflow mode convert as a cast does, but integer division wraps.
	wraps := e.Operation == plan.Mul || e.Operation == plan.Add || e.Operation == plan.Sub || e.Operation == plan.Div && !k.promoted().IsFloat()
	if !wraps {
		k.saturating()
	}
	e.Space, e.Finish = k.over(shape, plan.Out, plan.A, plan.B), k.finish
	return k.finished(e, e.Space, 1, plan.A, plan.B), nil
}
