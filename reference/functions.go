package reference

import (
	"cmp"
	"math"
)

// relative is the bound of so many units in the last place.
func relative(units float64) func(r, x, y float64) float64 {
	return func(r, _, _ float64) float64 {
		if r == 0 {
			return 0
		}
		return units*ulp*math.Abs(r) + tiny
	}
}

func unary(real func(float64) float64, bound func(r, x, y float64) float64) function {
	return function{real: func(x, _, _ float64) float64 { return real(x) }, bound: bound}
}

// exactUnary is a function with no error, on reals and on integers.
func exactUnary(real func(float64) float64) function {
	f := unary(real, nil)
	f.whole = func(x, _, _ int64) int64 { return int64(real(float64(x))) }
	return f
}

func sumBound(sign float64) func(r, x, y float64) float64 {
	return func(r, x, y float64) float64 {
		_, size := realSum(x, sign*y)
		if size == 0 && !isSubnormal(r) {
			return 0
		}
		return ulp*size + tiny
	}
}

func isSubnormal(x float64) bool { return x != 0 && math.Abs(x) < tiny }

// Add returns t + u.
func (t Term) Add(u Term) Term {
	return function{real: func(x, y, _ float64) float64 { return x + y }, bound: sumBound(1), whole: func(x, y, _ int64) int64 { return x + y }}.of(t, u)
}

// Sub returns t - u.
func (t Term) Sub(u Term) Term {
	return function{real: func(x, y, _ float64) float64 { return x - y }, bound: sumBound(-1), whole: func(x, y, _ int64) int64 { return x - y }}.of(t, u)
}

// Mul returns t × u.
func (t Term) Mul(u Term) Term {
	bound := func(r, x, y float64) float64 {
		if isF32(x, y, r) {
			return 0
		}
		return relative(1.5)(r, x, y)
	}
	return function{real: func(x, y, _ float64) float64 { return x * y }, bound: bound, whole: func(x, y, _ int64) int64 { return x * y }}.of(t, u)
}

// Div returns t / u. Integers truncate, and x / 0 is 0.
func (t Term) Div(u Term) Term {
	whole := func(x, y, _ int64) int64 {
		if y == 0 {
			return 0
		}
		return x / y
	}
	return function{real: func(x, y, _ float64) float64 { return x / y }, bound: relative(2.5), whole: whole}.of(t, u)
}

// Pow returns t to the power of u.
func (t Term) Pow(u Term) Term {
	return function{
		real: func(x, y, _ float64) float64 { return math.Pow(x, y) }, bound: relative(3), whole: wholePower,
		isErratic: func(x, y span) bool { return math.Signbit(x.low) && !y.isCertain() },
		turns:     func(span, span) []float64 { return []float64{-1, 1} },
	}.of(t, u)
}

// wholePower is modulo 2⁶⁴. A negative power truncates.
func wholePower(x, y, _ int64) int64 {
	switch {
	case y == 0:
		return 1
	case y < 0 && x != 1 && x != -1:
		return 0
	case y%2 == 0:
		return wholePower(x*x, y/2, 0)
	}
	return x * wholePower(x*x, y/2, 0)
}

// choiceBound is 0, but for operands that a device may take to be equal zeros.
func choiceBound(_, x, y float64) float64 {
	if math.Abs(x) < tiny && math.Abs(y) < tiny {
		return math.Abs(x - y)
	}
	return 0
}

// Minimum returns the smaller of t and u, or NaN if either is.
func (t Term) Minimum(u Term) Term {
	return function{real: func(x, y, _ float64) float64 { return min(x, y) }, bound: choiceBound, whole: func(x, y, _ int64) int64 { return min(x, y) }, clamps: true}.of(t, u)
}

// Maximum returns the larger of t and u, or NaN if either is.
func (t Term) Maximum(u Term) Term {
	return function{real: func(x, y, _ float64) float64 { return max(x, y) }, bound: choiceBound, whole: func(x, y, _ int64) int64 { return max(x, y) }, clamps: true}.of(t, u)
}

// Clamp returns min(max(t, low), high).
func (t Term) Clamp(low, high Term) Term { return t.Maximum(low).Minimum(high) }

// Square returns t × t.
func (t Term) Square() Term { return t.Mul(t) }

// Neg returns -t.
func (t Term) Neg() Term { return exactUnary(func(x float64) float64 { return -x }).of(t) }

// Abs returns |t|.
func (t Term) Abs() Term { return exactUnary(math.Abs).of(t) }

// Sign returns -1, 0, 1 or NaN.
func (t Term) Sign() Term {
	return exactUnary(func(x float64) float64 {
		if math.IsNaN(x) {
			return x
		}
		return float64(cmp.Compare(x, 0))
	}).of(t)
}

// Floor rounds down.
func (t Term) Floor() Term { return exactUnary(math.Floor).of(t) }

// Ceil rounds up.
func (t Term) Ceil() Term { return exactUnary(math.Ceil).of(t) }

// Round rounds half to even.
func (t Term) Round() Term { return exactUnary(math.RoundToEven).of(t) }

// ReLU returns max(t, 0).
func (t Term) ReLU() Term { return exactUnary(func(x float64) float64 { return max(x, 0) }).of(t) }

// Sqrt returns √t.
func (t Term) Sqrt() Term { return unary(math.Sqrt, relative(4.5)).of(t) }

// Rsqrt returns 1/√t.
func (t Term) Rsqrt() Term {
	return unary(func(x float64) float64 { return 1 / math.Sqrt(x) }, relative(2)).of(t)
}

// Exp returns e to the power of t.
func (t Term) Exp() Term {
	return unary(math.Exp, func(r, x, y float64) float64 { return relative(3+2*min(math.Abs(x), 128))(r, x, y) }).of(t)
}

// Log returns the natural logarithm.
func (t Term) Log() Term { return unary(math.Log, relative(2)).of(t) }

// Sin returns the sine.
func (t Term) Sin() Term { return wave(math.Sin).of(t) }

// Cos returns the cosine.
func (t Term) Cos() Term { return wave(math.Cos).of(t) }

func wave(real func(float64) float64) function {
	f := unary(real, relative(3))
	f.isErratic = func(x, _ span) bool { return !x.isCertain() && x.size() > 1<<30 }
	f.turns = func(x, _ span) (quarters []float64) {
		for i := range 4 {
			quarters = append(quarters, (math.Ceil(x.low/(math.Pi/2))+float64(i))*math.Pi/2)
		}
		return quarters
	}
	return f
}

// Erf returns the error function.
func (t Term) Erf() Term { return unary(math.Erf, relative(4)).of(t) }

// smooth is an activation, whose only turning point is given.
func smooth(a Activation, turn float64) function {
	f := unary(a.smooth, func(_, x, _ float64) float64 {
		_, bound := a.apply(x, 0)
		return bound
	})
	f.turns = func(span, span) []float64 { return []float64{turn} }
	return f
}

// Tanh returns the hyperbolic tangent.
func (t Term) Tanh() Term { return smooth(Tanh(), 0).of(t) }

// Sigmoid returns 1 / (1 + exp(-t)).
func (t Term) Sigmoid() Term { return smooth(Sigmoid(), 0).of(t) }

// SiLU returns t · sigmoid(t).
func (t Term) SiLU() Term { return smooth(SiLU(), -1.2784645).of(t) }

// GELU returns t · (1 + erf(t/√2)) / 2.
func (t Term) GELU() Term { return smooth(GELU(), -0.7517915).of(t) }
