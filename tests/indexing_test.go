package tests

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func TestGatherProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x, shape := drawOperand(t, r, allTypes, drawShape(t, 1, 4, 3000)), drawShape(t, 0, 2, 12)
		axis := rapid.IntRange(0, len(x.Shape())-1).Draw(t, "axis")
		indices, policy, option := drawIndices(t, r, x.Shape()[axis], shape)
		want, fault := reference.Gather(x.host, indices.host, axis, policy)
		r.checkOrFault(want, fault, formDrawer(t), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Gather(r.s, x.Tensor, indices.Tensor, axis, option, into)
		})
	})
}

func TestGatherNegativeIndices(t *testing.T) {
	r := newRig(t)
	table, indices := r.values(tensor.F32, []float64{7, 8, 9}, 3).Tensor, r.values(tensor.I32, []float64{-1, -3, -4, 1, 3, math.MinInt32}, 6).Tensor
	require.Equal(t, []float64{9, 7, 0, 8, 0, 0}, r.read(must(ops.Gather(r.s, table, indices, 0, ops.SkipOutOfRange()))))
	for _, size := range []int{1 << 31, math.MaxUint32, 1 << 40} {
		longest := must(must(table.Slice(tensor.To(1))).Broadcast(size))
		require.Equal(t, []float64{7, 7, 7, 7, 7, 7}, r.read(must(ops.Gather(r.s, longest, indices, 0))))
	}
}

func TestGatherFromAnEmptyTable(t *testing.T) {
	r := newRig(t)
	table, zero := r.random(tensor.F32, dense, 0, 2).Tensor, r.values(tensor.I32, []float64{0}, 1).Tensor
	require.Equal(t, []float64{0, 0}, r.read(must(ops.Gather(r.s, table, zero, 0, ops.SkipOutOfRange()))))
	must(ops.Gather(r.s, table, zero, 0))
	require.EqualError(t, r.s.Wait(), "gather: index 0 is out of range for an axis of size 0")
}

func TestAnIndexOutOfRangeIsNamed(t *testing.T) {
	type lookup func(r *rig, indices *engine.Tensor) (*engine.Tensor, error)
	table := func(r *rig) *engine.Tensor { return r.random(tensor.F32, dense, 700, 4).Tensor }
	for _, c := range []struct {
		name, limit string
		run         lookup
	}{
		{"gather", "none", func(r *rig, i *engine.Tensor) (*engine.Tensor, error) { return ops.Gather(r.s, table(r), i, 0) }},
		{"gather", "range", func(r *rig, i *engine.Tensor) (*engine.Tensor, error) { return ops.Gather(r.s, table(r), i, 0) }},
		{"gather", "none", func(r *rig, i *engine.Tensor) (*engine.Tensor, error) {
			return ops.Gather(r.s, r.blocks(tensor.Q8_0, 700, 32).Tensor, i, 0)
		}},
		{"gather", "none", func(r *rig, i *engine.Tensor) (*engine.Tensor, error) {
			g := expr.On(r.s)
			return g.Eval(g.Of(table(r)).Gather(g.Of(i), 0).Sum())
		}},
		{"scatter-add", "none", func(r *rig, i *engine.Tensor) (*engine.Tensor, error) {
			return ops.ScatterAdd(r.s, table(r), i, r.random(tensor.F32, dense, 4).Tensor, 0)
		}},
	} {
		for _, index := range []float64{700, -701, 999999} {
			r := newRig(t, lowered(c.limit))
			r.read(must(c.run(r, r.values(tensor.I32, []float64{-700, 699, 0}, 3).Tensor)))
			_, err := engine.ReadArray(r.s, must(c.run(r, r.values(tensor.I32, []float64{699, index, -1}, 3).Tensor)))
			require.ErrorIs(t, err, ops.ErrIndex)
			require.ErrorContains(t, err, fmt.Sprintf("%s: index %.0f is out of range for an axis of size 700", c.name, index))
		}
	}
}

func TestExpressionsSkipOnRequest(t *testing.T) {
	r := newRig(t)
	g := expr.On(r.s)
	x, indices := g.Of(r.values(tensor.F32, []float64{7, 8}, 2).Tensor), g.Of(r.values(tensor.I32, []float64{2, -1}, 2).Tensor)
	require.Equal(t, []float32{0, 8}, must(expr.Read[float32](g, x.Gather(indices, 0, ops.SkipOutOfRange()))))
	require.Equal(t, []float32{7, 16}, must(expr.Read[float32](g, x.ScatterAdd(indices, x, 0, ops.SkipOutOfRange()))))
	require.ErrorIs(t, errorOf(g.Eval(x.Gather(indices, 0, ops.Into(r.random(tensor.F32, dense, 2).Tensor)))), ops.ErrOption)
}

func TestScatterAddProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x, shape := drawOperand(t, r, allTypes, drawShape(t, 1, 4, 300)), drawShape(t, 0, 2, 40)
		axis := rapid.IntRange(0, len(x.Shape())-1).Draw(t, "axis")
		indices, policy, option := drawIndices(t, r, x.Shape()[axis], shape)
		types, added := allTypes, drawBroadcast(t, slices.Replace(x.Shape(), axis, axis+1, shape...))
		if !x.DType().IsFloat() {
			types = allTypes[3:]
		}
		values := drawOperand(t, r, types, added)
		if isSmall := rapid.Bool().Draw(t, "small"); isSmall && !x.DType().IsFloat() { // or most would overflow
			x, values = r.wholes(tensor.I16, drawForm(t, len(x.Shape())), x.Shape()...), r.wholes(tensor.I8, drawForm(t, len(added)), added...)
		}
		want, fault := reference.ScatterAdd(x.host, indices.host, values.host, axis, policy)
		r.checkOrFault(want, fault, formDrawer(t), func(into ops.Option) (*engine.Tensor, error) {
			return ops.ScatterAdd(r.s, x.Tensor, indices.Tensor, values.Tensor, axis, option, into)
		})
	})
}

func TestScatterAddIsTheSameOnEveryRun(t *testing.T) {
	t.Parallel()
	const count = 50_003
	r := newRig(t)
	x, indices, values := r.random(tensor.F32, dense, 4, 3), r.wholes(tensor.I32, dense, count), r.random(tensor.F32, dense, count, 3)
	first := must(ops.ScatterAdd(r.s, x.Tensor, indices.Tensor, values.Tensor, 0))
	r.agrees(must(reference.ScatterAdd(x.host, indices.host, values.host, 0, reference.Refuse)), first)
	for range 3 {
		require.Equal(t, r.read(first), r.read(must(ops.ScatterAdd(r.s, x.Tensor, indices.Tensor, values.Tensor, 0))))
	}
}

func TestScatterAddKeepsInfinityToItsOwnIndex(t *testing.T) {
	r := newRig(t)
	x, indices := r.values(tensor.F32, []float64{1, 1, 1, 1}, 4), r.values(tensor.I32, []float64{2, 0, 1, 2, 9}, 5)
	values := r.values(tensor.F32, []float64{1, math.Inf(1), 1e30, 2, math.NaN()}, 5)
	got := r.read(must(ops.ScatterAdd(r.s, x.Tensor, indices.Tensor, values.Tensor, 0, ops.SkipOutOfRange())))
	require.Equal(t, []float64{math.Inf(1), float64(float32(1e30)), 4, 1}, got)
}
