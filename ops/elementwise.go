package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/internal/table"
	"github.com/vktensor/vktensor/tensor"
)

// elementwiseKey is that of every function of the table.
type elementwiseKey struct {
	name    string
	formula elementwise.Formula
	a, b    described
	out     output
}

var elementwiseCache = newCache[elementwiseKey]()

// evaluate queues a function of the table. b is absent if it takes one operand.
func evaluate(s *engine.Stream, name string, f function.ID, a, b operand, options []Option) (*engine.Tensor, error) {
	c, row := call{stream: s, name: name}, function.Row(f)
	if f == function.Copy && a.isBlocks() {
		return c.expand(a.Tensor, options)
	}
	if a.isScalar() && b.isScalar() {
		return nil, c.fail(fault.New(engine.ErrArgument, "both operands are scalars; one must be a tensor"))
	}
	if err := cmp.Or(c.apply(options, optionsOf(row)), a.check("a"), b.check("b")); err != nil {
		return nil, c.fail(err)
	}
	dtype := promoted(&a, &b)
	if !row.HasIntegerForm() {
		dtype = realType(dtype)
	}
	if value := scalarOf(&a, &b); !dtype.IsFloat() && !scalar.FitsI32(value) {
		return nil, c.fail(fault.New(tensor.ErrType, "the scalar %.0f does not fit in i32", value))
	}
	out := c.outputOf(&a, &b, dtype)
	if wraps := row.Overflow == table.WrapsByDefault || row.Overflow == table.WrapsFromIntegers && !dtype.IsFloat(); !wraps {
		c.finish = c.saturating(out.dtype)
	}

	// The kernel has two inputs, so scales for each channel are applied first.
	for _, o := range []*operand{&a, &b} {
		if o.Scales == nil {
			continue
		}
		if err := c.valid(c.elementwise(f, &a, &b, out)); err != nil {
			return nil, err
		}
		if err := o.dequantize(s); err != nil {
			return nil, c.fail(err)
		}
		defer o.Tensor.Release()
	}
	return c.run(c.elementwise(f, &a, &b, out))
}

func optionsOf(f *table.Function) optionSet {
	allowed := outputOptions | finishOptions
	if f.Overflow == table.WrapsByDefault {
		allowed |= optSaturate
	}
	if f.Scaled {
		allowed |= optScale | optRound
	}
	return allowed
}

// scalarOf returns the value of the operand that is a scalar, or 0.
func scalarOf(a, b *operand) float64 {
	if a.isScalar() {
		return a.value
	}
	return b.value
}

func (c *call) elementwise(f function.ID, a, b *operand, out output) (*prepared, error) {
	numbers := elementwise.Call{
		Function:   f,
		Out:        out.dtype,
		A:          elementwise.Input{DType: a.Tensor.DType(), Quantization: a.quantization()},
		B:          elementwise.Input{DType: b.Tensor.DType(), Quantization: b.quantization()},
		Scalar:     scalarOf(a, b),
		RealScalar: a.form == realScalar || b.form == realScalar,
		Scale:      c.multiplier,
		Finish:     c.finish,
	}
	return elementwiseCache.get(elementwiseKey{
		name:    c.name,
		formula: numbers.Bind(&c.scalars),
		a:       c.take(elementwise.A, a.Tensor),
		b:       c.take(elementwise.B, b.Tensor),
		out:     out,
	})
}

func (k elementwiseKey) prepare() (*prepared, error) {
	shape, err := tensor.Broadcast(k.a.layout.Shape(), k.b.layout.Shape())
	if err != nil {
		return nil, err
	}
	// As in NumPy, the inputs may broadcast further, to fill the output.
	if wider, err := tensor.Broadcast(shape, k.out.layout.Shape()); err == nil {
		shape = wider
	}
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	s := space.Over(shape...)
	out.broadcast(&s, elementwise.Out)
	k.a.broadcast(&s, elementwise.A)
	k.b.broadcast(&s, elementwise.B)
	return newPrepared(k.name, k.formula, s, out, elementwise.A, elementwise.B), nil
}
