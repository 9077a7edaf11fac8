package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan"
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
// i32, or f32 if either is [Quantized]. Only a result that stays in integers wraps, modulo 2³².
//
// Options: [Into], [OutType], [TransposeA], [TransposeB], [Alpha], [AddC],
// [Activate], [Clamp], [QuantizeOutput], [FastF32].
func MatMul[A, B Factor](s *engine.Stream, a A, b B, options ...Option) (*engine.Tensor, error) {
	return matMul(s, [2]operand{operandOf(a), operandOf(b)}, options)
}

func matMul(s *engine.Stream, factors [2]operand, options []Option) (*engine.Tensor, error) {
	c := call{key: key{name: "matmul"}}
	err := c.apply(options, elementwiseOptions|optTransposeA|optTransposeB|optAlpha|optAddC|optFast)
	for i := range factors {
		err = cmp.Or(err, c.take(plan.A+i, &factors[i]))
		c.set(plan.AScale+i, factors[i].Scales)
	}
	for i := range factors {
		if o := &factors[i]; err == nil && o.Scales != nil && c.scalesVaryAlongK(i) {
			// Such scales do not factor out of the sum, so they are applied first.
			p, err := c.prepare(prepareMatMul)
			if err == nil {
				err = o.dequantize(s)
			}
			if err != nil {
				return nil, c.fail(err)
			}
			defer o.Tensor.Release()
			c.outType, c.forms[i], c.quantizations[i] = p.out.dtype, plain, plan.Quantization{}
			c.set(plan.A+i, o.Tensor)
			c.set(plan.AScale+i, nil)
		}
	}
	return c.run(s, err, prepareMatMul)
}

// matrixAxes returns the axes, from the end, of a factor's own side (M or N) and of K. A vector has no own side.
func (k *key) matrixAxes(factor int) (own, inner int) {
	if k.tensors[plan.A+factor].layout.Rank() < 2 || (factor == 0) != k.has(optTransposeA<<factor) {
		return -2, -1
	}
	return -1, -2
}

func (k *key) scalesVaryAlongK(factor int) bool {
	_, inner := k.matrixAxes(factor)
	scales := k.tensors[plan.AScale+factor].layout
	return scales.Size(inner) > 1 && scales.Stride(inner) != 0
}

func checkFactorTypes(a, b tensor.DType) error {
	for _, dtype := range []tensor.DType{a, b} {
		if !dtype.IsFloat() && dtype.Size() > 1 {
			return fault.New(tensor.ErrType, "cannot multiply %v by %v: a product takes f32, f16, bf16, i8 and u8, so cast the %v first", a, b, dtype)
		}
	}
	return nil
}

// sumType returns the default type of a product or sum.
func (k *key) sumType() tensor.DType {
	if dtype := k.promoted(); dtype.IsFloat() {
		return dtype
	}
	return tensor.I32
}

// matMulShape returns the batch axes and the result's shape.
func (k *key) matMulShape() (batch, shape tensor.Shape, err error) {
	var batches [2]tensor.Shape
	var sides tensor.Shape
	var depths [2]int
	var told [2]string
	for i, t := range k.tensors[plan.A : plan.B+1] {
		own, inner := k.matrixAxes(i)
		if told[i] = fmt.Sprintf("%c is %v", 'a'+i, t.layout.Shape()); k.has(optTransposeA << i) {
			told[i] += " transposed"
		}
		if depths[i] = t.layout.Size(inner); t.layout.Rank() >= 2 {
			batches[i], sides = t.layout.Shape()[:t.layout.Rank()-2], append(sides, t.layout.Size(own))
		} else if t.layout.Rank() == 0 {
			return nil, nil, fault.New(tensor.ErrShape, "%c has no axes; use Mul to multiply by a scalar", 'a'+i)
		}
	}
	if depths[0] != depths[1] {
		return nil, nil, fault.New(tensor.ErrShape, "inner sizes differ: %s, %s (%d != %d)", told[0], told[1], depths[0], depths[1])
	}
	if batch, err = tensor.Broadcast(batches[0], batches[1]); err != nil {
		return nil, nil, fmt.Errorf("batch axes differ: %s, %s: %w", told[0], told[1], err)
	}
	return batch, slices.Concat(batch, sides), nil
}

func prepareMatMul(k key) (*prepared, error) {
	if err := checkFactorTypes(k.tensors[plan.A].dtype, k.tensors[plan.B].dtype); err != nil {
		return nil, err
	}
	batch, shape, err := k.matMulShape()
	if err != nil {
		return nil, err
	}
	if err := k.output(shape, k.sumType()); err != nil {
		return nil, err
	}
	k.saturating()
	if _, err := k.tensors[plan.C].layout.Broadcast(shape...); err != nil {
		return nil, fmt.Errorf("c does not fit the result: %w", err)
	}
	s := k.over(shape, plan.Out, plan.C)
	if k.beta == 0 {
		s = s.Without(plan.C)
	}

	_, inner := k.matrixAxes(0)
	s.Axes = append(s.Axes, space.Axis{Size: k.tensors[plan.A].layout.Size(inner), Inner: true})
	side := len(batch)
	for factor := range 2 {
		own, inner := k.matrixAxes(factor)
		hasSide := k.tensors[plan.A+factor].layout.Rank() >= 2
		for _, slot := range []int{plan.A + factor, plan.AScale + factor} {
			t := k.tensors[slot]
			if t.dtype == 0 {
				continue
			}
			s.Operands[slot] = space.Operand{Slot: launch.Slot(slot), DType: t.dtype}
			for axis := range batch {
				s.Axes[axis].Strides[slot] = stepOf(t.layout, axis-len(batch)-2)
			}
			if s.Axes[len(shape)].Strides[slot] = stepOf(t.layout, inner); hasSide {
				s.Axes[side].Strides[slot] = stepOf(t.layout, own)
			}
		}
		side += launch.Flag(hasSide)
	}

	qa, qb := k.quantizations[0], k.quantizations[1]
	p := plan.Product{
		Space: s, Alpha: k.multiplier * cmp.Or(qa.Scale, 1) * cmp.Or(qb.Scale, 1), Beta: k.beta,
		ZeroA: qa.Zero, ZeroB: qb.Zero, Finish: k.finish, Fast: k.has(optFast),
	}
	return k.finished(p, s, 1, plan.C), nil
}

// stepOf returns an axis's stride as broadcasting sees it.
func stepOf(l tensor.Layout, axis int) int {
	if l.Size(axis) == 1 {
		return 0
	}
	return l.Stride(axis)
}
