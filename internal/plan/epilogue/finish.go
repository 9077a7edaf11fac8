// Package epilogue takes a kernel's results to elements of the output.
//
// Each of its steps comes in two types: one with a call's numbers, and the comparable part of
// that on which a plan depends. Bind stores the numbers, and returns the second.
package epilogue

import (
	"math"

	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/shaders"
)

// Rounding takes a real value to an integer.
type Rounding = shaders.Rounding

// The roundings.
const (
	HalfEven   = shaders.HalfEven
	HalfUp     = shaders.HalfUp
	TowardZero = shaders.TowardZero
)

// Finish is what finish.glsl does, in this order. The zero value only rounds, and wraps.
type Finish struct {
	Activation function.ID
	Clamps     bool
	Quantizes  bool
	Rounding   Rounding
	Saturates  bool
}

// FinishCall is a Finish with its numbers.
type FinishCall struct {
	Finish
	Low, High float64      // if it clamps
	Output    Quantization // if it quantises

	absorbed float64 // a factor that the result lacks until it is quantised, or 0
}

// KeepsIntegers reports whether the finish can be done in exact integers.
func (f Finish) KeepsIntegers() bool {
	return function.Row(f.Activation).HasIntegerForm() && !f.Quantizes
}

// Activates reports whether the finish has an activation or a clamp.
func (f Finish) Activates() bool { return f.Activation != function.Copy || f.Clamps }

// Constants returns those of finish.glsl.
func (f Finish) Constants() shaders.FinishConstants {
	return shaders.FinishConstants{Activation: f.Activation, Clamp: f.Clamps, Quantize: f.Quantizes, Rounding: f.Rounding, Saturate: f.Saturates}
}

// Parameters gives a dispatch the scalars that Bind stores.
func (f Finish) Parameters(d *steps.Dispatch) {
	if !f.Clamps && !f.Quantizes {
		return
	}
	spill := d.Spill()
	if f.Clamps {
		steps.Set(d, &spill.Low, scalar.Low)
		steps.Set(d, &spill.High, scalar.High)
		steps.Set(d, &spill.LowWord, scalar.LowWord)
		steps.Set(d, &spill.LowTop, scalar.LowTop)
		steps.Set(d, &spill.HighWord, scalar.HighWord)
		steps.Set(d, &spill.HighTop, scalar.HighTop)
	}
	if f.Quantizes {
		steps.Set(d, &spill.InverseScaleOut, scalar.InverseScaleOut)
		steps.Set(d, &spill.OutPower, scalar.OutPower)
		steps.Set(d, &spill.OutHigh, scalar.OutHigh)
		steps.Set(d, &spill.OutLow, scalar.OutLow)
		steps.Set(d, &spill.ZeroOut, scalar.ZeroOut)
	}
}

// Bind stores the numbers in v.
func (f *FinishCall) Bind(v *scalar.Values) Finish {
	if f.Clamps {
		f.bindClamp(v)
	}
	if f.Quantizes {
		f.bindQuantization(v)
	}
	return f.Finish
}

func (f *FinishCall) bindClamp(v *scalar.Values) {
	const wordBits = 32
	low, high := f.round(f.Low), f.round(f.High)
	v.SetInteger(scalar.LowWord, low)
	v.SetInteger(scalar.LowTop, low>>wordBits)
	v.SetInteger(scalar.HighWord, high)
	v.SetInteger(scalar.HighTop, high>>wordBits)
	v.SetReal(scalar.Low, f.inSteps(f.Low))
	v.SetReal(scalar.High, f.inSteps(f.High))
}

// round rounds a clamp bound for integer results.
func (f *FinishCall) round(x float64) int {
	const largestProduct = 1 << 62 // of two i32
	x = min(max(x, -largestProduct), largestProduct)
	switch below := math.Floor(x); {
	case f.Rounding == TowardZero:
		return int(x)
	case f.Rounding == HalfEven:
		return int(math.RoundToEven(x))
	case x-below >= 0.5:
		return int(below) + 1
	default:
		return int(below)
	}
}
