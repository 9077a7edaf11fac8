package tests

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func drawForm(t *rapid.T, rank int) form {
	f := form{guard: rapid.SampledFrom([]int{64, 64, 65, 66, 68}).Draw(t, "guard"), pad: rapid.SampledFrom([]int{0, 0, 1, 8}).Draw(t, "pad")}
	if rapid.Bool().Draw(t, "permuted") {
		f.order = rapid.Permutation([]int{0, 1, 2, 3, 4, 5}[:rank]).Draw(t, "order")
	}
	if rapid.IntRange(0, 2).Draw(t, "stepped") == 2 {
		f.steps = rapid.SliceOfN(rapid.SampledFrom([]int{1, 1, -1, 2, -3}), rank, rank).Draw(t, "steps")
	}
	return f
}

func formDrawer(t *rapid.T) func(rank int) form {
	return func(rank int) form { return drawForm(t, rank) }
}

// drawIndices returns some for an axis of a size, in any integer type, and what becomes of those that are out of range.
func drawIndices(t *rapid.T, r *rig, size int, shape tensor.Shape) (twin, reference.OutOfRange, ops.Option) {
	dtype := rapid.SampledFrom(allTypes[3:]).Draw(t, "index type")
	index := rapid.IntRange(-size, size-1)
	if rapid.Bool().Draw(t, "out of range") {
		index = rapid.OneOf(index, rapid.SampledFrom([]int{size, -size - 1, math.MaxInt32, math.MinInt32}))
	}
	names := make([]float64, must(shape.Count()))
	low, high := dtype.Limits()
	for i := range names {
		names[i] = min(max(float64(index.Draw(t, "index")), low), high)
	}
	indices := r.holding(must(tensor.FromFloat64s(dtype, names, shape...)), drawForm(t, len(shape)))
	if rapid.Bool().Draw(t, "skipped") {
		return indices, reference.Skip, ops.SkipOutOfRange()
	}
	return indices, reference.Refuse, ops.Option{}
}

// drawShape returns a shape of at most about most elements, with one axis near a tile's edge.
func drawShape(t *rapid.T, least, rank, most int) tensor.Shape {
	shape := tensor.Shape(rapid.SliceOfN(rapid.IntRange(1, 4), least, rank).Draw(t, "shape"))
	if len(shape) > 0 {
		edge := rapid.SampledFrom([]int{3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 65, 257}).Draw(t, "edge")
		shape[rapid.IntRange(0, len(shape)-1).Draw(t, "axis")] = max(min(edge, most/must(shape.Count())), 1)
	}
	return shape
}

// drawBroadcast returns a shape that broadcasts to the given one.
func drawBroadcast(t *rapid.T, shape tensor.Shape) tensor.Shape {
	part := slices.Clone(shape[rapid.SampledFrom([]int{0, 0, len(shape) / 2, len(shape)}).Draw(t, "dropped"):])
	for i := range part {
		if rapid.IntRange(0, 2).Draw(t, "broadcast") == 2 {
			part[i] = 1
		}
	}
	return part
}

// drawTarget returns the device as it is, or with the portable shaders, or with limits so low that everything splits.
func drawTarget(t *rapid.T) engine.StreamOption {
	limit := rapid.SampledFrom([]string{"none", "none", "portable", "no shuffles", "range", "groups", "index", "loop", "cost"}).Draw(t, "limit")
	return lowered(limit)
}

func lowered(limit string) engine.StreamOption {
	return retarget(func(t *launch.Target) { lower(t, limit) })
}

func lower(t *launch.Target, limit string) {
	switch l := &t.Limits; limit {
	case "portable":
		t.Extended, t.Shuffles, t.Fragments = false, false, nil
	case "no shuffles":
		t.Shuffles, t.Fragments = false, nil
	case "range":
		l.Range, l.Alignment = 2048, 256
	case "groups":
		l.Groups = [3]int{2, 2, 1}
	case "index":
		l.Index = 100
	case "loop":
		l.Loop = 12
	case "cost":
		l.Cost = 30000
	}
}

// property runs a seeded property beside the other tests.
func property(t *testing.T, holds func(*rapid.T, *rig)) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) { holds(t, newRig(t, drawTarget(t))) })
}
