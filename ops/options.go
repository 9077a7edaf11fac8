package ops

import (
	"math"
	"math/bits"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

// Option changes what an operation does. One that does not apply to the call is
// an error. The zero Option does nothing, and of two of a kind the later holds.
type Option struct {
	kind   optionSet
	tensor *engine.Tensor
	x, y   float64
	n      int
}

// optionSet has a bit for each kind of option.
type optionSet uint16

const (
	optInto optionSet = 1 << iota
	optOutType
	optScale
	optRound
	optSaturate
	optActivate
	optQuantize
	optTransposeA
	optTransposeB
	optAlpha
	optAddC
	optFast
	optKeepAxes
	optEpsilon

	outputOptions = optInto | optOutType
)

var optionNames = []string{
	"Into", "OutType", "Scale", "Round", "Saturate", "Activate (or Clamp)", "QuantizeOutput",
	"TransposeA", "TransposeB", "Alpha", "AddC", "FastF32", "KeepAxes", "Epsilon",
}

// String names the first option in the set.
func (s optionSet) String() string { return optionNames[bits.TrailingZeros16(uint16(s))] }

// Into writes the result to an existing view, in that view's type, and returns it.
func Into(out *engine.Tensor) Option { return Option{kind: optInto, tensor: out} }

// OutType chooses the type of the result.
func OutType(dtype tensor.DType) Option { return Option{kind: optOutType, n: int(dtype)} }

// Scale multiplies the product in [Mul]. For integers, 1/2ⁿ (n from 0 to 15) and 1/255 are exact.
func Scale(scale float64) Option { return Option{kind: optScale, x: scale} }

// Rounding is a way to take a real value to an integer.
type Rounding uint8

// The roundings.
const (
	HalfEven   Rounding = iota // to the nearest, and ties to even: the default
	HalfUp                     // floor(x + 1/2)
	TowardZero                 // truncate
)

// Round chooses how [Mul] rounds to an integer output.
func Round(mode Rounding) Option { return Option{kind: optRound, n: int(mode)} }

// Saturate makes [Mul], [Add] and [Sub] clamp to the range of an integer output. By default they wrap.
func Saturate() Option { return Option{kind: optSaturate} }

// Activation is a function applied to each result, in the same dispatch, before rounding and quantising.
type Activation uint8

// The activations. Each is finite for finite input, and keeps NaN.
const (
	ReLU    Activation = iota + 1 // max(x, 0)
	ReLU6                         // min(max(x, 0), 6)
	Sigmoid                       // 1 / (1 + exp(-x))
	Tanh                          // the hyperbolic tangent
	SiLU                          // x · sigmoid(x)
	GELU                          // x · (1 + erf(x/√2)) / 2
)

// Activate applies an activation to the result of a product or an elementwise operation.
func Activate(f Activation) Option {
	switch {
	case f == ReLU6:
		return Clamp(0, 6)
	case f < ReLU || f > GELU:
		return Option{kind: optActivate, n: -1}
	}
	return Option{kind: optActivate, n: int([]plan.Activation{ReLU: plan.ReLU, Sigmoid: plan.Sigmoid, Tanh: plan.Tanh, SiLU: plan.SiLU, GELU: plan.GELU}[f])}
}

// Clamp is the activation min(max(x, low), high). Either bound may be infinite.
func Clamp(low, high float64) Option {
	return Option{kind: optActivate, n: int(plan.Clamp), x: low, y: high}
}

// QuantizeOutput stores round(result / scale) + zero, with ties to even, saturated.
// The output's type must be u8, i8 or i16; by default it is the first operand's.
func QuantizeOutput(scale float64, zero int) Option {
	return Option{kind: optQuantize, x: scale, n: zero}
}

// TransposeA makes [MatMul] exchange the last two axes of its first operand.
func TransposeA() Option { return Option{kind: optTransposeA} }

// TransposeB makes [MatMul] exchange the last two axes of its second operand.
func TransposeB() Option { return Option{kind: optTransposeB} }

// Alpha multiplies the product in [MatMul], or the sum in [Sum].
func Alpha(alpha float64) Option { return Option{kind: optAlpha, x: alpha} }

// AddC adds beta × c to the product in [MatMul]. c broadcasts to the output, and is not read if beta is 0.
func AddC(c *engine.Tensor, beta float64) Option { return Option{kind: optAddC, tensor: c, x: beta} }

// FastF32 lets [MatMul] and [Einsum] run a large f32 product on tensor cores, as three
// products of high and low bf16 parts. It keeps f32's range, and about 16 bits of
// each term. Where that would not be faster, the product stays true f32.
func FastF32() Option { return Option{kind: optFast} }

// KeepAxes makes [Sum] keep each summed axis, with size 1.
func KeepAxes() Option { return Option{kind: optKeepAxes} }

// Epsilon is added to the variance in [LayerNorm] and [RMSNorm]. The default is 1e-5.
func Epsilon(epsilon float64) Option { return Option{kind: optEpsilon, x: epsilon} }

// settings is what a call's options said, without their tensors, so that it can be part of a key.
type settings struct {
	given      optionSet
	outType    tensor.DType
	multiplier float64 // Scale or Alpha
	beta       float64
	epsilon    float64
	finish     plan.Finish
}

func (s *settings) has(kind optionSet) bool { return s.given&kind != 0 }

// apply notes the options in c, and refuses any that are not allowed.
func (c *call) apply(options []Option, allowed optionSet) error {
	s := &c.settings
	s.multiplier, s.epsilon = 1, 1e-5
	for i := range options {
		o := &options[i]
		if o.kind&^allowed != 0 {
			return fault.New(ErrOption, "the option %v does not apply", o.kind)
		}
		s.given |= o.kind
		valid := !math.IsNaN(o.x) && !math.IsNaN(o.y)
		switch o.kind {
		case optInto:
			c.set(plan.Out, o.tensor)
			valid = o.tensor.DType() != 0
		case optOutType:
			s.outType = tensor.DType(o.n)
			valid = s.outType.Valid()
		case optScale, optAlpha:
			s.multiplier, valid = o.x, fitsF32(o.x)
		case optRound:
			s.finish.Rounding, valid = plan.Rounding(o.n), o.n <= int(TowardZero)
		case optSaturate:
			s.finish.Saturate = true
		case optActivate:
			s.finish.Activation, s.finish.Low, s.finish.High = plan.Activation(o.n), o.x, o.y
			valid = valid && o.n > 0 && o.x <= o.y
		case optQuantize:
			s.finish.Quantize, valid = plan.Quantization{Scale: o.x, Zero: o.n}, isScale(o.x)
		case optAddC:
			c.set(plan.C, o.tensor)
			s.beta, valid = o.x, fitsF32(o.x) && o.tensor.DType() != 0
		case optEpsilon:
			s.epsilon, valid = o.x, fitsF32(o.x) && o.x >= 0
		}
		if !valid {
			return fault.New(ErrOption, "the option %v was given a nil tensor, or a value out of its range", o.kind)
		}
	}
	return nil
}

func fitsF32(x float64) bool { return math.Abs(x) <= math.MaxFloat32 }

// isScale reports whether x and its reciprocal are both positive, normal f32 values.
func isScale(x float64) bool { return x >= 0x1p-126 && x <= 0x1p126 }
