package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

var (
	anyStep = slices.Concat(exactUnaries, realUnaries, exactBinaries, []string{
		"a+b", "a*b", "a-b", "a*b + c", "where(a > 0, b, c)", "clamp(a, -1, 2.5)", "a*3", "a/7.0", "f32(a)", "f16(a)", "bf16(a)", "i8(a*50)", "i32(a)",
	})
	reductions = []string{"sum", "mean", "prod", "max", "min", "argmax", "argmin", "var", "logsumexp"}
)

// drawAxes returns some of a rank's axes, in any order and counted from either end.
func drawAxes(t *rapid.T, rank int) []int {
	axes := rapid.Permutation([]int{0, 1, 2, 3, 4, 5}[:rank]).Draw(t, "axes")[:rapid.IntRange(0, rank).Draw(t, "how many")]
	if len(axes) > 0 && rapid.Bool().Draw(t, "from the end") {
		axes[0] -= rank
	}
	return axes
}

// drawChange returns a view that keeps a shape, so that its result still broadcasts with the other values.
func drawChange(t *rapid.T, shape tensor.Shape) change {
	backwards := make([]tensor.Range, len(shape))
	for axis := range backwards {
		backwards[axis] = tensor.All().Step(rapid.SampledFrom([]int{1, -1}).Draw(t, "step"))
	}
	if rapid.Bool().Draw(t, "reshaped") {
		return change{
			func(v expr.Value) expr.Value { return v.T().Reshape(shape...) },
			func(l tensor.Layout) (tensor.Layout, error) { return l.Transpose(), nil },
		}
	}
	return change{
		func(v expr.Value) expr.Value { return v.Slice(backwards...) },
		func(l tensor.Layout) (tensor.Layout, error) { return l.Slice(backwards...) },
	}
}

// One reference holds whether the steps are fused or each is stored.
func TestExpressionProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		shape, stored := drawShape(t, 0, 6, 600), rapid.IntRange(0, 4).Draw(t, "stored") == 4
		var values []lazy
		for range rapid.IntRange(1, 4).Draw(t, "operands") {
			part := drawBroadcast(t, shape)
			values = append(values, r.lazy(r.random(rapid.SampledFrom(allTypes).Draw(t, "type"), drawForm(t, len(part)), part...)))
		}
		pick := func() lazy { return values[rapid.IntRange(0, len(values)-1).Draw(t, "operand")] }
		next := values[0]
		for range rapid.IntRange(1, 7).Draw(t, "steps") {
			switch shape := next.Shape(); rapid.IntRange(0, 7).Draw(t, "kind") {
			case 6:
				next = next.viewed(drawChange(t, shape))
				next.want = next.want.View(func(l tensor.Layout) (tensor.Layout, error) { return l.Reshape(shape...) })
			case 7:
				next = next.reduced(rapid.SampledFrom(reductions).Draw(t, "by"), drawAxes(t, len(shape))...)
			default:
				next = step(rapid.SampledFrom(anyStep).Draw(t, "step"), next, pick(), pick())
			}
			if stored {
				next.Value = expr.On(r.s).Of(r.evaluates(next))
			}
			values = append(values, next)
		}
		r.stores(next, drawForm(t, len(next.Shape())))
	})
}

// Each kernel finds the elements of each input by itself, and there are more inputs than any plain operation has.
func TestEveryElementwiseKernelTakesAFormula(t *testing.T) {
	t.Parallel()
	turned := form{guard: 64, order: []int{0, 2, 1}}
	for _, k := range elementwise.Kernels() {
		for _, shape := range []tensor.Shape{{3, 40, 64}, {2, 37, 67}} {
			t.Run(k.Info().Name, func(t *testing.T) {
				t.Parallel()
				r, text := forced(t, launch.Force{Kernel: k}), "where(e > 0, a*b + c, d - f)"
				if _, isBox := k.(elementwise.Box); isBox {
					text = "a*b + 2*a"
				}
				r.stores(step(text,
					r.lazy(r.random(tensor.F16, dense, shape...)), r.lazy(r.random(tensor.F32, turned, shape...)),
					r.lazy(r.random(tensor.I8, dense, shape[2])), r.lazy(r.random(tensor.BF16, turned, shape...)),
					r.lazy(r.random(tensor.I16, form{guard: 1, steps: []int{-1, 1}}, shape[1], 1)), r.lazy(r.random(tensor.F32, form{guard: 3}, shape...)),
				), dense)
				r.requireRan(k)
			})
		}
	}
}

func TestCostlyStepsOfABroadcastOperandAreHoisted(t *testing.T) {
	t.Parallel()
	k := smallest[elementwise.Flat](elementwise.Kernels())
	k.Steps = kernel.Preferred{Value: 4, Fixed: true} // the planner takes steps only where they leave the device full
	for _, c := range []struct {
		text   string
		dtype  tensor.DType
		a, b   tensor.Shape
		values int
	}{
		{"a*f16(cos(b)) + f16(sin(b))", tensor.F16, tensor.Shape{70, 9, 66}, tensor.Shape{9, 66}, 2},
		{"a*cos(b) + b", tensor.F32, tensor.Shape{3, 50, 32}, tensor.Shape{3, 1, 32}, 1},
		{"(a*erf(b) + abs(b))*(b + 1) - b*b", tensor.F32, tensor.Shape{5, 2001}, tensor.Shape{5, 1}, 4},
		{"((a*erf(b) + abs(b))*(b + 1) - b*b)*(b - 2)", tensor.F32, tensor.Shape{5, 2001}, tensor.Shape{5, 1}, 0},
		{"sin(a*sin(b)) + cos(a)", tensor.F32, tensor.Shape{40, 131}, tensor.Shape{131}, 1},
		{"a + pow(b, 3)", tensor.I16, tensor.Shape{90, 67}, tensor.Shape{67}, 1},
	} {
		t.Run(c.text, func(t *testing.T) {
			t.Parallel()
			r := forced(t, launch.Force{Kernel: k})
			r.stores(step(c.text, r.lazy(r.random(c.dtype, dense, c.a...)), r.lazy(r.random(c.dtype, form{guard: 1}, c.b...))), form{guard: 64})
			r.requireRan(k)
			require.Contains(t, r.ran.Steps[0].Kernel.String(), fmt.Sprintf(" HELD=%d ", c.values))
		})
	}
}

func TestRunsThatAreTooLongAreCut(t *testing.T) {
	t.Parallel()
	for _, buffers := range []int{target.Buffers, 6} {
		r := newRig(t, retarget(func(t *launch.Target) { t.Buffers = buffers }))
		x := r.lazy(r.wholes(tensor.I32, dense, 50))
		manyInputs := x
		for range 20 {
			manyInputs = step("a-b", r.lazy(r.wholes(tensor.I32, dense, 50)), manyInputs)
		}
		r.evaluates(manyInputs.reduced("max"))
		r.evaluates(step("a"+strings.Repeat("+1+2", 20), x), "literals")
	}
	r := newRig(t)
	x := r.lazy(r.wholes(tensor.I32, dense, 50))
	long, doubled := x, x
	for range 3000 {
		long = step("a+b", long, x)
	}
	for range 80 { // as a tree, it would have 2⁸⁰ leaves
		doubled = step("a*a+b", doubled, x)
	}
	r.evaluates(long)
	r.evaluates(doubled)
}

func TestStoreMayReadItsOwnOutput(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	transposed := change{expr.Value.T, func(l tensor.Layout) (tensor.Layout, error) { return l.Transpose(), nil }}
	for _, next := range []func(lazy) lazy{
		func(x lazy) lazy { return step("a*a + 1", x) },
		func(x lazy) lazy { return step("a - b", x, x.viewed(transposed)) },
		func(x lazy) lazy { return step("a - b", x, x.reduced("max", 0)) },
		func(x lazy) lazy { return x.viewed(transposed) },
	} {
		x := r.wholes(tensor.F32, dense, 70, 70)
		v := next(r.lazy(x))
		require.NoError(t, expr.On(r.s).Store(x.Tensor, v.Value))
		r.expect(x, must(v.want.Result()))
	}
}

func TestResultsAreTensorsOfTheirOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	g, x := expr.On(r.s), r.values(tensor.F32, []float64{1, 2, 3, 4}, 2, 2)
	v := g.Of(x.Tensor).Add(expr.Int(1))
	top, at := v.TopK(1, 0)
	results := must(g.EvalAll(g.Of(x.Tensor), v, v, v.T(), v.Reshape(4), v.Sum(), top, at, expr.Float(7), g.Full(tensor.U8, expr.Int(300), 2), g.Range(3)))
	for i, want := range [][]float64{{1, 2, 3, 4}, {2, 3, 4, 5}, {2, 3, 4, 5}, {2, 4, 3, 5}, {2, 3, 4, 5}, {14}, {4, 5}, {1, 1}, {7}, {255, 255}, {0, 1, 2}} {
		require.Equal(t, want, r.read(results[i]), "result %d", i)
		require.True(t, results[i].Layout().IsDense())
		require.NoError(t, engine.Clear(r.s, results[i]))
	}
	require.Equal(t, []float64{1, 2, 3, 4}, r.read(x.Tensor))
}

// Each of these is a call of package ops, on operands that must first be computed.
func TestLazyOperationsAreTheEagerOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	g, x, gain := expr.On(r.s), r.wholes(tensor.F32, dense, 6, 5), r.wholes(tensor.F32, dense, 6)
	indices := r.values(tensor.I32, []float64{4, 0, 4}, 3)
	v, host := g.Of(x.Tensor).Neg().Neg().T(), x.host.T()
	out, widths := reference.Output{DType: tensor.F32}, []ops.Width{{Before: 1}, {After: 2}}
	_, lowest := v.BottomK(2, 0)
	_, wantLowest, err := reference.TopKAlong(host, 2, 0, true)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		got  expr.Value
		want *reference.Result
	}{
		"Softmax":    {v.Softmax(0), must(reference.Softmax(host, 0, out))},
		"LayerNorm":  {v.LayerNorm(g.Of(gain.Tensor), expr.Float(0), 0.5), must(reference.LayerNorm(host, gain.host, nil, 0.5, out))},
		"RMSNorm":    {v.RMSNorm(g.Of(gain.Tensor), 0.5), must(reference.RMSNorm(host, gain.host, 0.5, out))},
		"CumSum":     {v.CumSum(1), must(reference.CumSum(host, 1, out))},
		"Gather":     {v.Gather(g.Of(indices.Tensor), 0), must(reference.Gather(host, indices.host, 0, reference.Refuse))},
		"ScatterAdd": {v.ScatterAdd(g.Of(indices.Tensor), g.Of(gain.Tensor), 0), must(reference.ScatterAdd(host, indices.host, gain.host, 0, reference.Refuse))},
		"Pad":        {v.Pad(ops.Edge(), widths...), must(reference.Pad(host, [][2]int{{1, 0}, {0, 2}}, reference.Edge, 0))},
		"Concat":     {expr.Concat(1, v, v), must(reference.Concat([]*tensor.Array{host, host}, 1, out))},
		"Einsum":     {expr.Einsum("ij,j,kj->ik", v, g.Of(gain.Tensor), v), must(reference.Contract("ij,j,kj->ik", []*tensor.Array{host, gain.host, host}, out))},
		"BottomK":    {lowest, wantLowest},
	} {
		require.Equal(t, c.want.Shape(), c.got.Shape(), name)
		require.NoError(t, c.want.Check(must(engine.ReadArray(r.s, must(g.Eval(c.got))))), name)
	}
}
