package ops

import (
	"math"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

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
	var activation Activation
	for i := range options {
		o := &options[i]
		if o.kind&^allowed != 0 {
			return fault.New(ErrOption, "the option %v does not apply", o.kind)
		}
		if err := o.check(); err != nil {
			return err
		}
		s.given |= o.kind
		switch o.kind {
		case optInto:
			c.set(plan.Out, o.tensor)
		case optOutType:
			s.outType = tensor.DType(o.n)
		case optScale, optAlpha:
			s.multiplier = o.x
		case optRound:
			s.finish.Rounding = plan.Rounding(o.n)
		case optSaturate:
			s.finish.Saturate = true
		case optActivate:
			activation = Activation(o.n)
		case optClamp:
			s.finish.Clamps, s.finish.Low, s.finish.High = true, o.x, o.y
		case optQuantize:
			s.finish.Quantize = plan.Quantization{Scale: o.x, Zero: o.n}
		case optAddC:
			c.set(plan.C, o.tensor)
			s.beta = o.x
		case optEpsilon:
			s.epsilon = o.x
		}
	}
	s.activate(activation)
	return nil
}

// plannedActivations has Identity for no activation, and for ReLU6.
var plannedActivations = [...]plan.Activation{ReLU: plan.ReLU, Sigmoid: plan.Sigmoid, Tanh: plan.Tanh, SiLU: plan.SiLU, GELU: plan.GELU}

// activate puts an activation before the clamp, if there is one.
func (s *settings) activate(activation Activation) {
	f := &s.finish
	f.Activation = plannedActivations[activation]
	if activation != ReLU6 {
		return
	}
	// It is a clamp itself, and two clamps make one.
	low, high := 0.0, 6.0
	if f.Clamps {
		low, high = min(max(low, f.Low), f.High), min(max(high, f.Low), f.High)
	}
	f.Clamps, f.Low, f.High = true, low, high
}

// check refuses a value that the option cannot take.
func (o *Option) check() error {
	const f32Range = "within f32's range, ±3.4e38"
	refuse := func(format string, args ...any) error {
		return fault.New(ErrOption, "the option "+o.kind.String()+" was given "+format, args...)
	}
	switch o.kind {
	case optInto, optAddC:
		if o.tensor.DType() == 0 {
			return refuse("a nil tensor")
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
		if mode := Rounding(o.n); roundingNames[mode] == "" {
			return refuse("%v; it takes HalfEven, HalfUp or TowardZero", mode)
		}
	case optActivate:
		if f := Activation(o.n); activationNames[f] == "" {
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
