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
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

func TestSumProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x, axes := drawOperand(t, r, allTypes, drawShape(t, 0, 6, 4000)), []int{}
		for axis := range x.Shape() {
			if rapid.Bool().Draw(t, "summed") {
				axes = append(axes, axis-len(x.Shape()))
			}
		}
		want, fault := reference.Sum(x.host, axes, 1, reference.Output{DType: sumType(x.DType())})
		r.checkOrFault(want, fault, formDrawer(t), func(into ops.Option) (*engine.Tensor, error) { return ops.Sum(r.s, x.Tensor, axes, into) })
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

func (r *rig) filled(dtype tensor.DType, value float64, shape ...int) *engine.Tensor {
	return must(ops.Copy(r.s, must(r.values(dtype, []float64{value}).Broadcast(shape...))))
}

func TestIntegerSumsAreExact(t *testing.T) {
	t.Parallel()
	r, f32 := newRig(t), ops.OutType(tensor.F32)
	white, line := r.filled(tensor.U8, 255, 3000, 3000), r.filled(tensor.U8, 255, 70_000)
	quantized := ops.Quantized{Tensor: line, Scale: 0.5, Zero: 1}
	lowest := r.filled(tensor.I32, math.MinInt32, 5, 3)
	for name, c := range map[string]struct {
		got  *engine.Tensor
		want float64
	}{
		"sum":              {must(ops.Sum(r.s, white, nil, f32)), 255 * 9e6},
		"mean":             {must(ops.Sum(r.s, white, nil, ops.Alpha(1/9e6), f32)), 255},
		"integer mean":     {must(ops.Sum(r.s, white, nil, ops.Alpha(1/9e6))), 255},
		"i16":              {must(ops.Sum(r.s, r.filled(tensor.I16, -32768, 65_537), nil, f32)), -32768 * 65_537},
		"i32":              {must(ops.Sum(r.s, lowest, nil, f32)), 15 * math.MinInt32},
		"i32 that cancels": {must(ops.Sum(r.s, r.values(tensor.I32, []float64{2e9 + 1, 2e9, -2e9, -2e9}, 4).Tensor, nil, f32)), 1},
		"product":          {must(ops.MatMul(r.s, line, line, f32)), 255 * 255 * 70_000},
		"quantised":        {must(ops.MatMul(r.s, quantized, quantized)), 127 * 127 * 70_000},
		"requantised":      {must(ops.MatMul(r.s, quantized, quantized, ops.QuantizeOutput(127*70_000, 3))), 130},
		"activated":        {must(ops.MatMul(r.s, line, must(line.Reshape(-1, 1)), ops.Alpha(-1), ops.Activate(ops.Tanh))), -1},
	} {
		require.InEpsilon(t, c.want, r.read(c.got)[0], 0x1p-22, name)
	}
}

func TestSumBeyond64Bits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	line := r.filled(tensor.U8, 255, 70_000)
	got := must(ops.Einsum(r.s, "ij,kl->", must(line.Broadcast(200, 70_000)), must(line.Broadcast(300, 70_000)), ops.OutType(tensor.F32)))
	require.InEpsilon(t, 255*255*4.9e9*6e4, r.read(got)[0], 0x1p-22)
}

func TestWideSumProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		x, axes := drawOperand(t, r, []tensor.DType{tensor.I32}, drawShape(t, 0, 6, 4000)), []int{}
		for axis := range x.Shape() {
			if rapid.Bool().Draw(t, "summed") {
				axes = append(axes, axis)
			}
		}
		out := reference.Output{DType: rapid.SampledFrom([]tensor.DType{tensor.F32, tensor.BF16, tensor.I32}).Draw(t, "out")}
		want := must(reference.Sum(x.host, axes, 0.001, out))
		r.check(want, drawForm(t, len(want.Shape())), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Sum(r.s, x.Tensor, axes, ops.Alpha(0.001), into)
		})
	})
}

func TestWideEinsums(t *testing.T) {
	t.Parallel()
	r, out := newRig(t), reference.Output{DType: tensor.F32}
	for _, c := range []struct {
		equation   string
		a, b       tensor.Shape
		bType      tensor.DType
		wideFactor bool // one is summed first, and is then too wide for the usual kernels
	}{
		{"ij,jk->k", tensor.Shape{30, 9000}, tensor.Shape{9000, 2}, tensor.U8, true},
		{"ij,kj->", tensor.Shape{70, 50}, tensor.Shape{80, 50}, tensor.I8, true},
		{"ijk,kjl->li", tensor.Shape{2, 400, 401}, tensor.Shape{401, 400, 2}, tensor.U8, false},
	} {
		a, b := r.random(tensor.U8, form{pad: 1}, c.a...), r.random(c.bType, dense, c.b...)
		r.agrees(must(reference.Einsum(c.equation, a.host, b.host, out)), must(ops.Einsum(r.s, c.equation, a.Tensor, b.Tensor, ops.OutType(tensor.F32))))
		isWide := func(s launch.Step) bool { return s.Kernel.Shader == must(target.Shader(shaders.GemmWide{}, 0)) }
		require.Equal(t, c.wideFactor, slices.ContainsFunc(r.plan.Steps, isWide), c.equation)
	}
	long := r.random(tensor.I32, dense, 300_001, 2)
	r.agrees(must(reference.Sum(long.host, []int{0}, 1, out)), must(ops.Sum(r.s, long.Tensor, []int{0}, ops.OutType(tensor.F32))))
}

func TestEndlessWorkIsRefused(t *testing.T) {
	t.Parallel()
	const side = 1 << 24
	warm := func(build func(s *engine.Stream, x *engine.Tensor) error) error {
		return shared.Warm(background, func(s *engine.Stream) error {
			return build(s, must(must(engine.Zeros(s, tensor.F32, side)).Broadcast(side, side)))
		})
	}
	for name, build := range map[string]func(*engine.Stream, *engine.Tensor) error{
		"sum": func(s *engine.Stream, x *engine.Tensor) error {
			return errorOf(ops.Sum(s, must(must(x.Slice(tensor.To(1), tensor.To(1))).Broadcast(x.Shape()...)), nil))
		},
		"row sums": func(s *engine.Stream, x *engine.Tensor) error { return errorOf(ops.Sum(s, x, []int{1})) },
		"product": func(s *engine.Stream, x *engine.Tensor) error {
			return errorOf(ops.MatMul(s, x, must(x.Slice(tensor.Index(0)))))
		},
		"top k": func(s *engine.Stream, x *engine.Tensor) error {
			_, _, err := ops.TopK(s, x, 1)
			return err
		},
	} {
		err := warm(build)
		require.ErrorIs(t, err, engine.ErrLimit, name)
		require.ErrorContains(t, err, "more than 16384 dispatches", name)
	}
}
