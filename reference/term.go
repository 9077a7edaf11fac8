package reference

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// Term is the right value of an expression, with the range that each element may take on a correct device, whether
// its steps are fused or not. Its methods are those of expr.Value. It carries its first error, which [Term.Result] returns.
type Term struct {
	shape    tensor.Shape
	dtype    tensor.DType
	spans    []span
	isScalar bool // it comes from scalars alone
	computed bool // it may or may not have been rounded to its type, and a zero has either sign
	err      error
}

// TermOf returns an array's values.
func TermOf(a *tensor.Array) Term {
	g, err := gridOf(Of(a))
	if err != nil {
		return Term{err: err}
	}
	t := Term{shape: g.shape, dtype: a.DType(), spans: make([]span, len(g.values))}
	for i, x := range g.values {
		t.spans[i] = point(x)
	}
	return t
}

// Float returns a real scalar, rounded to f32.
func Float(x float64) Term {
	return Term{dtype: tensor.F32, spans: []span{point(float64(float32(x)))}, isScalar: true}
}

// Int returns an integer scalar.
func Int(x int) Term {
	return Term{dtype: tensor.I32, spans: []span{point(float64(x))}, isScalar: true}
}

// Term returns the result as an operand of further steps.
func (r *Result) Term() Term {
	t := Term{shape: r.shape, dtype: r.out.DType, spans: make([]span, len(r.exact)), computed: true}
	for i, x := range r.Float64s() {
		t.spans[i] = span{x, r.low[i] + (x - r.exact[i]), r.high[i] + (x - r.exact[i]), r.orNaN != nil && r.orNaN[i]}
		if r.low[i] == r.high[i] || math.IsNaN(x) {
			t.spans[i] = point(x)
		}
	}
	return t
}

func (t Term) check() error {
	if t.err == nil && t.dtype == 0 {
		return errNil
	}
	return t.err
}

// Result returns the term in its own type, or its error.
func (t Term) Result() (*Result, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	r, err := newResult(t.shape, Output{DType: t.dtype})
	if err != nil {
		return nil, err
	}
	r.orNaN = make([]bool, len(t.spans))
	for i, s := range t.spans {
		r.exact[i], r.low[i], r.high[i], r.orNaN[i] = s.exact, s.low, s.high, s.orNaN
	}
	return r, nil
}

// View returns the term with its elements arranged as change arranges a dense layout of its shape.
func (t Term) View(change func(tensor.Layout) (tensor.Layout, error)) Term {
	l, err := tensor.Dense(t.shape...)
	if err == nil {
		l, err = change(l)
	}
	if err = cmp.Or(t.check(), err); err != nil {
		return Term{err: err}
	}
	viewed := Term{shape: l.Shape(), dtype: t.dtype, computed: t.computed}
	for _, at := range coordinates(viewed.shape) {
		i := position(l, at)
		if i < 0 || i >= len(t.spans) {
			return Term{err: fmt.Errorf("%w: the view %v leaves shape %v", tensor.ErrShape, l, t.shape)}
		}
		viewed.spans = append(viewed.spans, t.spans[i])
	}
	return viewed
}

// Cast returns the term in another type.
func (t Term) Cast(dtype tensor.DType) Term {
	if !dtype.Valid() {
		return Term{err: fmt.Errorf("%w %v", tensor.ErrType, dtype)}
	}
	cast := Term{shape: t.shape, dtype: dtype, spans: t.operand(dtype.IsFloat()), computed: t.computed, err: t.check()}
	for i, s := range cast.spans {
		cast.spans[i] = s.rounded(dtype)
	}
	return cast
}

// operand returns the values that a step may see, as real numbers or in the term's own kind.
func (t Term) operand(asReal bool) []span {
	spans := make([]span, len(t.spans))
	for i, s := range t.spans {
		switch {
		case t.dtype.IsFloat():
			if t.computed && t.dtype != tensor.F32 {
				s = s.or(s.rounded(t.dtype))
			}
			isZero := s.low == 0 && s.high == 0
			if mayFlush := s.low < tiny && s.high > -tiny; mayFlush && (t.computed || !isZero) {
				s = s.or(span{low: minusZero})
			}
		case asReal && s.size() > 1<<24:
			s = s.or(around(s.low, ulp*s.size())).or(around(s.high, ulp*s.size()))
		}
		spans[i] = s
	}
	return spans
}
