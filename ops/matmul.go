package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// MatMul returns act(alpha × a @ b + beta × c).
//
// a is [..., M, K] and b is [..., K, N]; the leading axes broadcast on both sides.
// As in numpy.matmul, a 1-D operand is a row on the left or a column on the right,
// and its axis is dropped from the result. If K is 0 the product is zero.
//
// The operands may be floats or 8-bit integers, in any mix. Floats accumulate in
// f32, and the result has the promoted type. Two integers are summed exactly, and give
// i32, or f32 if either is [Quantized]. An i32 result that does not fit is [ErrOverflow].
//
// One operand may have one of [tensor.BlockTypes] if the other is a float, whose type the result
// then has. The kernels unpack blocks that lie along K, as in MatMul(s, x, w, TransposeB()) for a
// GGUF file's w. They never narrow the float operand, but beside one of 16 bits may round the weights to its type.
//
// Options: [Into], [OutType], [TransposeA], [TransposeB], [Alpha], [AddC],
// [Bias], [Activate], [Clamp], [QuantizeOutput], [FastF32].
func MatMul[A, B Factor](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return matMul(s, operandOf(a), operandOf(b), options)
}

const matMulName = "matmul"

type matMulKey struct {
	product product.Product
	a, b    factor
	addends addends
	out     output
}

var matMulCache = newCache[matMulKey]()

func matMul(s *engine.Stream, a, b operand, options []Option) (*engine.Tensor, error) {
	const allowed = outputOptions | finishOptions | optTransposeA | optTransposeB | optAlpha | optAddC | optBias | optFast
	c := call{stream: s, name: matMulName}
	if err := cmp.Or(c.apply(options, allowed), checkFactors(&a, &b)); err != nil {
		return nil, c.fail(err)
	}
	out := c.outputOf(&a, &b, productType(&a, &b))

	// Scales that vary along K do not factor out of the sum, so they are applied first. So are a's if the kernel has no binding left for them.
	for i, o := range [...]*operand{left: &a, right: &b} {
		isCrowdedOut := side(i) == left && c.hasBothAddends() && b.Scales != nil
		if o.Scales == nil || !isCrowdedOut && !c.scalesVaryAlongK(side(i), o) {
			continue
		}
		if err := c.valid(c.matMul(&a, &b, &out)); err != nil {
			return nil, err
		}
		if err := o.dequantize(s); err != nil {
			return nil, c.fail(err)
		}
		defer o.Tensor.Release()
	}
	return c.run(c.matMul(&a, &b, &out))
}

func (c *call) matMul(a, b *operand, out *output) (*prepared, error) {
	k := matMulKey{out: *out}
	c.tensors[product.AScale], c.tensors[product.BScale] = nil, nil
	k.a.take(c, left, a)
	k.b.take(c, right, b)
	hasFloats := k.a.dtype.IsFloat() || k.b.dtype.IsFloat()
	hasScales := a.Scales != nil || b.Scales != nil
	numbers := product.Call{
		A: product.Factor{DType: k.a.dtype, Zero: a.Zero},
		B: product.Factor{DType: k.b.dtype, Zero: b.Zero},
		Epilogue: epilogue.AffineCall{
			Alpha:        c.multiplier * a.quantization().Factor() * b.quantization().Factor(),
			Out:          out.dtype,
			IntegerTerms: !hasFloats && !hasScales,
			Finish:       c.saturating(out.dtype),
		},
		Fast: c.has(optFast),
	}
	k.addends = c.takeAddends(&numbers.Epilogue)
	k.product = numbers.Bind(&c.scalars)
	return matMulCache.get(k)
}

func checkFactors(a, b *operand) error {
	names := [...]string{"a", "b"}
	for i, pair := range [...][2]*operand{{a, b}, {b, a}} {
		blocks, partner := pair[0], pair[1]
		if !blocks.isBlocks() {
			continue
		}
		if dtype := partner.Tensor.DType(); dtype != 0 && !dtype.IsFloat() {
			return fault.New(tensor.ErrType, "%s is %v, so %s must be f32, f16 or bf16, not %v", names[i], blocks.Tensor, names[1-i], dtype)
		}
		return partner.check(names[1-i])
	}
	return cmp.Or(a.check("a"), b.check("b"))
}

// productType returns the type of a product, unless an option says otherwise.
func productType(a, b *operand) tensor.DType {
	switch {
	case a.isBlocks():
		return b.Tensor.DType()
	case b.isBlocks():
		return a.Tensor.DType()
	}
	return sumType(promoted(a, b))
}

func checkFactorTypes(a, b tensor.DType) error {
	for _, dtype := range []tensor.DType{a, b} {
		if !dtype.IsFloat() && dtype.Size() > 1 {
			return fault.New(tensor.ErrType, "cannot multiply %v by %v: a product takes f32, f16, bf16, i8 and u8, so cast the %v first", a, b, dtype)
		}
	}
	return nil
}

// shapes returns the batch axes and the result's shape.
func (k matMulKey) shapes() (batch, result tensor.Shape, err error) {
	for _, f := range []factor{k.a, k.b} {
		if f.layout.Rank() == 0 {
			return nil, nil, fault.New(tensor.ErrShape, "%s has no axes; use Mul to multiply by a scalar", f.side.name())
		}
	}
	if k.a.depth() != k.b.depth() {
		return nil, nil, fault.New(tensor.ErrShape, "inner sizes differ: %v, %v (%d != %d)", k.a, k.b, k.a.depth(), k.b.depth())
	}
	if batch, err = tensor.Broadcast(k.a.batch(), k.b.batch()); err != nil {
		return nil, nil, fmt.Errorf("batch axes differ: %v, %v: %w", k.a, k.b, err)
	}
	return batch, slices.Concat(batch, k.a.ownSide(), k.b.ownSide()), nil
}

func (k matMulKey) prepare() (*prepared, error) {
	if err := checkFactorTypes(k.a.dtype, k.b.dtype); err != nil {
		return nil, err
	}
	batch, shape, err := k.shapes()
	if err != nil {
		return nil, err
	}
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	if err := k.addends.check(shape); err != nil {
		return nil, err
	}

	s := space.Over(shape...)
	out.broadcast(&s, product.Out)
	k.addends.broadcast(&s)
	s.Axes = append(s.Axes, space.Axis{Size: k.a.depth(), Inner: true})
	k.a.place(&s, len(batch), len(batch))
	k.b.place(&s, len(batch), len(shape)-1)
	return newPrepared(matMulName, k.product, s, out, product.C), nil
}
