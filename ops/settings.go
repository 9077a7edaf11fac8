package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/tensor"
)

// settings is what a call's options said.
type settings struct {
	given      optionSet
	into       *engine.Tensor
	outType    tensor.DType
	multiplier float64 // Scale or Alpha
	addend     *engine.Tensor
	bias       *engine.Tensor
	mask       *engine.Tensor
	keyLengths *engine.Tensor
	beta       float64
	epsilon    float64
	finish     epilogue.FinishCall
}

const defaultEpsilon = 1e-5

func (s *settings) has(kind optionSet) bool { return s.given&kind != 0 }

// apply notes the options, and refuses any that are not allowed.
func (s *settings) apply(options []Option, allowed optionSet) error {
	s.multiplier, s.epsilon = 1, defaultEpsilon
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
			s.into = o.tensor
		case optOutType:
			s.outType = tensor.DType(o.n)
		case optScale, optAlpha:
			s.multiplier = o.x
		case optRound:
			s.finish.Rounding = roundings[Rounding(o.n)].planned
		case optSaturate:
			s.finish.Saturates = true
		case optActivate:
			activation = Activation(o.n)
		case optClamp:
			s.finish.Clamps, s.finish.Low, s.finish.High = true, o.x, o.y
		case optQuantize:
			s.finish.Quantizes, s.finish.Saturates = true, true
			s.finish.Output = epilogue.Quantization{Scale: o.x, Zero: o.n}
		case optAddC:
			s.addend, s.beta = o.tensor, o.x
		case optBias:
			s.bias = o.tensor
		case optMask:
			s.mask = o.tensor
		case optKeyLengths:
			s.keyLengths = o.tensor
		case optEpsilon:
			s.epsilon = o.x
		}
	}
	if s.has(optActivate) {
		s.activate(activation)
	}
	return nil
}

// activate puts an activation before the clamp, if there is one.
func (s *settings) activate(activation Activation) {
	f := &s.finish
	f.Activation = activations[activation].planned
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

// output returns the result's description, given the type that it has unless an option says otherwise.
func (s *settings) output(usual tensor.DType) output {
	if s.into != nil {
		return output{describe(s.into), true}
	}
	return output{described: described{dtype: cmp.Or(s.outType, usual)}}
}

// outputOf is output for operands that may be quantised. A quantised output takes the first tensor's type.
func (s *settings) outputOf(a, b *operand, usual tensor.DType) output {
	if s.has(optQuantize) {
		usual = cmp.Or(a.Tensor.DType(), b.Tensor.DType())
	}
	return s.output(usual)
}

// checkOutput refuses the options that do not suit the output's type.
func (s *settings) checkOutput(dtype tensor.DType) error {
	integerOnly := s.given & (optRound | optSaturate)
	switch {
	case s.has(optOutType) && s.outType != dtype:
		return fault.New(tensor.ErrType, "OutType is %v, but the output is %v", s.outType, dtype)
	case s.has(optQuantize) && s.finish.Rounding != epilogue.HalfEven:
		return fault.New(ErrOption, "the option Round does not apply: a quantised output rounds half to even")
	case s.has(optQuantize):
		return checkQuantization("the output", dtype, s.finish.Output)
	case integerOnly != 0 && dtype.IsFloat():
		return fault.New(ErrOption, "the option %v does not apply to an output of %v", integerOnly, dtype)
	}
	return nil
}

// saturating returns the finish in which an integer output converts as a cast does.
func (s *settings) saturating(out tensor.DType) epilogue.FinishCall {
	f := s.finish
	f.Saturates = !out.IsFloat()
	return f
}
