package tests

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// statistic is a reduction of package ops, and its reference.
type statistic struct {
	name   string
	device func(*engine.Stream, *engine.Tensor, []int, ...ops.Option) (*engine.Tensor, error)
	host   func(reference.Term, ...int) reference.Term
}

func (s statistic) GoString() string { return s.name }

var statistics = []statistic{
	{"Mean", ops.Mean, reference.Term.Mean},
	{"Prod", ops.Prod, reference.Term.Prod},
	{"ReduceMax", ops.ReduceMax, reference.Term.Max},
	{"ReduceMin", ops.ReduceMin, reference.Term.Min},
	{"ArgMax", ops.ArgMax, reference.Term.ArgMax},
	{"ArgMin", ops.ArgMin, reference.Term.ArgMin},
	{"Variance", ops.Variance, reference.Term.Variance},
	{"LogSumExp", ops.LogSumExp, reference.Term.LogSumExp},
}

// reduces checks a statistic along some axes, or along all if there are none.
func (r *rig) reduces(s statistic, x twin, out form, axes ...int) {
	r.t.Helper()
	options := []ops.Option{ops.KeepAxes()}
	if len(axes) == 0 {
		axes, options, out = nil, nil, dense
	}
	want, fault := s.host(reference.TermOf(x.host), axes...).Result()
	r.checkOrFault(want, fault, func(int) form { return out }, func(into ops.Option) (*engine.Tensor, error) {
		return s.device(r.s, x.Tensor, axes, append(options, into)...)
	})
}

func TestStatisticsProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x := drawOperand(t, r, allTypes, drawShape(t, 0, 6, 4000))
		r.reduces(rapid.SampledFrom(statistics).Draw(t, "by"), x, drawForm(t, len(x.Shape())), drawAxes(t, len(x.Shape()))...)
	})
}

// A CPU driver's planner gives each result to one thread, so here the tiles are those of a GPU.
func TestEveryTilingOfAFormula(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		tiles reduction.Tiles
		parts int
		by    string
		axes  []int
	}{
		{reduction.Tiles{Lanes: 64, Unroll: 2}, 1, "argmin", []int{2}},
		{reduction.Tiles{Lanes: 4, Rows: 4}, 1, "sum", []int{2}},
		{reduction.Tiles{Lanes: 8, Rows: 2}, 3, "logsumexp", []int{2}},
		{reduction.Tiles{Lanes: 8, Unroll: 2}, 1, "var", []int{0}},
		{reduction.Tiles{Lanes: 2, Rows: 2}, 2, "argmax", []int{1}},
		{reduction.Tiles{Lanes: 8, Unroll: 2}, 2, "mean", []int{2}},
		{reduction.Tiles{Lanes: 32}, 2, "max", []int{0, 2}},
		{reduction.Tiles{Lanes: 64}, 3, "argmax", []int{0, 1, 2}},
	} {
		t.Run(fmt.Sprint(i, c.by), func(t *testing.T) {
			t.Parallel()
			c.tiles.Name, c.tiles.Threads = "tiled", kernel.Preferred{Value: 64, Fixed: true}
			r := forced(t, launch.Force{Kernel: c.tiles, Parts: c.parts})
			a, b := r.lazy(r.wholes(tensor.F32, form{guard: 1}, 21, 1, 603)), r.lazy(r.wholes(tensor.F16, dense, 1, 10, 603))
			r.stores(step("abs(a-b)", a, b).reduced(c.by, c.axes...), dense)
			r.requireRan(c.tiles)
			require.True(t, c.parts == 1 || len(r.ran.Scratch) > 0, "the parts have states")
		})
	}
}

func TestStatisticsOfSpecialValues(t *testing.T) {
	t.Parallel()
	const width = 5003
	nan, inf := math.NaN(), math.Inf(1)
	for _, limit := range []string{"none", "loop"} { // the second joins parts
		r := newRig(t, lowered(limit))
		rows := [][]float64{
			with(with(r.noisy(width, 0, 1), 4000, nan), 4700, nan),
			with(with(r.noisy(width, 0, 1), 77, inf), -1, inf),
			with(r.noisy(width, 0, 1), 0, -inf),
			slices.Repeat([]float64{-inf}, width),
			slices.Repeat([]float64{3}, width),
			r.noisy(width, 1e6, 1),    // a naive variance loses every digit
			r.noisy(width, -1e4, 500), // a naive logsumexp underflows
			r.noisy(width, 0, 1e18),
		}
		x := r.values(tensor.F32, slices.Concat(rows...), len(rows), width)
		for _, s := range statistics {
			r.reduces(s, x, dense, 1)
		}
		require.Equal(t, []float64{4000, 77}, r.read(must(ops.ArgMax(r.s, x.Tensor, []int{1})))[:2], limit)
		require.Equal(t, "[0 0]", fmt.Sprint(r.read(must(ops.ArgMin(r.s, x.Tensor, []int{1})))[3:5]), limit)
		require.Zero(t, r.read(must(ops.Variance(r.s, x.Tensor, []int{1})))[4], limit)
	}
}

func TestStatisticsOfNoElements(t *testing.T) {
	r := newRig(t)
	none := r.random(tensor.F16, dense, 1, 0).Tensor
	for i, want := range []string{"[NaN]", "[1]", "", "", "", "", "[NaN]", "[-Inf]"} {
		got, err := statistics[i].device(r.s, none, []int{1})
		if want == "" {
			require.ErrorContains(t, err, "it has no value over an empty axis, of shape [1 0]")
			continue
		}
		require.Equal(t, want, fmt.Sprint(r.read(got)), statistics[i].name)
	}
}

func TestIntegerStatisticsAreExact(t *testing.T) {
	r := newRig(t)
	x := r.values(tensor.I32, []float64{math.MaxInt32 - 1, math.MaxInt32, math.MinInt32 + 1, math.MinInt32, 5}, 5).Tensor
	for i, want := range []float64{0, 0, math.MaxInt32, math.MinInt32, 1, 3} {
		if s := statistics[i]; s.name != "Mean" && s.name != "Prod" {
			require.Equal(t, []float64{want}, r.read(must(s.device(r.s, x, nil))), s.name)
		}
	}
	require.InEpsilon(t, 3.0/5, r.read(must(ops.Mean(r.s, x, nil)))[0], 0x1p-22)
}

func TestCumSumProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x := drawOperand(t, r, allTypes, drawShape(t, 1, 6, 4000))
		axis := rapid.IntRange(-len(x.Shape()), len(x.Shape())-1).Draw(t, "axis")
		dtype := rapid.SampledFrom([]tensor.DType{sumType(x.DType()), tensor.F32}).Draw(t, "out")
		want, fault := reference.CumSum(x.host, axis, reference.Output{DType: dtype})
		r.checkOrFault(want, fault, formDrawer(t), func(into ops.Option) (*engine.Tensor, error) {
			return ops.CumSum(r.s, x.Tensor, axis, into)
		})
	})
}

func TestLongCumSumsInPlace(t *testing.T) {
	t.Parallel()
	for _, cpu := range []bool{true, false} {
		r := newRig(t, retarget(func(t *launch.Target) { t.CPU = cpu }))
		for axis, x := range []twin{r.wholes(tensor.F32, dense, 70_001, 3), r.changed(tensor.I32, form{guard: 1}, times(1e6), 2, 300_007)} {
			want := must(reference.CumSum(x.host, axis, reference.Output{DType: x.DType()}))
			must(ops.CumSum(r.s, x.Tensor, axis, ops.Into(x.Tensor)))
			r.expect(x, want)
			require.Equal(t, want.Float64s(), r.read(x.Tensor), "sums of whole numbers are exact")
		}
	}
}
