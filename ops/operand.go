package ops

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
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

// operand is any Operand. The zero value is none.
type operand struct {
	Quantized
	form  form
	value float64
}

type form uint8

const (
	absent form = iota
	plain
	quantized
	wholeScalar
	realScalar
)

func operandOf[T Operand](x T) operand {
	switch x := any(&x).(type) {
	case **engine.Tensor:
		return plainOperand(*x)
	case *Quantized:
		return operand{form: quantized, Quantized: *x}
	case *float64:
		return operand{form: realScalar, value: *x}
	case *float32:
		return operand{form: realScalar, value: float64(*x)}
	case *int:
		return operand{form: wholeScalar, value: float64(*x)}
	}
	return operand{}
}

func plainOperand(t *engine.Tensor) operand {
	return operand{form: plain, Quantized: Quantized{Tensor: t}}
}

func (o *operand) isScalar() bool { return o.form == wholeScalar || o.form == realScalar }

func (o *operand) isBlocks() bool { return o.form == plain && o.Tensor.DType().IsBlocks() }

// quantization returns the zero value unless the operand is quantised.
func (o *operand) quantization() epilogue.Quantization {
	q := epilogue.Quantization{Scale: o.Scale, Zero: o.Zero}
	if o.Scales != nil {
		q.Scale = q.Factor()
	}
	return q
}

func (o *operand) check(name string) error {
	if o.form == absent || o.isScalar() {
		return nil
	}
	if err := isOperand(name, o.Tensor); err != nil {
		return err
	}
	if o.form == plain {
		return nil
	}
	if err := o.checkScales(name); err != nil {
		return err
	}
	return checkQuantization(name, o.Tensor.DType(), o.quantization())
}

func (o *operand) checkScales(name string) error {
	if o.Scales == nil {
		return nil
	}
	if !o.Scales.DType().IsFloat() {
		return fault.New(tensor.ErrType, "the scales of %s are %v, not floats", name, o.Scales.DType())
	}
	if _, err := o.Scales.Layout().Broadcast(o.Tensor.Shape()...); err != nil {
		return fault.New(tensor.ErrShape, "the scales of %s: %v", name, err)
	}
	return nil
}

func checkQuantization(name string, dtype tensor.DType, q epilogue.Quantization) error {
	low, high := dtype.Limits()
	switch {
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
	q := Quantized{Tensor: o.Tensor, Scale: o.quantization().Scale, Zero: o.Zero}
	values, err := Mul(s, q, o.Scales, OutType(tensor.F32))
	if err == nil {
		*o = plainOperand(values)
	}
	return err
}

// promoted returns the type of a result of a and b. A quantised operand or a float scalar counts as
// a real number of no particular width: it takes a float partner's type, and is otherwise f32.
func promoted(a, b *operand) tensor.DType {
	var dtype tensor.DType
	switch {
	case a.form == plain && b.form == plain:
		return tensor.Promote(a.Tensor.DType(), b.Tensor.DType())
	case a.form == plain:
		dtype = a.Tensor.DType()
	case b.form == plain:
		dtype = b.Tensor.DType()
	default:
		dtype = tensor.I32
	}
	if a.isReal() || b.isReal() {
		return realType(dtype)
	}
	return dtype
}

func (o *operand) isReal() bool { return o.form == quantized || o.form == realScalar }

// realType returns the type of a real result of operands of this type.
func realType(dtype tensor.DType) tensor.DType {
	if dtype.IsFloat() {
		return dtype
	}
	return tensor.F32
}

// sumType returns the type of a sum of terms of this type.
func sumType(dtype tensor.DType) tensor.DType {
	if dtype.IsFloat() {
		return dtype
	}
	return tensor.I32
}
