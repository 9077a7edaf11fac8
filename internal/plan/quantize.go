package plan

import (
	"cmp"
	"math"
)

// A tie is lost once a scale such as 0.1 has been applied in f32. So where the result is quantised,
// the operands' scales join the output's, which finish.glsl applies at more than f32's precision.

// Quantization maps an integer q to Scale × (q - Zero). The zero value means none.
type Quantization struct {
	Scale float64
	Zero  int
}

// withScale returns q with another scale, unless it is none.
func (q Quantization) withScale(scale float64) Quantization {
	if q.Scale != 0 {
		q.Scale = scale
	}
	return q
}

// absorb makes quantising apply a positive factor of the result, and reports whether it can.
func (f *Finish) absorb(factor float64) bool {
	scale := f.Quantize.Scale / factor
	commutes := f.Activation == Identity || f.Activation == ReLU
	// Within these, a result that leaves f32's range without its factor would saturate or round to 0 anyway.
	moderate := scale >= 0x1p-64 && scale <= 0x1p64
	if commutes && moderate {
		f.absorbed = factor
	}
	return commutes && moderate
}

func (e *Elementwise) joinScales() {
	a, b := cmp.Or(e.QA.Scale, 1), cmp.Or(e.QB.Scale, 1)
	factor, restOfB := a, 1.0
	switch e.Operation {
	case Copy:
	case Mul:
		factor = a * b * math.Abs(e.Scale)
	case Div:
		factor = a / b
	default: // the factor must be common to both
		if restOfB = b / a; e.QA.Scale == 0 || e.QB.Scale == 0 || !isFloat32(restOfB) {
			return
		}
	}
	if e.Finish.absorb(factor) {
		e.QA, e.QB, e.Scale = e.QA.withScale(1), e.QB.withScale(restOfB), math.Copysign(1, e.Scale)
	}
}

func (p *Product) joinScales() {
	if factor := math.Abs(p.Alpha); isFloat32(p.Beta/factor) && p.Finish.absorb(factor) {
		p.Alpha, p.Beta = p.Alpha/factor, p.Beta/factor
	}
}

// isFloat32 reports whether x is 0 or a normal f32.
func isFloat32(x float64) bool {
	return x == 0 || float64(float32(x)) == x && math.Abs(x) >= 0x1p-126 && !math.IsInf(x, 0)
}

// spillQuantization sets what quantize, in finish.glsl, reads.
func (f *Finish) spillQuantization(d *dispatch) {
	const highSteps = 1 << 11 // so that OutHigh, from 1 to 2, has 12 bits
	inverse := cmp.Or(f.absorbed, 1) / f.Quantize.Scale
	exponent := math.Ilogb(inverse)
	fraction := math.Ldexp(inverse, -exponent)
	high := math.Round(fraction*highSteps) / highSteps
	d.spill.InverseScaleOut, d.spill.ZeroOut, d.spilled = float32(inverse), int32(f.Quantize.Zero), true
	d.spill.OutPower, d.spill.OutHigh, d.spill.OutLow = float32(math.Ldexp(1, exponent)), float32(high), float32(fraction-high)
	// Rounding keeps order, so the clamp can follow it.
	d.spill.Low, d.spill.High = float32(math.RoundToEven(f.Low/f.Quantize.Scale)), float32(math.RoundToEven(f.High/f.Quantize.Scale))
}
