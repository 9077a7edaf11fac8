package tests

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func drawOperand(t *rapid.T, r *rig, types []tensor.DType, shape tensor.Shape) twin {
	return r.random(rapid.SampledFrom(types).Draw(t, "type"), drawForm(t, len(shape)), shape...)
}

func TestSumProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x, axes := drawOperand(t, r, allTypes, drawShape(t, 0, 6, 4000)), []int{}
		for axis := range x.Shape() {
			if rapid.Bool().Draw(t, "summed") {
				axes = append(axes, axis-len(x.Shape()))
			}
		}
		want := must(reference.Sum(x.host, axes, 1, reference.Output{DType: sumType(x.DType())}))
		r.check(want, drawForm(t, len(want.Shape())), func(into ops.Option) (*engine.Tensor, error) { return ops.Sum(r.s, x.Tensor, axes, into) })
	})
}

func TestSumEdges(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	x := r.values(tensor.F32, []float64{1, 2, 3, 4, 5, 6}, 2, 3)
	mean := must(ops.Sum(r.s, x.Tensor, []int{1}, ops.KeepAxes(), ops.Alpha(0.5)))
	require.Equal(t, "f32[2 1] [3 7.5]", fmt.Sprint(mean, r.read(mean)))
	require.Equal(t, []float64{21}, r.read(must(ops.Sum(r.s, x.Tensor, nil))))
	require.Equal(t, []float64{0, 0}, r.read(must(ops.Sum(r.s, r.random(tensor.I8, dense, 2, 0).Tensor, []int{1}))))
	long := r.wholes(tensor.F32, dense, 3, 5, 40_001)
	for _, axes := range [][]int{{0, 2}, {0, 1}, nil} {
		r.agrees(must(reference.Sum(long.host, axes, 1, reference.Output{DType: tensor.F32})), must(ops.Sum(r.s, long.Tensor, axes)))
	}
}

func TestRowsProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		shape := drawShape(t, 1, 4, 3000)
		x, out := drawOperand(t, r, floats, shape), reference.Output{DType: rapid.SampledFrom(floats).Draw(t, "out")}
		var gain, bias twin
		if rapid.Bool().Draw(t, "gain") {
			gain = drawOperand(t, r, floats, drawBroadcast(t, shape))
		}
		if rapid.Bool().Draw(t, "bias") {
			bias = drawOperand(t, r, floats, drawBroadcast(t, shape))
		}
		switch f, axis := drawForm(t, len(shape)), rapid.IntRange(0, len(shape)-1).Draw(t, "axis"); rapid.IntRange(0, 2).Draw(t, "op") {
		case 0:
			r.check(must(reference.Softmax(x.host, axis, out)), f, func(into ops.Option) (*engine.Tensor, error) { return ops.Softmax(r.s, x.Tensor, axis, into) })
		case 1:
			r.check(must(reference.LayerNorm(x.host, gain.host, bias.host, 1e-5, out)), f, func(into ops.Option) (*engine.Tensor, error) {
				return ops.LayerNorm(r.s, x.Tensor, gain.Tensor, bias.Tensor, into)
			})
		default:
			r.check(must(reference.RMSNorm(x.host, gain.host, 0.01, out)), f, func(into ops.Option) (*engine.Tensor, error) {
				return ops.RMSNorm(r.s, x.Tensor, gain.Tensor, ops.Epsilon(0.01), into)
			})
		}
	})
}

func TestRowsOfEveryLength(t *testing.T) {
	t.Parallel()
	r, out := newRig(t), reference.Output{DType: tensor.F32}
	for width, choice := range map[int]string{5: "rows", 1001: "rows", 40_003: "passes"} {
		// Large values, a partly masked row and a wholly masked one.
		values := r.random(tensor.F32, dense, 3, width).host.Float64s()
		offset := slices.Clone(values)
		for i := range values {
			if values[i], offset[i] = 1000+20*values[i], 100+values[i]; i >= 2*width || i < width && i%3 != 1 {
				values[i] = math.Inf(-1)
			}
		}
		x := r.values(tensor.F32, values, 3, width)
		must(ops.Softmax(r.s, x.Tensor, -1, ops.Into(x.Tensor)))
		r.expect(x, must(reference.Softmax(x.host, -1, out)))
		require.Equal(t, choice, r.ran.Choice)
		require.Equal(t, make([]float64, width), r.read(x.Tensor)[2*width:])

		x, gain := r.values(tensor.F32, offset, 3, width), r.random(tensor.F32, dense, width)
		r.agrees(must(reference.LayerNorm(x.host, gain.host, gain.host, 1e-5, out)), must(ops.LayerNorm(r.s, x.Tensor, gain.Tensor, gain.Tensor)))
		r.agrees(must(reference.RMSNorm(x.host, nil, 1e-5, out)), must(ops.RMSNorm(r.s, x.Tensor, nil)))
	}
}

func (r *rig) topK(x twin, k int) {
	r.t.Helper()
	values, indices, err := ops.TopK(r.s, x.Tensor, k)
	require.NoError(r.t, err)
	wantValues, wantIndices, err := reference.TopK(x.host, k)
	require.NoError(r.t, err)
	r.agrees(wantIndices, indices)
	r.agrees(wantValues, values)
}

func TestTopKProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		width := rapid.SampledFrom([]int{1, 2, 9, 256, 257, 700}).Draw(t, "width")
		r.topK(drawOperand(t, r, allTypes, append(drawShape(t, 0, 2, 6), width)), rapid.IntRange(0, min(width, 40)).Draw(t, "k"))
	})
}

func TestTopKLongRowsTiesAndNaN(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.topK(r.random(tensor.F16, dense, 2, 2*2048+5), 1024)
	r.topK(r.random(tensor.F32, dense, 1_000_003), 10)
	r.topK(r.random(tensor.U8, dense, 3, 2049), 1)
	x := r.values(tensor.F32, []float64{math.NaN(), math.Copysign(0, -1), math.Inf(-1), 0, 7, math.NaN(), math.Inf(1), 7}, 8)
	values, indices, err := ops.TopK(r.s, x.Tensor, 8)
	require.NoError(t, err)
	require.Equal(t, []float64{6, 4, 7, 1, 3, 2, 0, 5}, r.read(indices))
	require.Equal(t, "[+Inf 7 7 -0 0 -Inf NaN NaN]", fmt.Sprint(r.read(values)))
}

func TestGatherProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x, shape := drawOperand(t, r, allTypes, drawShape(t, 1, 4, 3000)), drawShape(t, 0, 2, 12)
		axis, count := rapid.IntRange(0, len(x.Shape())-1).Draw(t, "axis"), must(shape.Count())
		names := make([]float64, count)
		for i := range names {
			names[i] = float64(rapid.OneOf(rapid.IntRange(-1, x.Shape()[axis]), rapid.IntRange(0, x.Shape()[axis]-1), rapid.Just(math.MaxInt32)).Draw(t, "index"))
		}
		indices := r.holding(must(tensor.FromFloat64s(rapid.SampledFrom(allTypes[3:]).Draw(t, "index type"), names, shape...)), drawForm(t, len(shape)))
		want := must(reference.Gather(x.host, indices.host, axis))
		r.check(want, drawForm(t, len(want.Shape())), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Gather(r.s, x.Tensor, indices.Tensor, axis, into)
		})
	})
}

func TestGatherFromAnEmptyTable(t *testing.T) {
	r := newRig(t)
	require.Equal(t, []float64{0, 0}, r.read(must(ops.Gather(r.s, r.random(tensor.F32, dense, 0, 2).Tensor, r.values(tensor.I32, []float64{0}, 1).Tensor, 0))))
}

func TestEinsumProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		sizes, dtype := map[rune]int{'a': 2, 'b': 5, 'c': 3, 'd': 8, 'E': 4}, rapid.SampledFrom([]tensor.DType{tensor.F32, tensor.F16, tensor.I8}).Draw(t, "type")
		terms := rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("abcdE")), 0, 4, -1), 1, 2).Draw(t, "terms")
		var in [2]twin
		for i, term := range terms {
			shape := tensor.Shape{}
			for _, letter := range term {
				shape = append(shape, sizes[letter])
			}
			in[i] = r.random(dtype, drawForm(t, len(shape)), shape...)
		}
		equation := strings.Join(terms, ",")
		if letters := slices.Compact(slices.Sorted(slices.Values([]rune(strings.Join(terms, ""))))); rapid.Bool().Draw(t, "explicit") {
			equation += "->" + string(rapid.Permutation(letters).Draw(t, "output")[:rapid.IntRange(0, len(letters)).Draw(t, "kept")])
		}
		want := must(reference.Einsum(equation, in[0].host, in[1].host, reference.Output{DType: sumType(dtype)}))
		r.check(want, drawForm(t, len(want.Shape())), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Einsum(r.s, equation, in[0].Tensor, in[1].Tensor, into)
		})
	})
}

func TestEinsumCopiesOnlyWhenItMust(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, c := range []struct {
		equation string
		a, b     tensor.Shape
		copies   int
	}{
		{"bqghd,bkgd->bghqk", tensor.Shape{2, 5, 2, 3, 8}, tensor.Shape{2, 7, 2, 8}, 0},
		{"nchw,oc->nohw", tensor.Shape{2, 3, 4, 5}, tensor.Shape{6, 3}, 0},
		{"...ij, ...jk", tensor.Shape{2, 1, 3, 4}, tensor.Shape{5, 4, 2}, 0},
		{"ijk,jkl->li", tensor.Shape{3, 4, 5}, tensor.Shape{4, 5, 6}, 0},
		{"ijk,kjl->li", tensor.Shape{3, 4, 5}, tensor.Shape{5, 4, 6}, 1},
		{"i...,i->...", tensor.Shape{3, 4, 5}, tensor.Shape{1}, 0},
	} {
		a, b := r.random(tensor.F32, dense, c.a...), r.random(tensor.F32, dense, c.b...)
		r.agrees(must(reference.Einsum(c.equation, a.host, b.host, reference.Output{DType: tensor.F32})), must(ops.Einsum(r.s, c.equation, a.Tensor, b.Tensor)))
		require.Len(t, r.plan.Scratch, c.copies, c.equation)
	}
}
