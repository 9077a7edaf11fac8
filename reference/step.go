package reference

import (
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// function is an elementwise step of up to three operands.
type function struct {
	real func(x, y, z float64) float64
	// bound is the error of real's result r. If it is nil, there is none.
	bound func(r, x, y float64) float64
	// whole is the exact result. If it is nil, integers count as real numbers.
	whole func(x, y, z int64) int64
	// turns lists where real changes direction within x's span, other than at 0.
	turns func(x, y span) []float64

	decides    bool // the result is 0 or 1, in u8
	conditions int  // the first so many operands count only as true or false
	clamps     bool // an integer result does, instead of wrapping
	// isErratic says that the ends of the operands' spans tell nothing of the result's.
	isErratic func(x, y span) bool
}

// resultType follows docs/operations.md, under "Types".
func (f function) resultType(operands []Term) (dtype tensor.DType, isReal bool) {
	isReal = f.whole == nil
	for _, t := range operands[f.conditions:] {
		isReal = isReal || t.dtype.IsFloat()
		if !t.isScalar && dtype != 0 {
			dtype = tensor.Promote(dtype, t.dtype)
		} else if !t.isScalar {
			dtype = t.dtype
		}
	}
	switch {
	case f.decides:
		return tensor.U8, isReal
	case isReal && !dtype.IsFloat():
		return tensor.F32, true
	case dtype == 0:
		return tensor.I32, false
	}
	return dtype, isReal
}

func (f function) of(operands ...Term) Term {
	result := Term{isScalar: true, computed: true}
	for _, t := range operands {
		err := t.check()
		if err == nil {
			result.shape, err = tensor.Broadcast(result.shape, t.shape)
		}
		if err != nil {
			return Term{err: err}
		}
		result.isScalar = result.isScalar && t.isScalar
	}
	var isReal bool
	result.dtype, isReal = f.resultType(operands)
	seen := make([][]span, len(operands))
	for i, t := range operands {
		seen[i] = t.operand(isReal && i >= f.conditions)
	}
	for _, at := range coordinates(result.shape) {
		var in [3]span
		for i, t := range operands {
			if in[i] = seen[i][grid{shape: t.shape}.index(at)]; i < f.conditions {
				in[i] = truthOf(in[i])
			}
		}
		if isReal {
			result.spans = append(result.spans, f.onReals(in))
		} else {
			result.spans = append(result.spans, f.onIntegers(in, result.dtype))
		}
	}
	return result
}

func truthOf(s span) span {
	mayBeFalse, mayBeTrue := s.low <= 0 && s.high >= 0, s.orNaN || s.low != 0 || s.high != 0
	return span{exact: bit(s.exact != 0), low: bit(!mayBeFalse), high: bit(mayBeTrue)}
}

func bit(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (f function) onReals(in [3]span) span {
	exact := f.real(in[0].exact, in[1].exact, in[2].exact)
	if f.isErratic != nil && f.isErratic(in[0], in[1]) {
		return unbounded(exact)
	}
	var xTurns, yTurns []float64
	if f.turns != nil {
		xTurns, yTurns = f.turns(in[0], in[1]), f.turns(in[1], in[0])
	}
	result := span{exact: exact, low: math.NaN(), high: math.NaN()}
	for _, x := range in[0].samples(xTurns) {
		for _, y := range in[1].samples(yTurns) {
			for _, z := range in[2].samples(nil) {
				r, bound := f.real(x, y, z), 0.0
				if f.bound != nil {
					bound = f.bound(r, x, y)
				}
				result = result.or(around(r, bound))
			}
		}
	}
	return result
}

// onIntegers tries every value of operands that are in doubt, as the results of comparisons can be.
func (f function) onIntegers(in [3]span, dtype tensor.DType) span {
	const mostTried = 64
	low, high := integerRange(dtype)
	at := func(x, y, z float64) float64 {
		r := f.whole(int64(x), int64(y), int64(z))
		if f.clamps {
			return min(max(float64(r), low), high)
		}
		return wrap(dtype, float64(int32(r)))
	}
	result := point(at(in[0].exact, in[1].exact, in[2].exact))
	if (in[0].high-in[0].low+1)*(in[1].high-in[1].low+1)*(in[2].high-in[2].low+1) > mostTried {
		return span{exact: result.exact, low: low, high: high}
	}
	for x := in[0].low; x <= in[0].high; x++ {
		for y := in[1].low; y <= in[1].high; y++ {
			for z := in[2].low; z <= in[2].high; z++ {
				result = result.or(point(at(x, y, z)))
			}
		}
	}
	return result
}
