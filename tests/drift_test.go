package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

const sumBound = 16 * 0x1p-23

// onEachPlanner runs a test with the plans of a CPU driver, whose threads have long loops, and with those of a GPU.
func onEachPlanner(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, cpu := range map[string]bool{"cpu": true, "gpu": false} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, retarget(func(t *launch.Target) { t.CPU = cpu }))) })
	}
}

// Equal terms all round the same way, so their plain sum drifts the most.
func TestLongSumsDoNotDrift(t *testing.T) {
	onEachPlanner(t, func(t *testing.T, r *rig) {
		const value = float64(float32(2024.1))
		g := expr.On(r.s)
		for _, c := range []struct {
			shape tensor.Shape
			axes  []int
		}{{tensor.Shape{3, 300_007}, []int{1}}, {tensor.Shape{72_000, 12}, []int{0}}, {tensor.Shape{400, 3, 501}, []int{0, 2}}} {
			x := r.filled(tensor.F32, value, c.shape...)
			sums := r.read(must(ops.Sum(r.s, x, c.axes)))
			want := value * float64(x.Layout().Count()/len(sums))
			for _, sum := range slices.Concat(sums, r.read(must(g.Eval(g.Of(x).Abs().Sum(c.axes...))))) {
				require.InEpsilon(t, want, sum, sumBound, c)
			}
			for _, mean := range r.read(must(ops.Mean(r.s, x, c.axes))) {
				require.InEpsilon(t, value, mean, sumBound, c)
			}
		}
	})
}

func TestRunningSumsDoNotDrift(t *testing.T) {
	onEachPlanner(t, func(_ *testing.T, r *rig) {
		equal := func(int, float64) float64 { return 0.0091 }
		for axis, x := range []twin{r.changed(tensor.F32, dense, equal, 30_000, 9), r.changed(tensor.F32, dense, equal, 2, 200_003)} {
			r.agrees(must(reference.CumSum(x.host, axis, reference.Output{DType: tensor.F32})), must(ops.CumSum(r.s, x.Tensor, axis)))
		}
	})
}

func TestTheReferenceRefusesAPlainSum(t *testing.T) {
	x, sum := slices.Repeat([]float32{2024.1}, 4000), float32(0)
	for _, term := range x {
		sum += term
	}
	terms, one := must(tensor.FromSlice(x, len(x))), func(x float32) *tensor.Array { return must(tensor.FromSlice([]float32{x})) }
	require.ErrorIs(t, must(reference.Sum(terms, nil, 1, reference.Output{DType: tensor.F32})).Check(one(sum)), reference.ErrMismatch)
	require.ErrorIs(t, must(reference.TermOf(terms).Mean().Result()).Check(one(sum/4000)), reference.ErrMismatch)
	huge := reference.TermOf(must(tensor.FromSlice([]float32{1.5e19, -1.5e19, 1.5e19, -1.5e19}, 4)))
	require.ErrorIs(t, must(huge.Variance().Result()).Check(one(float32(math.Inf(1)))), reference.ErrMismatch)
	require.ErrorIs(t, must(huge.Square().Mean().Result()).Check(one(float32(math.Inf(1)))), reference.ErrMismatch)
}

// Lines that overflow lie beside lines so small that scaling them would lose everything.
func TestStatisticsThatFitAreFinite(t *testing.T) {
	onEachPlanner(t, func(t *testing.T, r *rig) {
		const length = 20_001
		constant := func(x float64) []float64 { return slices.Repeat([]float64{x}, length) }
		lines := [][]float64{
			constant(math.MaxFloat32), constant(1e-36), r.noisy(length, -2e38, 1e37), r.noisy(length, 0, 1e19),
			r.noisy(length, 0, 1e-17), with(constant(0), 1, 1e21), with(constant(3e38), 7, math.Inf(-1)), r.noisy(length, 5, 1),
		}
		values := must(tensor.FromFloat64s(tensor.F32, slices.Concat(lines...), len(lines), length))
		for _, f := range []form{dense, {order: []int{1, 0}}} {
			x := r.holding(values, f)
			r.reduces(statistic{"Mean", ops.Mean, reference.Term.Mean}, x, dense, 1)
			r.reduces(statistic{"Variance", ops.Variance, reference.Term.Variance}, x, dense, 1)
			means, variances := r.read(must(ops.Mean(r.s, x.Tensor, []int{1}))), r.read(must(ops.Variance(r.s, x.Tensor, []int{1})))
			require.InEpsilonSlice(t, []float64{math.MaxFloat32, 1e-36}, means[:2], sumBound)
			require.Equal(t, math.Inf(-1), means[6])
			require.InEpsilon(t, 1e42/length, variances[5], 1e-3)
		}
	})
}

// A tile of 64 results, of which only some overflow, whether or not threads share their terms.
func TestMeansThatOverflowInALargeTile(t *testing.T) {
	t.Parallel()
	const terms, large, small = 24, 0x1p127, 0x1p-120
	factors := with(with(slices.Repeat([]float64{small}, 8), 1, large), 6, large)
	for _, lanes := range []int{1, 4} {
		tiles := reduction.Tiles{Name: "tiled", Threads: kernel.Preferred{Value: 64, Fixed: true}, Lanes: lanes, Rows: 8}
		r := forced(t, launch.Force{Kernel: tiles})
		g := expr.On(r.s)
		a := r.values(tensor.BF16, slices.Repeat(factors, terms), terms, 8, 1)
		b := r.values(tensor.BF16, slices.Repeat([]float64{1}, terms*16), terms, 1, 16)
		means := must(g.Eval(g.Of(a.Tensor).Mul(g.Of(b.Tensor)).Abs().Mean(0)))
		require.Equal(t, tiles.Name, r.plan.Choice)
		for i, mean := range r.read(means) {
			require.Equal(t, factors[i/16], mean, i)
		}
	}
}

func TestAnInfiniteTermGivesAnInfiniteSum(t *testing.T) {
	onEachPlanner(t, func(t *testing.T, r *rig) {
		x := r.values(tensor.F32, with(r.noisy(5003, 0, 1), 40, math.Inf(1)), 5003).Tensor
		g := expr.On(r.s)
		for _, sums := range []*engine.Tensor{must(ops.Sum(r.s, x, nil)), must(g.Eval(g.Of(x).Abs().Sum())), must(ops.CumSum(r.s, x, 0))} {
			got := r.read(sums)
			require.Equal(t, math.Inf(1), got[len(got)-1])
		}
	})
}
