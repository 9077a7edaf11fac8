package ops

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

// Quantized is an operand whose u8, i8 or i16 elements q stand for Scale × (q - Zero).
//
// Scales, if not nil, is a float tensor that broadcasts against Tensor and gives a
// further factor: one for each channel, say. Scale may then be left 0, for 1.
type Quantized struct {
	Tensor *engine.Tensor
	Scale  float64
	Zero   int
	Scales *engine.Tensor
}

// Factor is an operand of [MatMul].
type Factor interface{ *engine.Tensor | Quantized }

// Operand is an operand of an elementwise operation: a [Factor], or a scalar.
// A scalar takes the other operand's type, except that a float scalar with an integer tensor gives f32.
type Operand interface {
	Factor | float64 | float32 | int
}

// operand is any Operand.
type operand struct {
	Quantized
	form  form
	value float64
}

type form uint8

const (
	plain form = iota
	quantized
	wholeScalar
	realScalar
)

func operandOf[T Operand](x T) operand {
	switch x := any(&x).(type) {
	case **engine.Tensor:
		return operand{Quantized: Quantized{Tensor: *x}}
	case *Quantized:
		return operand{Quantized: *x, form: quantized}
	case *float64:
		return operand{form: realScalar, value: *x}
	case *float32:
		return operand{form: realScalar, value: float64(*x)}
	case *int:
		return operand{form: wholeScalar, value: float64(*x)}
	}
	return operand{}
}

// take checks an operand, and makes it the call's A or B.
func (c *call) take(slot int, o *operand) error {
	name := "ab"[slot-plan.A : slot-plan.A+1]
	if c.forms[slot-plan.A] = o.form; o.form >= wholeScalar {
		c.scalar = math.Float64bits(o.value)
		return nil
	}
	if err := c.require(slot, name, o.Tensor); err != nil || o.form == plain {
		return err
	}
	q := plan.Quantization{Scale: o.Scale, Zero: o.Zero}
	if o.Scales != nil {
		q.Scale = cmp.Or(q.Scale, 1)
		if !o.Scales.DType().IsFloat() {
			return fault.New(tensor.ErrType, "the scales of %s are %v, not floats", name, o.Scales.DType())
		}
		if _, err := o.Scales.Layout().Broadcast(o.Tensor.Shape()...); err != nil {
			return fault.New(tensor.ErrShape, "the scales of %s: %v", name, err)
		}
	}
	c.quantizations[slot-plan.A] = q
	return checkQuantization(name, o.Tensor.DType(), q)
}

func checkQuantization(name string, dtype tensor.DType, q plan.Quantization) error {
	switch low, high := dtype.Limits(); {
	case dtype.IsFloat() || dtype == tensor.I32:
		return fault.New(tensor.ErrType, "%s is %v, but a quantised tensor must be u8, i8 or i16", name, dtype)
	case !isScale(q.Scale):
		return fault.New(ErrOption, "the scale of %s is %g; it must be %s", name, q.Scale, scaleRange)
	case float64(q.Zero) < low || float64(q.Zero) > high:
		return fault.New(ErrOption, "the zero point of %s is %d, but the values of %v are from %g to %g", name, q.Zero, dtype, low, high)
	}
	return nil
}

// dequantize replaces an operand that has Scales by an f32 tensor, which the caller must release.
func (o *operand) dequantize(s *engine.Stream) error {
	q := Quantized{Tensor: o.Tensor, Scale: cmp.Or(o.Scale, 1), Zero: o.Zero}
	values, err := Mul(s, q, o.Scales, OutType(tensor.F32))
	if err == nil {
		*o = operand{Quantized: Quantized{Tensor: values}}
	}
	return err
}

// promoted returns the type of a result of A and B. A quantised operand counts as a
// real number of no particular width: it takes a float partner's type, and is otherwise f32.
func (k *key) promoted() tensor.DType {
	var dtype tensor.DType
	isReal := false
	for i, f := range k.forms {
		own := k.tensors[plan.A+i].dtype
		if isReal = isReal || f == quantized || f == realScalar; f == plain && own != 0 {
			dtype = tensor.Promote(cmp.Or(dtype, own), own)
		}
	}
	switch {
	case isReal && !dtype.IsFloat():
		return tensor.F32
	case dtype == 0:
		return tensor.I32
	}
	return dtype
}
