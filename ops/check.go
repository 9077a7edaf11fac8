package ops

import (
	"math"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// check refuses a value that the option cannot take.
func (o *Option) check() error {
	const f32Range = "within f32's range, ±3.4e38"
	refuse := func(format string, args ...any) error {
		return fault.New(ErrOption, "the option "+o.kind.String()+" was given "+format, args...)
	}
	switch o.kind {
	case optInto, optAddC, optBias, optMask, optKeyLengths:
		if o.tensor.DType() == 0 {
			return refuse("a nil tensor")
		}
		if dtype := o.tensor.DType(); dtype.IsBlocks() {
			return refuse("%v blocks; expand them with Copy first", dtype)
		}
		if !fitsF32(o.x) {
			return refuse("the beta %g; it must be %s", o.x, f32Range)
		}
	case optOutType:
		if dtype := tensor.DType(o.n); !dtype.Valid() {
			return refuse("%v; it takes F32, F16, BF16, I32, I16, I8 or U8", dtype)
		}
	case optScale, optAlpha:
		if !fitsF32(o.x) {
			return refuse("%g; it must be %s", o.x, f32Range)
		}
	case optRound:
		if mode := Rounding(o.n); roundings[mode].name == "" {
			return refuse("%v; it takes HalfEven, HalfUp or TowardZero", mode)
		}
	case optActivate:
		if f := Activation(o.n); activations[f].name == "" {
			return refuse("%v; it takes ReLU, ReLU6, Sigmoid, Tanh, SiLU or GELU", f)
		}
	case optClamp:
		if math.IsNaN(o.x) || math.IsNaN(o.y) || o.x > o.y {
			return refuse("the bounds %g and %g; the first must be at most the second, and neither NaN", o.x, o.y)
		}
	case optQuantize:
		if !isScale(o.x) {
			return refuse("the scale %g; it must be %s", o.x, scaleRange)
		}
	case optEpsilon:
		if !fitsF32(o.x) || o.x < 0 {
			return refuse("%g; it must be from 0 to 3.4e38", o.x)
		}
	}
	return nil
}

func fitsF32(x float64) bool { return math.Abs(x) <= math.MaxFloat32 }

// isScale reports whether x and its reciprocal are both positive, normal f32 values.
func isScale(x float64) bool { return x >= 0x1p-126 && x <= 0x1p126 }

const scaleRange = "positive, from 1.2e-38 to 8.5e37"
