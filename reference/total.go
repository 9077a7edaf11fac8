package reference

import (
	"fmt"
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// total is a sum in progress.
type total struct {
	sum, size, peak float64 // Σ terms, Σ |terms|, and the largest |sum| on the way
	whole           int64   // the sum of integer terms, modulo 2⁶⁴
	terms           int
}

func (t *total) add(a, b float64) {
	t.sum, t.size, t.terms = t.sum+a*b, t.size+math.Abs(a*b), t.terms+1
	t.peak, t.whole = max(t.peak, math.Abs(t.sum)), t.whole+int64(a)*int64(b)
}

// summing says how a device takes a sum.
type summing struct {
	integer bool
	// compensated means that the error does not grow with the number of terms, as in a sum that is no product.
	compensated bool
	// grain, if not 0, is a power of two that divides every term. Sums of 23 bits of it are exact in any order.
	grain float64
}

// summingOf describes the sum of products of two grids' elements.
func summingOf(a, b grid) summing {
	return summing{integer: a.integer && b.integer, grain: a.grain() * b.grain()}
}

// summingAlone describes the sum of a grid's own elements.
func summingAlone(g grid) summing {
	return summing{integer: g.integer, grain: g.grain(), compensated: true}
}

// grain returns the largest power of two, at most 1, that divides every value; or 0 if that is too fine to be of use.
func (g grid) grain() float64 {
	const finest = 0x1p-14 // f16's least normal value
	grain := 1.0
	for _, x := range g.values {
		for math.Trunc(x/grain) != x/grain {
			if grain /= 2; grain < finest {
				return 0
			}
		}
	}
	return grain
}

// value returns the sum and its bound. Each addition rounds relative to the sum so
// far; tensor cores truncate, once for every 16 terms, so their errors do not cancel.
func (t *total) value(how summing) (sum, bound float64) {
	switch {
	case t.size < 0x1p23*how.grain:
		return t.sum, 0
	case how.integer && t.size < 0x1p62:
		return float64(t.whole), 2 * ulp * math.Abs(float64(t.whole))
	case how.compensated:
		return t.sum, 16*ulp*t.size + tiny*float64(t.terms)
	}
	return t.sum, ulp*(8*t.size+float64(t.terms)/8*t.peak) + tiny*float64(t.terms)
}

// addends are what is added to one element's scaled sum: beta × c + bias.
type addends struct {
	beta, c, bias float64
	areReal       bool // they come from a float array
}

// setTotal sets an element to alpha × t and its addends.
func (r *Result) setTotal(i int, t *total, how summing, alpha float64, a addends) error {
	isInt32 := func(x float64) bool { return x == float64(int32(x)) }
	if how.integer && !r.out.DType.IsFloat() && r.out.Scale == 0 {
		sum, _ := t.value(how)
		x := alpha*sum + a.beta*a.c + a.bias
		isExact := !a.areReal && isInt32(alpha) && isInt32(a.beta) && r.out.keepsIntegers()
		if isExact && math.Abs(x) < 0x1p62 { // so arithmetic modulo 2⁶⁴ finds it
			x = float64(t.whole*int64(alpha) + int64(a.beta)*int64(a.c) + int64(a.bias))
		}
		activated, _ := r.out.Activation.apply(x, 0)
		if err := r.out.checkRange(activated); err != nil {
			return err
		}
		if isExact {
			whole := r.out.whole(activated)
			r.exact[i], r.low[i], r.high[i] = whole, whole, whole
			return nil
		}
	}
	sum, bound := t.value(how)
	scaled, added := alpha*sum, a.beta*a.c
	x, rounding := realSum(scaled, added)
	if exact := bound == 0 && rounding == 0 && isF32(alpha, a.beta, a.c); !exact {
		bound = math.Abs(alpha)*bound + 2*ulp*(math.Abs(scaled)+math.Abs(added))
	}
	if a.bias != 0 {
		x, rounding = realSum(x, a.bias)
		bound += 2 * ulp * rounding
	}
	r.setReal(i, x, bound)
	return nil
}

// checkRange refuses a sum or a product of integers that the output cannot hold. One narrower than i32 may saturate instead.
func (o Output) checkRange(x float64) error {
	low, high := integerRange(o.DType)
	if whole := o.Rounding.apply(x); (whole < low || whole > high) && (o.DType == tensor.I32 || !o.Saturate) {
		return fmt.Errorf("%w: %.0f does not fit in %v", ErrOverflow, x, o.DType)
	}
	return nil
}
