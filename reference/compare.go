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
	return fmt.Sprintf("%d of %d elements differ; the worst is at %v: got %.10g, want %.10g", r.Mismatches, r.Compared, r.Worst, r.Got, r.Want)
}

// Compare compares two arrays, of any types and strides, by logical coordinate. If their
// shapes differ, its error wraps [ErrMismatch]; other errors are about the tolerance.
func Compare(got, want *tensor.Array, t Tolerance) (Report, error) {
	if got == nil || want == nil {
		return Report{}, errNil
	}
	if err := t.check(want.DType()); err != nil {
		return Report{}, err
	}
	if t.GotOrder != 0 {
		var err error
		if got, err = got.Reorder(t.GotOrder, t.WantOrder); err != nil {
			return Report{}, err
		}
	}
	shape := want.Shape()
	if !slices.Equal(got.Shape(), shape) {
		return Report{}, fmt.Errorf("%w: the shapes differ: got %v, want %v", ErrMismatch, got.Shape(), shape)
	}
	dense, _ := tensor.Dense(shape...) // an array's shape is valid
	region, regionErr := dense.Slice(t.Region...)
	mask, maskErr := spread(t.Mask, shape, 1)
	if err := cmp.Or(regionErr, maskErr); err != nil {
		return Report{}, err
	}
	var report Report
	gots, wants, whole := got.Float64s(), want.Float64s(), make([]int, len(shape))
	for _, at := range coordinates(region.Shape()) {
		i := region.Offset()
		for axis, c := range at {
			i += c * region.Stride(axis)
		}
		if mask[i] == 0 {
			continue
		}
		for axis := range whole {
			whole[axis] = i / dense.Stride(axis) % shape[axis]
		}
		distance, agree := t.measure(gots[i], wants[i], want.DType())
		report.note(whole, gots[i], wants[i], distance, agree)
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
	case t.Wrap && dtype.IsFloat():
		return fmt.Errorf("%w: wrap-around distance needs integers, not %v", tensor.ErrType, dtype)
	}
	return nil
}

func (t Tolerance) measure(got, want float64, dtype tensor.DType) (distance float64, agree bool) {
	if got == want || math.IsNaN(got) && math.IsNaN(want) {
		return 0, true
	}
	distance = math.Abs(got - want)
	if low, high := dtype.Limits(); t.Wrap {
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
