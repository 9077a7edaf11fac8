package reference

import (
	"fmt"
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// Output says how real results become elements.
type Output struct {
	DType      tensor.DType
	Activation Activation
	Rounding   Rounding // for integer types
	Saturate   bool     // otherwise integer types wrap
	// A Scale other than 0 quantises: round(x / Scale) + Zero, saturated.
	Scale float64
	Zero  int
}

// Rounding is a way to take a real value to an integer.
type Rounding uint8

// The roundings.
const (
	HalfEven Rounding = iota
	HalfUp
	TowardZero
)

// String returns the constant's name.
func (r Rounding) String() string {
	switch r {
	case HalfEven:
		return "HalfEven"
	case HalfUp:
		return "HalfUp"
	case TowardZero:
		return "TowardZero"
	}
	return fmt.Sprintf("Rounding(%d)", uint8(r))
}

func (r Rounding) apply(x float64) float64 {
	switch {
	case r == TowardZero:
		return math.Trunc(x)
	case r == HalfEven:
		return math.RoundToEven(x)
	case x-math.Floor(x) >= 0.5:
		return math.Floor(x) + 1
	}
	return math.Floor(x)
}

// divide returns n / d, rounded, for d > 0.
func (r Rounding) divide(n, d int64) int64 {
	below, rest := n/d, n%d
	if r == TowardZero {
		return below
	}
	if rest < 0 {
		below, rest = below-1, rest+d
	}
	if 2*rest > d || 2*rest == d && (r == HalfUp || below%2 != 0) {
		return below + 1
	}
	return below
}

// Activation is a function applied to each real result. The zero value is the identity.
type Activation struct {
	smooth    func(float64) float64
	clamps    bool
	low, high float64
}

// Clamp is min(max(x, low), high).
func Clamp(low, high float64) Activation { return Activation{clamps: true, low: low, high: high} }

// Clamped returns f followed by [Clamp].
func (f Activation) Clamped(low, high float64) Activation {
	if f.clamps { // two clamps make one
		low, high = min(max(f.low, low), high), min(max(f.high, low), high)
	}
	return Activation{smooth: f.smooth, clamps: true, low: low, high: high}
}

// ReLU is max(x, 0).
func ReLU() Activation { return Clamp(0, math.Inf(1)) }

// Sigmoid is 1 / (1 + exp(-x)).
func Sigmoid() Activation { return Activation{smooth: sigmoid} }

// Tanh is the hyperbolic tangent.
func Tanh() Activation { return Activation{smooth: math.Tanh} }

// SiLU is x · sigmoid(x).
func SiLU() Activation { return gated(sigmoid) }

// GELU is x · (1 + erf(x/√2)) / 2.
func GELU() Activation {
	return gated(func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 })
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// gated is x · gate(x), which takes its limit, 0, at -Inf.
func gated(gate func(float64) float64) Activation {
	return Activation{smooth: func(x float64) float64 { return max(x, -math.MaxFloat64) * gate(x) }}
}

// apply returns f(x), and a bound on its error given one on x's.
func (f Activation) apply(x, bound float64) (float64, float64) {
	if f.smooth != nil { // none is steeper than 1.13
		x = f.smooth(x)
		bound = 1.13*bound + 1e-6*(1+math.Abs(x))
	}
	switch {
	case f.clamps && x < f.low:
		return f.low, max(x+bound-f.low, 0) + math.Abs(f.low-float64(float32(f.low)))
	case f.clamps && x > f.high:
		return f.high, max(f.high-x+bound, 0) + math.Abs(f.high-float64(float32(f.high)))
	}
	return x, bound
}

// quantizingError is what a device may add, to a value that it has exactly, in dividing it by Scale. A tie is exact.
func (o Output) quantizingError(x float64) float64 {
	if quotient := x / o.Scale; quotient-math.Floor(quotient) == 0.5 {
		return 0
	}
	return 0x1p-31 * math.Abs(x)
}

// whole rounds a real value, and saturates it if o does. It does not wrap.
func (o Output) whole(x float64) float64 {
	if math.IsNaN(x) {
		x = 0
	}
	if o.Scale != 0 {
		x /= o.Scale
	}
	x = o.Rounding.apply(x) + float64(o.Zero)
	if low, high := integerRange(o.DType); o.Saturate || o.Scale != 0 {
		return min(max(x, low), high)
	}
	if math.IsInf(x, 0) {
		return 0
	}
	return x
}

// integerRange returns an integer type's lowest and highest values. It does not
// use DType.Limits, which comes from the same table as the shaders' limits.
func integerRange(dtype tensor.DType) (low, high float64) {
	switch dtype {
	case tensor.U8:
		return 0, math.MaxUint8
	case tensor.I8:
		return math.MinInt8, math.MaxInt8
	case tensor.I16:
		return math.MinInt16, math.MaxInt16
	}
	return math.MinInt32, math.MaxInt32
}

// wrap returns the value of an integer type that is congruent to x.
func wrap(dtype tensor.DType, x float64) float64 {
	low, high := integerRange(dtype)
	period := high - low + 1
	return math.Mod(math.Mod(x, period)-low+period, period) + low
}

// overflowsAt is halfway from a float type's largest finite value to the next power of two.
var overflowsAt = [...]float64{tensor.F32: 0x1.ffffffp127, tensor.F16: 0x1.ffep15, tensor.BF16: 0x1.ffp127}

// converted returns the values as a cast stores them: integers saturate and take NaN as 0, and floats overflow to infinity.
func converted(dtype tensor.DType, values []float64, shape ...int) *tensor.Array {
	held := make([]float64, len(values))
	for i, x := range values {
		switch {
		case !dtype.IsFloat():
			held[i] = Output{DType: dtype, Saturate: true}.whole(x)
		case math.Abs(x) >= overflowsAt[dtype]:
			held[i] = math.Copysign(math.Inf(1), x)
		default:
			held[i] = x
		}
	}
	a, _ := tensor.FromFloat64s(dtype, held, shape...) // callers have checked the type and the shape
	return a
}
