package reference

import (
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// reducer combines the elements of one line, which are in row-major order.
type reducer struct {
	combine       func(line []span) span
	dtype         tensor.DType
	asReal        bool // integers are converted first
	needsElements bool
	mustFit       bool // the result is an i32 that may not
}

// reduce keeps the axes, with size 1. Given none, it takes all and gives a scalar.
func (t Term) reduce(axes []int, r reducer) Term {
	if err := t.check(); err != nil {
		return Term{err: err}
	}
	kept := grid{shape: slices.Clone(t.shape)}
	for _, axis := range axes {
		if axis < -len(t.shape) || axis >= len(t.shape) {
			return Term{err: fmt.Errorf("%w: shape %v has no axis %d", tensor.ErrShape, t.shape, axis)}
		}
		kept.shape[(axis+len(t.shape))%len(t.shape)] = 1
	}
	if len(axes) == 0 {
		kept.shape = nil
	}
	count, _ := kept.shape.Count() // it is no larger than a shape that was counted
	lines, spans := make([][]span, count), t.operand(r.asReal)
	for i, at := range coordinates(t.shape) {
		lines[kept.index(at)] = append(lines[kept.index(at)], spans[i])
	}
	result := Term{shape: kept.shape, dtype: r.dtype, computed: true}
	for _, line := range lines {
		if len(line) == 0 && r.needsElements {
			return Term{err: fmt.Errorf("%w: an axis of shape %v is empty", tensor.ErrShape, t.shape)}
		}
		combined := r.combine(line)
		if r.mustFit {
			if err := (Output{DType: tensor.I32}).checkRange(combined.exact); err != nil {
				return Term{err: err}
			}
		}
		result.spans = append(result.spans, combined)
	}
	return result
}

func (t Term) realType() tensor.DType {
	if t.dtype.IsFloat() {
		return t.dtype
	}
	return tensor.F32
}

func inDoubt(s span) bool    { return !s.isCertain() }
func isInfinite(s span) bool { return !s.isFinite() }

// Sum adds up t along the axes. Every reduction keeps those, with size 1; given none, it takes all and gives a scalar.
// Integers that do not fit in i32 are [ErrOverflow], here and in [Term.Prod].
func (t Term) Sum(axes ...int) Term {
	if t.dtype.IsFloat() {
		return t.reduce(axes, reducer{combine: sumOfReals, dtype: t.dtype})
	}
	return t.reduce(axes, reducer{combine: sumOfIntegers, dtype: tensor.I32, mustFit: true})
}

func sumOfIntegers(line []span) (sum span) {
	for _, s := range line {
		sum.exact, sum.low, sum.high = sum.exact+s.exact, sum.low+s.low, sum.high+s.high
	}
	return sum
}

func sumOfReals(line []span) span { return sumOver(line, 1) }

// sumOver returns the sum of a line, divided by a count. The bound holds wherever the sizes, so divided, have a sum within f32.
func sumOver(line []span, count float64) span {
	var terms total
	var doubt float64
	isWild := false
	for _, s := range line {
		if terms.add(s.exact, 1); s.isFinite() {
			doubt += max(s.high-s.exact, s.exact-s.low)
		}
		isWild = isWild || !s.isFinite() && !s.isCertain()
	}
	if isWild || terms.size/count > math.MaxFloat32*(1+ulp) && !math.IsInf(terms.size, 0) {
		return unbounded(terms.sum / count)
	}
	terms.size += doubt
	sum, bound := terms.value(summing{compensated: true})
	return around(sum/count, (bound+doubt)/count)
}

// Mean returns the mean along the axes.
func (t Term) Mean(axes ...int) Term {
	return t.reduce(axes, reducer{dtype: t.realType(), combine: func(line []span) span {
		n := float64(len(line))
		switch {
		case n == 0:
			return point(math.NaN())
		case t.dtype.IsFloat():
			return finite(sumOver(line, n), line)
		}
		sum := sumOfIntegers(line)
		bound := 4*ulp*sum.size()/n + tiny
		return around(sum.exact/n, bound).or(around(sum.low/n, bound)).or(around(sum.high/n, bound))
	}})
}

// finite rules out infinities from the span of a statistic that fits f32, if the elements of its line are certain.
func finite(s span, line []span) span {
	if math.Abs(s.exact) <= math.MaxFloat32*(1+ulp/4) && !slices.ContainsFunc(line, inDoubt) {
		s.low, s.high = max(s.low, -math.MaxFloat32), min(s.high, math.MaxFloat32)
	}
	return s
}

// Prod returns the product along the axes. Nothing is promised of floats of which some have a product beyond f32's normal range.
func (t Term) Prod(axes ...int) Term {
	if t.dtype.IsFloat() {
		return t.reduce(axes, reducer{combine: productOfReals, dtype: t.dtype})
	}
	return t.reduce(axes, reducer{dtype: tensor.I32, mustFit: true, combine: func(line []span) span {
		const beyondI32 = 1 << 32 // and far within float64's whole numbers
		product := 1.0
		for _, s := range line {
			product = min(max(product*s.exact, -beyondI32), beyondI32)
		}
		if slices.ContainsFunc(line, inDoubt) {
			return span{exact: product, low: math.MinInt32, high: math.MaxInt32}
		}
		return point(product + 0) // which is not -0
	}})
}

func productOfReals(line []span) span {
	product, most, large, small := 1.0, 1.0, 1.0, 1.0
	for _, s := range line {
		product *= s.exact
		if !s.isFinite() && !s.isCertain() {
			large = math.Inf(1)
		} else if s.isFinite() && s.size() > 0 {
			large, small = large*max(s.size(), 1), small*min(s.size(), 1)
		}
		most *= (math.Abs(s.exact) + max(s.high-s.exact, s.exact-s.low)) * (1 + ulp)
	}
	if large > math.MaxFloat32/2 || small < 2*tiny {
		return unbounded(product)
	}
	return around(product, most-math.Abs(product))
}

// Max returns the largest element along the axes, or NaN if there is one.
func (t Term) Max(axes ...int) Term {
	return t.reduce(axes, reducer{combine: largest, dtype: t.dtype, needsElements: true})
}

// Min returns the smallest.
func (t Term) Min(axes ...int) Term {
	smallest := func(line []span) span { return negated([]span{largest(negated(line))})[0] }
	return t.reduce(axes, reducer{combine: smallest, dtype: t.dtype, needsElements: true})
}

func negated(line []span) []span {
	for i, s := range line {
		line[i] = span{-s.exact, -s.high, -s.low, s.orNaN}
	}
	return line
}

func largest(line []span) span {
	best := point(math.Inf(-1))
	for _, s := range line {
		best = span{max(best.exact, s.exact), max(best.low, s.low), max(best.high, s.high), best.orNaN || s.orNaN}
	}
	for _, s := range line {
		if best.size() < tiny && s.size() < tiny { // a device may take them to be equal zeros
			best = best.or(s)
		}
	}
	return best
}

// ArgMax returns the index of the first NaN along the axes, or else of the first largest element.
func (t Term) ArgMax(axes ...int) Term {
	return t.reduce(axes, reducer{combine: firstLargest, dtype: tensor.I32, needsElements: true})
}

// ArgMin is [Term.ArgMax] for the smallest.
func (t Term) ArgMin(axes ...int) Term {
	firstSmallest := func(line []span) span { return firstLargest(negated(line)) }
	return t.reduce(axes, reducer{combine: firstSmallest, dtype: tensor.I32, needsElements: true})
}

// firstLargest spans the indices of all the elements that may be it.
func firstLargest(line []span) span {
	best := largest(line)
	index := point(float64(slices.IndexFunc(line, func(s span) bool { return s.exact == best.exact || math.IsNaN(s.exact) })))
	earlier := math.NaN() // what one of the earlier elements surely reaches
	for i, s := range line {
		if s.orNaN || s.high >= best.low && !(s.high <= earlier) {
			index = index.or(point(float64(i)))
		}
		if s.isNaN() {
			break
		}
		if !(s.low <= earlier) {
			earlier = s.low
		}
	}
	return index
}

// Variance returns the mean square distance from the mean along the axes.
func (t Term) Variance(axes ...int) Term {
	return t.reduce(axes, reducer{combine: variance, dtype: t.realType(), asReal: true})
}

func variance(line []span) span {
	n, isLost := float64(len(line)), func(s span) bool { return !s.isFinite() && s.isCertain() }
	if n == 0 || slices.ContainsFunc(line, isLost) {
		return point(math.NaN())
	}
	var mean, squares, doubts float64
	for _, s := range line {
		mean += (s.exact - line[0].exact) / n
	}
	for _, s := range line {
		distance, doubt := s.exact-line[0].exact-mean, max(s.high-s.exact, s.exact-s.low)
		squares, doubts = squares+distance*distance, doubts+doubt*doubt
	}
	if slices.ContainsFunc(line, isInfinite) || (squares+doubts)/n > math.MaxFloat32 {
		return unbounded(squares / n)
	}
	widest := math.Pow(math.Sqrt(squares/n)+math.Sqrt(doubts/n), 2)
	return finite(around(squares/n, widest*(1+ulp*(16+n/8))-squares/n+2*tiny), line)
}

// LogSumExp returns log Σ exp(t) along the axes.
func (t Term) LogSumExp(axes ...int) Term {
	return t.reduce(axes, reducer{dtype: t.realType(), asReal: true, combine: func(line []span) span {
		of := func(end func(span) float64) span {
			top, sum := end(largest(line)), 0.0
			if math.IsInf(top, 0) {
				return point(top)
			}
			for _, s := range line {
				sum += math.Exp(end(s) - top)
			}
			return around(top+math.Log(sum), ulp*(32+float64(len(line))+math.Abs(top)))
		}
		result := of(func(s span) float64 { return s.exact })
		result.orNaN = largest(line).orNaN
		return result.or(of(func(s span) float64 { return s.low })).or(of(func(s span) float64 { return s.high }))
	}})
}
