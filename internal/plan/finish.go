package plan

import (
	"math"

	"github.com/vktensor/vktensor/internal/launch"
)

// Activation is a function applied to each result, numbered as in finish.glsl.
type Activation uint8

// The activations.
const (
	Identity Activation = iota
	ReLU
	Sigmoid
	Tanh
	SiLU
	GELU
)

// Rounding takes a real value to an integer, numbered as in finish.glsl.
type Rounding uint8

// The roundings.
const (
	HalfEven Rounding = iota
	HalfUp
	TowardZero
)

// Finish takes a real result to an element of the output.
type Finish struct {
	Activation Activation
	Clamps     bool // to Low and High, after the activation
	Low, High  float64
	Rounding   Rounding
	Saturate   bool
	Quantize   Quantization

	absorbed float64 // a factor that the result lacks until it is quantised, or 0
}

// keepsIntegers reports whether the finish can be done in exact integers.
func (f *Finish) keepsIntegers() bool {
	return (f.Activation == Identity || f.Activation == ReLU) && f.Quantize.Scale == 0
}

// activates reports whether the finish has an activation or a clamp.
func (f *Finish) activates() bool { return f.Activation != Identity || f.Clamps }

// describe sets the constants of finish.glsl.
func (f *Finish) describe(c launch.Constants) {
	c["ACTIVATION"], c["CLAMP"], c["ROUNDING"] = int(f.Activation), launch.Flag(f.Clamps), int(f.Rounding)
	c["SATURATE"], c["QUANTIZE"] = launch.Flag(f.Saturate), launch.Flag(f.Quantize.Scale != 0)
}

func (f *Finish) spillInto(d *dispatch) {
	if f.Clamps {
		low, high := f.round(f.Low), f.round(f.High)
		d.spill.Low, d.spill.High, d.spilled = float32(f.Low), float32(f.High), true
		d.spill.LowWord, d.spill.LowTop, d.spill.HighWord, d.spill.HighTop = int32(low), int32(low>>32), int32(high), int32(high>>32)
	}
	if f.Quantize.Scale != 0 {
		f.spillQuantization(d)
	}
}

// round rounds a clamp bound. No product of two i32 passes 2^62.
func (f *Finish) round(x float64) int64 {
	x = min(max(x, -1<<62), 1<<62)
	switch f.Rounding {
	case TowardZero:
		return int64(x)
	case HalfUp:
		return int64(math.Floor(x)) + int64(launch.Flag(x-math.Floor(x) >= 0.5))
	}
	return int64(math.RoundToEven(x))
}

func isInt32(x float64) bool { return x == math.Trunc(x) && x >= math.MinInt32 && x <= math.MaxInt32 }

// word returns x's bits as an i32 if exact, and otherwise as an f32.
func word(x float64, exact bool) uint32 {
	if exact {
		return uint32(int32(x))
	}
	return math.Float32bits(float32(x))
}
