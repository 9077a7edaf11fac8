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

func (r *rig) topK(x twin, k int) {
	r.t.Helper()
	values, indices, err := ops.TopK(r.s, x.Tensor, k)
	require.NoError(r.t, err)
	wantValues, wantIndices, err := reference.TopK(x.host, k)
	require.NoError(r.t, err)
	r.agrees(wantIndices, indices)
	r.agrees(wantValues, values)
}

func (r *rig) topKAlong(x twin, k, axis int, smallest bool) {
	r.t.Helper()
	var order ops.Option
	if smallest {
		order = ops.Smallest()
	}
	values, indices, err := ops.TopKAlong(r.s, x.Tensor, k, axis, order)
	require.NoError(r.t, err)
	wantValues, wantIndices, err := reference.TopKAlong(x.host, k, axis, smallest)
	require.NoError(r.t, err)
	r.agrees(wantIndices, indices)
	r.agrees(wantValues, values)
}

func TestTopKProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		shape, width := drawShape(t, 0, 2, 6), rapid.SampledFrom([]int{1, 2, 9, 256, 257, 700}).Draw(t, "width")
		axis := rapid.IntRange(0, len(shape)).Draw(t, "axis")
		x := drawOperand(t, r, allTypes, slices.Insert(shape, axis, width))
		r.topKAlong(x, rapid.IntRange(0, min(width, 40)).Draw(t, "k"), axis, rapid.Bool().Draw(t, "smallest"))
	})
}

func TestTopKSortsRowsOfAnyLength(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.topKAlong(r.random(tensor.F16, dense, 2, 9001), 9001, 1, true)
	r.topKAlong(r.random(tensor.U8, dense, 70_003, 2), 1025, 0, false)
	r.topKAlong(r.values(tensor.F32, with(with(r.noisy(5000, 0, 1), 3, math.NaN()), 4500, math.Inf(-1)), 5000), 5000, 0, true)
}

func TestTopKRefusesOnlyARowThatCannotBeBound(t *testing.T) {
	r := newRig(t, lowered("range"))
	x := r.random(tensor.F16, dense, 3, 2, 700)
	r.topKAlong(x, 40, 2, true)
	_, _, err := ops.TopK(r.s, x.Tensor, 700)
	require.ErrorIs(t, err, engine.ErrLimit)
	require.ErrorContains(t, err, "k = 700")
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

// drawEquation returns one of fewest to most terms, each of up to rank letters, and its operands, which share a type.
func drawEquation(t *rapid.T, r *rig, fewest, most, rank int) (equation string, operands []twin) {
	sizes, dtype := map[rune]int{'a': 2, 'b': 5, 'c': 3, 'd': 8, 'E': 4}, rapid.SampledFrom([]tensor.DType{tensor.F32, tensor.F16, tensor.I8}).Draw(t, "type")
	terms := rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("abcdE")), 0, rank, -1), fewest, most).Draw(t, "terms")
	for _, term := range terms {
		shape := tensor.Shape{}
		for _, letter := range term {
			shape = append(shape, sizes[letter])
		}
		operands = append(operands, r.random(dtype, drawForm(t, len(shape)), shape...))
	}
	equation = strings.Join(terms, ",")
	if letters := slices.Compact(slices.Sorted(slices.Values([]rune(strings.Join(terms, ""))))); rapid.Bool().Draw(t, "explicit") {
		equation += "->" + string(rapid.Permutation(letters).Draw(t, "output")[:rapid.IntRange(0, len(letters)).Draw(t, "kept")])
	}
	return equation, operands
}

func TestEinsumProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		equation, operands := drawEquation(t, r, 1, 2, 4)
		var in [2]twin // a missing operand is nil
		copy(in[:], operands)
		want := must(reference.Einsum(equation, in[0].host, in[1].host, reference.Output{DType: sumType(in[0].DType())}))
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
		{"ijk,kjl->li", tensor.Shape{3, 4, 5}, tensor.Shape{5, 4, 6}, 0},
		{"i...,i->...", tensor.Shape{3, 4, 5}, tensor.Shape{1}, 0},
	} {
		a, b := r.random(tensor.F32, dense, c.a...), r.random(tensor.F32, dense, c.b...)
		r.agrees(must(reference.Einsum(c.equation, a.host, b.host, reference.Output{DType: tensor.F32})), must(ops.Einsum(r.s, c.equation, a.Tensor, b.Tensor)))
		require.Len(t, r.plan.Scratch, c.copies, c.equation)
	}
}
