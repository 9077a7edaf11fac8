package reference

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

var (
	// ErrMismatch is wrapped by the error of a [Result.Check] that fails.
	ErrMismatch = errors.New("mismatch")
	// ErrIndex means that an index is out of range, so that a device must report ops.ErrIndex.
	ErrIndex = errors.New("index out of range")
	// ErrOverflow means that a sum or a product of integers does not fit, so that a device must report ops.ErrOverflow.
	ErrOverflow = errors.New("integer overflow")
)

const (
	// ulp is the spacing of f32 values near 1.
	ulp = 0x1p-23
	// tiny allows for devices that flush subnormal f32 values to zero.
	tiny = 0x1p-126
)

// isF32 reports whether each value is 0 or a normal f32, so that no device rounds it.
func isF32(values ...float64) bool {
	for _, x := range values {
		if float64(float32(x)) != x || x != 0 && math.Abs(x) < tiny {
			return false
		}
	}
	return true
}

// Result is an operation's right answer, with the range that each element may take on a correct device.
type Result struct {
	out              Output
	shape            tensor.Shape
	exact, low, high []float64
	orNaN            []bool // nil, or where NaN is right too
}

func newResult(shape tensor.Shape, out Output) (*Result, error) {
	if !out.DType.Valid() {
		return nil, fmt.Errorf("%w %v for the output", tensor.ErrType, out.DType)
	}
	count, err := shape.Count()
	if err == nil && count > min(1<<32, math.MaxInt) {
		err = fmt.Errorf("%w: a result of shape %v is too large for host memory", tensor.ErrShape, shape)
	}
	if err != nil {
		return nil, err
	}
	return &Result{out, shape, make([]float64, count), make([]float64, count), make([]float64, count), nil}, nil
}

// setReal sets an element from a real value that f32 arithmetic gets within bound.
func (r *Result) setReal(i int, x, bound float64) {
	if math.Abs(x) > math.MaxFloat32 && math.IsInf(float64(float32(x)), 0) || math.IsNaN(x) {
		x, bound = float64(float32(x)), 0
	}
	x, bound = r.out.Activation.apply(x, bound)
	if r.out.Scale != 0 {
		bound += r.out.quantizingError(x)
	}
	if math.IsInf(x, 0) {
		bound = 0
	}
	r.exact[i], r.low[i], r.high[i] = x, x-bound, x+bound
	if !r.out.DType.IsFloat() {
		r.exact[i], r.low[i], r.high[i] = r.out.whole(x), r.out.whole(x-bound), r.out.whole(x+bound)
	}
}

// keepsIntegers reports whether the output can be reached from integers exactly.
func (o Output) keepsIntegers() bool {
	return !o.DType.IsFloat() && o.Scale == 0 && o.Activation.smooth == nil
}

// setRatio sets an element of an integer output from exactly n / d.
func (r *Result) setRatio(i int, n, d int64) {
	whole := r.out.Rounding.divide(n, d)
	x := float64(n) / float64(d)
	if clamped, _ := r.out.Activation.apply(x, 0); clamped != x {
		whole = int64(r.out.Rounding.apply(clamped))
	}
	if !r.out.Saturate {
		whole = int64(int32(whole))
	}
	x = r.out.whole(float64(whole))
	r.exact[i], r.low[i], r.high[i] = x, x, x
}

// Shape returns the result's shape.
func (r *Result) Shape() tensor.Shape { return slices.Clone(r.shape) }

// Float64s returns the right values in row-major order. Floats are not rounded to the output's type.
func (r *Result) Float64s() []float64 {
	values := slices.Clone(r.exact)
	if !r.out.DType.IsFloat() {
		for i, x := range values {
			values[i] = wrap(r.out.DType, x)
		}
	}
	return values
}

// Array returns the right values, in the output's type.
func (r *Result) Array() *tensor.Array { return r.rounded(r.Float64s()) }

func (r *Result) rounded(values []float64) *tensor.Array {
	return converted(r.out.DType, values, r.shape...)
}

// Check returns nil if got has the result's type and shape, and each element is
// within the bounds that docs/operations.md gives. Integers that should be exact must be.
func (r *Result) Check(got *tensor.Array) error {
	if got == nil {
		return errNil
	}
	if got.DType() != r.out.DType || !slices.Equal(got.Shape(), r.shape) {
		return fmt.Errorf("%w: got %v%v, want %v%v", ErrMismatch, got.DType(), got.Shape(), r.out.DType, r.shape)
	}
	low, high, values, want := r.low, r.high, got.Float64s(), r.Float64s()
	if r.out.DType.IsFloat() {
		low, high = r.rounded(low).Float64s(), r.rounded(high).Float64s()
	}
	var report Report
	for i, at := range coordinates(r.shape) {
		x := values[i]
		if lowest, highest := integerRange(r.out.DType); !r.out.DType.IsFloat() { // the first congruent value at or above low
			period := highest - lowest + 1
			x = low[i] + math.Mod(x-math.Mod(low[i], period)+2*period, period)
		}
		within := x >= low[i] && x <= high[i] || math.IsNaN(x) && (math.IsNaN(want[i]) || r.orNaN != nil && r.orNaN[i])
		report.note(at, values[i], want[i], math.Abs(values[i]-want[i]), within)
	}
	if report.Mismatches > 0 {
		return fmt.Errorf("%w: %v", ErrMismatch, report)
	}
	return nil
}
