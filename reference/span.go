package reference

import (
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// span is the values that one element may take on a correct device.
type span struct {
	exact     float64
	low, high float64 // NaN if it can only be NaN
	orNaN     bool
}

var minusZero = math.Copysign(0, -1)

func point(x float64) span { return span{x, x, x, math.IsNaN(x)} }

// around returns the span of a value that f32 arithmetic gets within a bound. Beyond f32's range it may be infinite.
func around(x, bound float64) span {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return point(x)
	}
	s := span{exact: x, low: x - bound, high: x + bound}
	if s.low < -math.MaxFloat32 {
		s.low = math.Inf(-1)
	}
	if s.high > math.MaxFloat32 {
		s.high = math.Inf(1)
	}
	return s
}

// unbounded is the span of a result about which nothing is promised.
func unbounded(exact float64) span { return span{exact, math.Inf(-1), math.Inf(1), true} }

func (s span) isNaN() bool { return math.IsNaN(s.low) }

func (s span) isCertain() bool {
	return s.isNaN() || !s.orNaN && math.Float64bits(s.low) == math.Float64bits(s.high)
}

func (s span) isFinite() bool { return !s.orNaN && !math.IsInf(s.low, 0) && !math.IsInf(s.high, 0) }

// size returns the largest magnitude in it.
func (s span) size() float64 { return max(math.Abs(s.low), math.Abs(s.high)) }

// or returns s, widened to hold another span too.
func (s span) or(other span) span {
	switch {
	case s.isNaN():
		s.low, s.high = other.low, other.high
	case !other.isNaN():
		s.low, s.high = min(s.low, other.low), max(s.high, other.high)
	}
	s.orNaN = s.orNaN || other.orNaN
	return s
}

// rounded returns the span of its values converted to a type, as a cast does.
func (s span) rounded(dtype tensor.DType) span {
	ends := converted(dtype, []float64{s.exact, s.low, s.high}, 3).Float64s()
	cast := span{ends[0], ends[1], ends[2], s.orNaN && dtype.IsFloat()}
	if s.orNaN && !dtype.IsFloat() {
		return cast.or(point(0))
	}
	return cast
}

// samples returns values at which a function has its extremes in the span, if it is monotonic between 0 and the given turning points.
func (s span) samples(turns []float64) []float64 {
	if s.isCertain() {
		return []float64{s.low}
	}
	samples := []float64{s.low, s.high}
	for _, x := range append(turns, 0, minusZero) {
		if x >= s.low && x <= s.high {
			samples = append(samples, x)
		}
	}
	if s.orNaN {
		samples = append(samples, math.NaN())
	}
	return samples
}
