package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/language"
)

// BenchmarkCompile times the first use of an expression, beside that of a plain Mul of the same operands.
// Each has a new engine. "make bench-go" turns the drivers' own caches off.
func BenchmarkCompile(b *testing.B) {
	for _, c := range []struct{ name, text, reduction string }{
		{name: "mul"},
		{name: "swiglu", text: "silu(a)*b + a"},
		{name: "gaussian", text: "exp(-(a-b)*(a-b))"},
		{name: "rope", text: "a*cos(c) + b*sin(c)"},
		{name: "power", text: "pow(abs(a), b) + log(c)"},
		{name: "24-steps", text: strings.Repeat("(", 12) + "a" + strings.Repeat("*b + c)", 12)},
		{name: "l1-distance", text: "abs(a-b)", reduction: "sum"},
		{name: "variance", text: "a*b", reduction: "var"},
		{name: "sum-of-sines", text: "sin(a*b) + cos(c)", reduction: "sum"},
	} {
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F16} {
			b.Run(c.name+"/"+dtype.String(), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					e := must(engine.Open(engine.Device(os.Getenv("VKT_DEVICE"))))
					x := must(engine.Zeros(e, dtype, 3, 2048, 4096))
					require.NoError(b, e.Warm(background, func(s *engine.Stream) error { return engine.Clear(s, x) })) // which starts the compiler
					b.StartTimer()
					require.NoError(b, e.Warm(background, func(s *engine.Stream) error { return queueText(s, x, c.text, c.reduction) }))
					b.StopTimer()
					require.NoError(b, e.Close())
					b.StartTimer()
				}
			})
		}
	}
}

// queueText queues an expression of x's three slices, or without one, the product of two.
func queueText(s *engine.Stream, x *engine.Tensor, text, reduction string) error {
	g, slice := expr.On(s), func(i int) *engine.Tensor { return must(x.Slice(tensor.Index(i))) }
	if text == "" {
		return errorOf(ops.Mul(s, slice(0), slice(1)))
	}
	v := must(language.Device.Evaluate(text, map[string]expr.Value{"a": g.Of(slice(0)), "b": g.Of(slice(1)), "c": g.Of(slice(2))}))
	if reduction != "" {
		v = must(language.Device.Reduction(reduction))(v, -1)
	}
	return errorOf(g.Eval(v))
}
