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
		result.spans = append(result.spans, r.combine(line))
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
func (t Term) Sum(axes ...int) Term {
	if t.dtype.IsFloat() {
		return t.reduce(axes, reducer{combine: sumOfReals, dtype: t.dtype})
	}
	return t.reduce(axes, reducer{dtype: tensor.I32, combine: func(line []span) span {
		sum := sumOfIntegers(line)
		moved := wrap(tensor.I32, sum.exact) - sum.exact
		return span{exact: sum.exact + moved, low: sum.low + moved, high: sum.high + moved}
	}})
}

func sumOfIntegers(line []span) (sum span) {
	for _, s := range line {
		sum.exact, sum.low, sum.high = sum.exact+s.exact, sum.low+s.low, sum.high+s.high
	}
	return sum
}

func sumOfReals(line []span) span {
	var terms total
	var doubt float64
	isWild := false
	for _, s := range line {
		if terms.add(s.exact, 1); s.isFinite() {
			doubt += max(s.high-s.exact, s.exact-s.low)
		}
		isWild = isWild || !s.isFinite() && !s.isCertain()
	}
	if isWild || terms.size > math.MaxFloat32 && !math.IsInf(terms.size, 0) {
		return unbounded(terms.sum)
	}
	terms.size += doubt
	sum, bound := terms.value(summing{})
	return around(sum, bound+doubt)
}

// Mean returns the mean along the axes.
func (t Term) Mean(axes ...int) Term {
	return t.reduce(axes, reducer{dtype: t.realType(), combine: func(line []span) span {
		sum, n := sumOfIntegers(line), float64(len(line))
		if t.dtype.IsFloat() {
			sum = sumOfReals(line)
		}
		mean, bound := span{sum.exact / n, sum.low / n, sum.high / n, sum.orNaN || n == 0}, 4*ulp*sum.size()/n+tiny
		if !mean.isFinite() {
			return mean
		}
		return mean.or(around(mean.low, bound)).or(around(mean.high, bound))
	}})
}

// Prod returns the product along the axes. Nothing is promised of floats of which some have a product beyond f32's normal range.
func (t Term) Prod(axes ...int) Term {
	if t.dtype.IsFloat() {
		return t.reduce(axes, reducer{combine: productOfReals, dtype: t.dtype})
	}
	return t.reduce(axes, reducer{dtype: tensor.I32, combine: func(line []span) span {
		product := int32(1)
		for _, s := range line {
			product *= int32(s.exact)
		}
		if slices.ContainsFunc(line, inDoubt) {
			return span{exact: float64(product), low: math.MinInt32, high: math.MaxInt32}
		}
		return point(float64(product))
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
	if slices.ContainsFunc(line, isInfinite) || squares+doubts > math.MaxFloat32/8 {
		return unbounded(squares / n)
	}
	widest := math.Pow(math.Sqrt(squares/n)+math.Sqrt(doubts/n), 2)
	return around(squares/n, widest*(1+ulp*(16+n/8))-squares/n+2*tiny)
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
