package tests

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/language"
)

// lazy is a value, and its reference.
type lazy struct {
	expr.Value
	want reference.Term
}

func (r *rig) lazy(w twin) lazy { return lazy{expr.On(r.s).Of(w.Tensor), reference.TermOf(w.host)} }

// step applies an expression of a, b, c and so on.
func step(text string, operands ...lazy) lazy {
	values, terms := map[string]expr.Value{}, map[string]reference.Term{}
	for i, operand := range operands {
		name := string(rune('a' + i))
		values[name], terms[name] = operand.Value, operand.want
	}
	return lazy{must(language.Device.Evaluate(text, values)), must(language.Host.Evaluate(text, terms))}
}

func (l lazy) reduced(by string, axes ...int) lazy {
	return lazy{must(language.Device.Reduction(by))(l.Value, axes...), must(language.Host.Reduction(by))(l.want, axes...)}
}

// change is a view, of a value and of a layout.
type change struct {
	value  func(expr.Value) expr.Value
	layout func(tensor.Layout) (tensor.Layout, error)
}

var unsqueezed = change{
	func(v expr.Value) expr.Value { return v.Unsqueeze(-1) },
	func(l tensor.Layout) (tensor.Layout, error) { return l.Reshape(append(l.Shape(), 1)...) },
}

func (l lazy) viewed(c change) lazy { return lazy{c.value(l.Value), l.want.View(c.layout)} }

// evaluates checks a value, and returns the tensor that holds it.
func (r *rig) evaluates(l lazy, message ...any) *engine.Tensor {
	r.t.Helper()
	got, err := expr.On(r.s).Eval(l.Value)
	require.NoError(r.t, err, message...)
	r.ran = r.plan
	assert.NoError(r.t, must(l.want.Result()).Check(must(engine.ReadArray(r.s, got))), message...)
	return got
}

// stores checks a value in a poisoned output of the given form.
func (r *rig) stores(l lazy, f form) {
	r.t.Helper()
	want := must(l.want.Result())
	out := r.poisoned(want.Array().DType(), f, want.Shape())
	require.NoError(r.t, expr.On(r.s).Store(out.Tensor, l.Value))
	r.expect(out, want)
}
