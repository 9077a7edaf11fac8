package reference

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// Tolerance says how [Compare] compares. The zero value demands equal values everywhere.
type Tolerance struct {
	// Two values agree if |got - want| ≤ Abs + Rel × |want|, or if both are NaN.
	Abs, Rel float64
	// MaxMismatch is the fraction of the compared elements that may disagree. A NaN on one side only never passes.
	MaxMismatch float64
	// GotOrder and WantOrder, if both are set, say how each array's axes are arranged.
	// Region, Mask and the report's coordinate are in want's order.
	GotOrder, WantOrder tensor.Order
	// Region, if not nil, is the slice that is compared.
	Region []tensor.Range
	// Mask, if not nil, broadcasts to want's shape; elements where it is 0 are not compared.
	Mask *tensor.Array
	// Wrap measures distance around the range of want's integer type, so that 255 and 0 differ by 1 in u8.
	Wrap bool
}

// Report is the outcome of a comparison.
type Report struct {
	OK                   bool
	Compared, Mismatches int
	// Worst is the coordinate of the mismatch with the largest difference, and Got and Want are its values.
	Worst     []int
	Got, Want float64

	distance float64
	loneNaN  bool
}

func (r *Report) note(at []int, got, want, distance float64, agree bool) {
	if r.Compared++; agree {
		return
	}
	if lone := math.IsNaN(got) != math.IsNaN(want); r.Mismatches == 0 || !r.loneNaN && (lone || distance > r.distance) {
		r.Worst, r.Got, r.Want, r.distance, r.loneNaN = slices.Clone(at), got, want, distance, lone
	}
	r.Mismatches++
}

// String gives the counts, and the worst coordinate with both values.
func (r Report) String() string {
	if r.Mismatches == 0 {
		return fmt.Sprintf("all %d elements agree", r.Compared)
	}
	return fmt.Sprintf("%d of %d elements differ; the worst is at %v: got %v, want %v", r.Mismatches, r.Compared, r.Worst, r.Got, r.Want)
}

// Compare compares two arrays, of any types and strides, by logical coordinate. If their
// shapes differ, its error wraps [ErrMismatch]; other errors are about the tolerance.
func Compare(got, want *tensor.Array, t Tolerance) (Report, error) {
	if got == nil || want == nil {
		return Report{}, errNil
	}
	return CompareValues(ValuesOf(got), ValuesOf(want), t)
}

// Values is a tensor in float64, which holds more than any array's type.
type Values struct {
	Shape tensor.Shape
	Data  []float64    // in row-major order
	DType tensor.DType // whose range [Tolerance.Wrap] goes around
}

// ValuesOf returns an array's values, exactly.
func ValuesOf(a *tensor.Array) Values {
	if a == nil {
		return Values{}
	}
	return Values{a.Shape(), a.Float64s(), a.DType()}
}

func (v Values) layout() (tensor.Layout, error) {
	l, err := tensor.Dense(v.Shape...)
	if err == nil && l.Count() != len(v.Data) {
		err = fmt.Errorf("%w: shape %v needs %d values, but there are %d", tensor.ErrShape, v.Shape, l.Count(), len(v.Data))
	}
	return l, err
}

// position returns where a coordinate lies in a layout.
func position(l tensor.Layout, at []int) int {
	i := l.Offset()
	for axis, c := range at {
		i += c * l.Stride(axis)
	}
	return i
}

// CompareValues is [Compare] for values that an array would round, such as those of a float64 file.
func CompareValues(got, want Values, t Tolerance) (Report, error) {
	gotLayout, gotErr := got.layout()
	dense, wantErr := want.layout()
	err := cmp.Or(t.check(want.DType), gotErr, wantErr)
	if err == nil && t.GotOrder != 0 {
		gotLayout, err = gotLayout.Reorder(t.GotOrder, t.WantOrder)
	}
	if err != nil {
		return Report{}, err
	}
	shape := want.Shape
	if !slices.Equal(gotLayout.Shape(), shape) {
		return Report{}, fmt.Errorf("%w: the shapes differ: got %v, want %v", ErrMismatch, gotLayout.Shape(), shape)
	}
	region, regionErr := dense.Slice(t.Region...)
	mask, maskErr := spread(t.Mask, shape, 1)
	if err := cmp.Or(regionErr, maskErr); err != nil {
		return Report{}, err
	}
	var report Report
	whole := make([]int, len(shape))
	for _, at := range coordinates(region.Shape()) {
		i := position(region, at)
		if mask[i] == 0 {
			continue
		}
		for axis := range whole {
			whole[axis] = i / dense.Stride(axis) % shape[axis]
		}
		x, y := got.Data[position(gotLayout, whole)], want.Data[i]
		distance, agree := t.measure(x, y, want.DType)
		report.note(whole, x, y, distance, agree)
	}
	report.OK = !report.loneNaN && float64(report.Mismatches)/float64(max(report.Compared, 1)) <= t.MaxMismatch
	return report, nil
}

func (t Tolerance) check(dtype tensor.DType) error {
	switch {
	case !(t.Abs >= 0 && t.Rel >= 0 && t.MaxMismatch >= 0 && t.MaxMismatch <= 1):
		return fmt.Errorf("tolerances %g and %g must not be negative, and the fraction %g must be from 0 to 1", t.Abs, t.Rel, t.MaxMismatch)
	case (t.GotOrder == 0) != (t.WantOrder == 0):
		return fmt.Errorf("%w: a layout is given for only one of the arrays", tensor.ErrShape)
	case t.Wrap && (dtype.IsFloat() || !dtype.Valid()):
		return fmt.Errorf("%w: wrap-around distance needs integers, not %v", tensor.ErrType, dtype)
	}
	return nil
}

func (t Tolerance) measure(got, want float64, dtype tensor.DType) (distance float64, agree bool) {
	if got == want || math.IsNaN(got) && math.IsNaN(want) {
		return 0, true
	}
	distance = math.Abs(got - want)
	if low, high := integerRange(dtype); t.Wrap {
		distance = math.Abs(math.Remainder(distance, high-low+1))
	}
	return distance, !math.IsInf(distance, 0) && distance <= t.Abs+t.Rel*math.Abs(want)
}

// TB is the part of testing.TB that [Assert] needs.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
}

// Assert fails a test, with the report, unless the arrays agree. It returns whether they do.
func Assert(tb TB, got, want *tensor.Array, t Tolerance) bool {
	tb.Helper()
	report, err := Compare(got, want, t)
	if err != nil {
		tb.Errorf("%v", err)
	} else if !report.OK {
		tb.Errorf("%v", report)
	}
	return report.OK
}
