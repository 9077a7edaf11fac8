package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Einsum evaluates an equation such as "bhqd,bhkd->bhqk", as numpy.einsum does.
// For an equation of one operand, b is nil; for more than two, see [Contract].
//
// The equation may use an ellipsis, leave out the output, and repeat a letter for
// a diagonal; an axis of size 1 broadcasts. It runs as one strided product, multiply,
// sum or copy. Types are those of [MatMul] for two operands, and of [Sum] or [Copy] for one.
//
// Options: [Into], [OutType], [FastF32]; for two operands also [Alpha], [AddC], [Bias], [Activate], [Clamp].
func Einsum(s *engine.Stream, equation string, a, b *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: einsumName}
	if err := cmp.Or(c.apply(options, einsumOptions), isOperand("a", a)); err != nil {
		return nil, c.fail(err)
	}
	if b.DType().IsBlocks() {
		return nil, c.fail(isOperand("b", b))
	}
	return c.einsum(equation, a, b, false)
}

const (
	einsumName      = "einsum"
	epilogueOptions = optAlpha | optAddC | optBias | optActivate | optClamp
	einsumOptions   = outputOptions | optFast | epilogueOptions
)

// einsum queues an equation of one or two operands. partial says that they may be partial results, and so i32.
func (c *call) einsum(equation string, a, b *engine.Tensor, partial bool) (*engine.Tensor, error) {
	k := einsumKey{
		equation: equation, a: c.take(product.A, a), b: c.take(product.B, b),
		partial: partial, out: c.output(0),
	}
	switch given := c.given & epilogueOptions; {
	case given != 0 && b == nil:
		return nil, c.fail(fault.New(ErrOption, "the option %v applies only to two or more operands", given))
	case b != nil:
		k.out.dtype = cmp.Or(k.out.dtype, sumType(tensor.Promote(k.a.dtype, k.b.dtype)))
		k.isProduct = given != 0 || k.a.dtype == tensor.I32 || k.b.dtype == tensor.I32 // an elementwise product would wrap
		k.product, k.addends = c.bindProduct(&k)
	}
	p, err := einsumCache.get(k)
	if err == nil && p.scalars != nil {
		c.scalars = *p.scalars
	}
	return c.run(p, err)
}

func (c *call) bindProduct(k *einsumKey) (product.Product, addends) {
	hasFloats := k.a.dtype.IsFloat() || k.b.dtype.IsFloat()
	numbers := product.Call{
		A: product.Factor{DType: k.a.dtype}, B: product.Factor{DType: k.b.dtype}, Fast: c.has(optFast),
		Epilogue: epilogue.AffineCall{Alpha: c.multiplier, Out: k.out.dtype, IntegerTerms: !hasFloats, Finish: c.saturating(k.out.dtype)},
	}
	addends := c.takeAddends(&numbers.Epilogue)
	return numbers.Bind(&c.scalars), addends
}

type einsumKey struct {
	equation  string
	a, b      described
	product   product.Product // of two operands
	addends   addends
	isProduct bool   // even if no axis is summed
	partial   bool   // a factor may be i32
	out       output // with no type if that is left to the equation
}

var einsumCache = newCache[einsumKey]()

func (k einsumKey) inputs() []described {
	if !k.b.present() {
		return []described{k.a}
	}
	return []described{k.a, k.b}
}

func (k einsumKey) prepare() (*prepared, error) {
	var shapes []tensor.Shape
	for _, input := range k.inputs() {
		shapes = append(shapes, input.layout.Shape())
	}
	e, err := measureEquation(k.equation, shapes)
	if err != nil {
		return nil, err
	}
	shape, sums := e.sizes[:e.outputs], len(e.sizes) > e.outputs
	if k.out.dtype == 0 {
		if k.out.dtype = k.a.dtype; sums {
			k.out.dtype = sumType(k.a.dtype)
		}
	}
	out, err := k.out.shaped(shape)
	if err = cmp.Or(err, k.addends.check(shape)); err != nil {
		return nil, err
	}
	if k.b.present() && !k.partial {
		if err := checkFactorTypes(k.a.dtype, k.b.dtype); err != nil {
			return nil, err
		}
	}

	s := k.space(e, out)
	if k.b.present() && (sums || k.isProduct) {
		return newPrepared(einsumName, k.product, s, out, product.C), nil
	}
	var inPlace []int
	if !sums {
		inPlace = []int{elementwise.A, elementwise.B}
	}
	scalars := new(scalar.Values)
	p := newPrepared(einsumName, k.problem(sums, scalars), s, out, inPlace...)
	p.scalars = scalars
	return p, nil
}

// space returns an axis for each label, with the operands' strides.
func (k einsumKey) space(e measuredEquation, out described) space.Space {
	s := space.Over(e.sizes[:e.outputs]...)
	out.broadcast(&s, space.Out)
	k.addends.broadcast(&s)
	for _, size := range e.sizes[e.outputs:] {
		s.Axes = append(s.Axes, space.Axis{Size: size, Inner: true})
	}
	for i, input := range k.inputs() {
		input.place(&s, space.In+i)
		for axis, number := range e.terms[i] {
			s.Axes[number].Strides[space.In+i] += input.step(axis)
		}
	}
	return s
}

// problem returns a sum, a multiply or a copy, and stores its scalars in v.
func (k einsumKey) problem(sums bool, v *scalar.Values) plan.Problem {
	finish := new(settings).saturating(k.out.dtype)
	if !sums {
		numbers := elementwise.Call{
			Function: function.Copy, Scale: 1, Finish: finish,
			Out: k.out.dtype, A: elementwise.Input{DType: k.a.dtype}, B: elementwise.Input{DType: k.b.dtype},
		}
		if k.b.present() {
			numbers.Function = function.Mul
		}
		return numbers.Bind(v)
	}
	affine := epilogue.AffineCall{Alpha: 1, Out: k.out.dtype, IntegerTerms: !k.a.dtype.IsFloat(), Finish: finish}
	return reduction.Sum(k.a.dtype.IsFloat(), affine.Bind(v))
}
