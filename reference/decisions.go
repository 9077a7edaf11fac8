package reference

func comparison(holds func(x, y float64) bool) function {
	return function{
		real:    func(x, y, _ float64) float64 { return bit(holds(x, y)) },
		whole:   func(x, y, _ int64) int64 { return int64(bit(holds(float64(x), float64(y)))) },
		turns:   func(_, y span) []float64 { return []float64{y.low, y.high} },
		decides: true,
	}
}

// Less returns t < u, as 0 or 1 in u8.
func (t Term) Less(u Term) Term { return comparison(func(x, y float64) bool { return x < y }).of(t, u) }

// LessEqual returns t ≤ u.
func (t Term) LessEqual(u Term) Term {
	return comparison(func(x, y float64) bool { return x <= y }).of(t, u)
}

// Greater returns t > u.
func (t Term) Greater(u Term) Term { return u.Less(t) }

// GreaterEqual returns t ≥ u.
func (t Term) GreaterEqual(u Term) Term { return u.LessEqual(t) }

// Equal returns t = u.
func (t Term) Equal(u Term) Term {
	return comparison(func(x, y float64) bool { return x == y }).of(t, u)
}

// NotEqual returns t ≠ u.
func (t Term) NotEqual(u Term) Term { return t.Equal(u).Not() }

// And returns 1 where neither t nor u is 0.
func (t Term) And(u Term) Term {
	return function{whole: func(x, y, _ int64) int64 { return x & y }, decides: true, conditions: 2}.of(t, u)
}

// Or returns 1 where either t or u is not 0.
func (t Term) Or(u Term) Term {
	return function{whole: func(x, y, _ int64) int64 { return x | y }, decides: true, conditions: 2}.of(t, u)
}

// Not returns 1 where t is 0.
func (t Term) Not() Term {
	return function{whole: func(x, _, _ int64) int64 { return 1 - x }, decides: true, conditions: 1}.of(t)
}

// Where returns then where the condition is not 0, and elsewhere otherwise.
func Where(condition, then, otherwise Term) Term {
	return function{real: choose[float64], whole: choose[int64], conditions: 1, clamps: true}.of(condition, then, otherwise)
}

func choose[T int64 | float64](condition, then, otherwise T) T {
	if condition != 0 {
		return then
	}
	return otherwise
}
