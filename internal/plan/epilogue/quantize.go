package epilogue

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/table"
)

// Quantization maps an integer q to Scale × (q - Zero). The zero value means none.
type Quantization struct {
	Scale float64
	Zero  int
}

// Present reports whether q is not the zero value.
func (q Quantization) Present() bool { return q.Scale != 0 }

// Factor returns the scale, or 1 if there is none.
func (q Quantization) Factor() float64 { return cmp.Or(q.Scale, 1) }

// Absorb makes quantising apply a positive factor of the result, and reports whether it can.
//
// A tie is lost once a scale such as 0.1 has been applied in f32. So the operands'
// scales join the output's, which finish.glsl applies at more than f32's precision.
func (f *FinishCall) Absorb(factor float64) bool {
	// Within these, a result that leaves f32's range without its factor would saturate or round to 0 anyway.
	const least, most = 0x1p-64, 0x1p64
	scale := f.Output.Scale / factor
	commutes := function.Row(f.Activation).Scaling == table.Common
	absorbs := f.Quantizes && commutes && scale >= least && scale <= most
	if absorbs {
		f.absorbed = factor
	}
	return absorbs
}

// bindQuantization stores what quantize, in finish.glsl, reads.
func (f *FinishCall) bindQuantization(v *scalar.Values) {
	const highSteps = 1 << 11 // so that OutHigh, from 1 to 2, has 12 bits
	inverse := cmp.Or(f.absorbed, 1) / f.Output.Scale
	exponent := math.Ilogb(inverse)
	fraction := math.Ldexp(inverse, -exponent)
	high := math.Round(fraction*highSteps) / highSteps
	v.SetReal(scalar.InverseScaleOut, inverse)
	v.SetReal(scalar.OutPower, math.Ldexp(1, exponent))
	v.SetReal(scalar.OutHigh, high)
	v.SetReal(scalar.OutLow, fraction-high)
	v.SetInteger(scalar.ZeroOut, f.Output.Zero)
}

// inSteps returns a clamp bound in a quantised output's whole steps. Rounding keeps order, so the clamp can follow it.
func (f *FinishCall) inSteps(bound float64) float64 {
	if !f.Quantizes {
		return bound
	}
	return math.RoundToEven(bound / f.Output.Scale)
}
