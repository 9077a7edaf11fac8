package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func TestConcatProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		shape, types := drawShape(t, 1, 6, 500), rapid.SliceOfN(rapid.SampledFrom(allTypes), 1, 2).Draw(t, "types")
		axis, dtype := rapid.IntRange(0, len(shape)-1).Draw(t, "axis"), types[0]
		var hosts []*tensor.Array
		var parts []*engine.Tensor
		for i := range rapid.SampledFrom([]int{1, 2, 2, 3, 11}).Draw(t, "parts") {
			own := slices.Clone(shape)
			own[axis] = rapid.SampledFrom([]int{shape[axis], shape[axis], 0, 1, 3}).Draw(t, "size")
			part := r.random(types[i%len(types)], dense, own...)
			if i < 2 {
				part = r.holding(part.host, drawForm(t, len(shape)))
			}
			hosts, parts = append(hosts, part.host), append(parts, part.Tensor)
			dtype = tensor.Promote(dtype, part.DType())
		}
		r.check(must(reference.Concat(hosts, axis, reference.Output{DType: dtype})), drawForm(t, len(shape)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Concat(r.s, parts, axis-len(shape), into)
		})
	})
}

func TestConcatMayReadItsOwnOutput(t *testing.T) {
	r := newRig(t)
	for _, count := range []int{2, 12} {
		x := must(ops.Range(r.s, count))
		var backwards []*engine.Tensor
		want := make([]float64, count)
		for i := range count {
			backwards, want[i] = append(backwards, must(x.Slice(tensor.Between(count-1-i, count-i)))), float64(count-1-i)
		}
		require.Equal(t, want, r.read(must(ops.Concat(r.s, backwards, 0, ops.Into(x)))))
	}
}

func TestPadProperty(t *testing.T) {
	borders := []ops.Border{reference.Constant: ops.Constant(7), reference.Edge: ops.Edge(), reference.Reflect: ops.Reflect()}
	property(t, func(t *rapid.T, r *rig) {
		x, border := drawOperand(t, r, allTypes, drawShape(t, 0, 5, 200)), rapid.IntRange(0, len(borders)-1).Draw(t, "border")
		widths, pairs := make([]ops.Width, len(x.Shape())), make([][2]int, len(x.Shape()))
		for _, axis := range drawAxes(t, len(widths)) {
			axis, width := must(x.Layout().Axis(axis)), rapid.SampledFrom([]int{0, 1, 2, 5}) // which may exceed the axis
			pairs[axis] = [2]int{width.Draw(t, "before"), width.Draw(t, "after")}
			widths[axis] = ops.Width{Before: pairs[axis][0], After: pairs[axis][1]}
		}
		r.check(must(reference.Pad(x.host, pairs, reference.Border(border), 7)), drawForm(t, len(widths)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Pad(r.s, x.Tensor, widths, borders[border], into)
		})
	})
}

func TestBordersAreNumpys(t *testing.T) {
	r := newRig(t)
	x, widths := r.values(tensor.F32, []float64{1, 2, 3}, 3).Tensor, []ops.Width{{Before: 5, After: 1}}
	for border, want := range map[ops.Border][]float64{
		{}:            {0, 0, 0, 0, 0, 1, 2, 3, 0},
		ops.Edge():    {1, 1, 1, 1, 1, 1, 2, 3, 3},
		ops.Reflect(): {2, 1, 2, 3, 2, 1, 2, 3, 2},
	} {
		require.Equal(t, want, r.read(must(ops.Pad(r.s, x, widths, border))))
	}
	require.Equal(t, math.Inf(-1), r.read(must(ops.Pad(r.s, x, widths, ops.Constant(math.Inf(-1)))))[0])
}

func TestRangeAndFullProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		count := rapid.SampledFrom([]int{0, 1, 5, 256, 3001}).Draw(t, "count")
		r.check(must(reference.Range(count)), drawForm(t, 1), func(into ops.Option) (*engine.Tensor, error) { return ops.Range(r.s, count, into) })
		dtype, shape, value := rapid.SampledFrom(allTypes).Draw(t, "type"), drawShape(t, 0, 6, 900), float64(rapid.IntRange(0, 127).Draw(t, "value"))
		full := must(ops.Full(r.s, dtype, value, shape...))
		require.Equal(t, dtype, full.DType())
		require.Equal(t, slices.Repeat([]float64{value}, must(shape.Count())), r.read(full))
	})
}

func windows(axis, size, step int) change {
	return change{
		func(v expr.Value) expr.Value { return v.Windows(axis, size, step) },
		func(l tensor.Layout) (tensor.Layout, error) { return l.Windows(axis, size, step) },
	}
}

func TestWindowsProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x := r.lazy(drawOperand(t, r, allTypes, drawShape(t, 1, 4, 300)))
		if rapid.Bool().Draw(t, "of a step") {
			x = step("a+1", x)
		}
		rank := len(x.Shape())
		for range rapid.IntRange(1, 2).Draw(t, "windowed axes") {
			axis := rapid.IntRange(0, rank-1).Draw(t, "axis")
			x = x.viewed(windows(axis, rapid.IntRange(1, min(x.Size(axis), 5)).Draw(t, "size"), rapid.IntRange(1, 3).Draw(t, "step")))
		}
		if rapid.Bool().Draw(t, "pooled") {
			x = x.reduced(rapid.SampledFrom([]string{"max", "mean"}).Draw(t, "by"), -1)
		}
		r.stores(x, drawForm(t, len(x.Shape())))
	})
}

func TestPoolingAndConvolution(t *testing.T) {
	t.Parallel()
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.I8} {
		r := rigOn(t, open(t))
		x, w := r.random(dtype, dense, 2, 8, 19, 20), r.random(dtype, dense, 16, 8, 3, 3)
		pooled := r.lazy(x).viewed(windows(2, 3, 2)).viewed(windows(3, 3, 2)).reduced("max", 4, 5)
		require.Equal(t, 1, r.dispatches(pooled))
		require.Empty(t, r.ran.Scratch)

		patches := must(must(x.Windows(2, 3, 1)).Windows(3, 3, 1))
		want := must(reference.Einsum("nchwij,ocij->nohw", must(x.host.View(patches.Layout())), w.host, reference.Output{DType: sumType(dtype)}))
		r.check(want, dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.Einsum(r.s, "nchwij,ocij->nohw", patches, w.Tensor, into)
		})
	}
}

func TestNoDeviceCopiesAConvolutionsWindows(t *testing.T) {
	for _, device := range knownDevices() {
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.I8} {
			var plan *launch.Plan
			s := planOnly(device, func(p *launch.Plan) { plan = p })
			x, w := must(engine.Zeros(s, dtype, 32, 64, 58, 58)), must(engine.Zeros(s, dtype, 256, 64, 3, 3))
			must(ops.Einsum(s, "nchwij,ocij->nohw", must(must(x.Windows(2, 3, 1)).Windows(3, 3, 1)), w))
			for _, size := range plan.Scratch {
				require.Less(t, size, x.Layout().Count()*dtype.Size(), "%v on %s", dtype, device.Device)
			}
		}
	}
}
