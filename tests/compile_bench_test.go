package tests

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/language"
)

// compileCase is an expression of three matrices, or without a text, the product of two.
type compileCase struct {
	name, text, reduction string
	axis                  int  // of the reduction
	width                 int  // 0 means long rows
	broadcasts            bool // the third is one row
}

const everyAxis = -1

// BenchmarkCompile times the first use of an expression in turn with that of a plain Mul of the same
// type, and reports their medians. "make bench-go" turns the drivers' own caches off.
func BenchmarkCompile(b *testing.B) {
	for _, c := range []compileCase{
		{name: "swiglu", text: "silu(a)*b + a"},
		{name: "gaussian", text: "exp(-(a-b)*(a-b))"},
		{name: "rope", text: "a*cos(c) + b*sin(c)"},
		{name: "hoisted-rope", text: "a*cos(c) + b*sin(c)", broadcasts: true},
		{name: "power", text: "pow(abs(a), b) + log(c)"},
		{name: "24-steps", text: strings.Repeat("(", 12) + "a" + strings.Repeat("*b + c)", 12)},
		{name: "l1-distance", text: "abs(a-b)", reduction: "sum", axis: 1},
		{name: "variance", text: "a*b", reduction: "var", axis: 1},
		{name: "sum-of-sines", text: "sin(a*b) + cos(c)", reduction: "sum", axis: 1},
		{name: "logsumexp", text: "a*b + c", reduction: "logsumexp", axis: 1, width: 5001},
		{name: "column-argmax", text: "a*b + c", reduction: "argmax", axis: 0, width: 771},
		{name: "column-sum", text: "abs(a-b)", reduction: "sum", axis: 0},
		{name: "column-variance", text: "a*b", reduction: "var", axis: 0},
		{name: "short-argmin", text: "square(a-b)", reduction: "argmin", axis: 1, width: 37},
		{name: "short-logsumexp", text: "a*b + c", reduction: "logsumexp", axis: 1, width: 100},
		{name: "whole-mean", text: "square(a-b)", reduction: "mean", axis: everyAxis},
		{name: "odd-mean", text: "square(a-b)", reduction: "mean", axis: everyAxis, width: 5001},
	} {
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F16} {
			b.Run(c.name+"/"+dtype.String(), func(b *testing.B) {
				var own, plain []time.Duration
				for b.Loop() {
					own, plain = append(own, c.firstUse(b, dtype)), append(plain, compileCase{}.firstUse(b, dtype))
				}
				b.ReportMetric(medianOf(own), "ns/op")
				b.ReportMetric(medianOf(plain), "ns/Mul")
				b.ReportMetric(medianOf(own)/medianOf(plain), "Muls/op")
			})
		}
	}
}

func medianOf(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2])
}

// firstUse returns the time to plan and compile on a new engine.
func (c compileCase) firstUse(b *testing.B, dtype tensor.DType) time.Duration {
	const elements, longRow = 1 << 23, 4096
	e := must(engine.Open(engine.Device(os.Getenv("VKT_DEVICE"))))
	defer func() { require.NoError(b, e.Close()) }()
	width := cmp.Or(c.width, longRow)
	var x [3]*engine.Tensor
	for i := range x {
		x[i] = must(engine.Zeros(e, dtype, elements/width, width))
	}
	if c.broadcasts {
		x[2] = must(x[2].Slice(tensor.Index(0)))
	}
	require.NoError(b, e.Warm(background, func(s *engine.Stream) error { return engine.Clear(s, x[0]) })) // which starts the compiler
	start := time.Now()
	require.NoError(b, e.Warm(background, func(s *engine.Stream) error { return c.queue(s, x) }))
	return time.Since(start)
}

func (c compileCase) queue(s *engine.Stream, x [3]*engine.Tensor) error {
	g := expr.On(s)
	if c.text == "" {
		return errorOf(ops.Mul(s, x[0], x[1]))
	}
	v := must(language.Device.Evaluate(c.text, map[string]expr.Value{"a": g.Of(x[0]), "b": g.Of(x[1]), "c": g.Of(x[2])}))
	if c.reduction != "" {
		axes := []int{c.axis}
		if c.axis == everyAxis {
			axes = []int{0, 1}
		}
		v = must(language.Device.Reduction(c.reduction))(v, axes...)
	}
	return errorOf(g.Eval(v))
}
