package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func TestActivationThenClamp(t *testing.T) {
	t.Parallel()
	r, relu, relu6 := newRig(t), ops.Activate(ops.ReLU), ops.Activate(ops.ReLU6)
	for _, dtype := range []tensor.DType{tensor.F32, tensor.I8} {
		x, one := r.values(dtype, []float64{-9, -2, 3, 9}, 4, 1).Tensor, r.values(dtype, []float64{1}, 1, 1).Tensor
		for i, c := range []struct {
			options []ops.Option
			want    []float64
		}{
			{[]ops.Option{relu, ops.Clamp(-5, 5)}, []float64{0, 0, 3, 5}},
			{[]ops.Option{ops.Clamp(-5, -1), relu}, []float64{-1, -1, -1, -1}},
			{[]ops.Option{relu6, ops.Clamp(1, 8)}, []float64{1, 1, 3, 6}},
			{[]ops.Option{relu6, ops.Clamp(7, 8)}, []float64{7, 7, 7, 7}},
			{[]ops.Option{relu6, relu}, []float64{0, 0, 3, 9}},
			{[]ops.Option{ops.Clamp(0, 1), ops.Clamp(-5, 5)}, []float64{-5, -2, 3, 5}},
			{[]ops.Option{ops.Activate(ops.Tanh), ops.Clamp(0, 0.75), ops.OutType(tensor.F32)}, []float64{0, 0, 0.75, 0.75}},
		} {
			require.Equal(t, c.want, r.read(must(ops.Copy(r.s, x, c.options...))), "copy %d", i)
			require.Equal(t, c.want, r.read(must(ops.Mul(r.s, x, one, c.options...))), "mul %d", i)
			require.Equal(t, c.want, r.read(must(ops.MatMul(r.s, x, one, c.options...))), "matmul %d", i)
		}
	}
}

func TestQuantizedTiesGoToEven(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	one := r.values(tensor.F32, []float64{1}, 1, 1).Tensor
	for _, scale := range []float64{1, 3, 7, 15, 41, 255, 0.375, 0x7p-120, 0x7p108} {
		// Every tie of i16, and the f32 values on either side of it.
		var values, want []float64
		for below := -32768.0; below < 32767; below++ {
			tie := float32((below + 0.5) * scale)
			values = append(values, float64(math.Nextafter32(tie, -math.MaxFloat32)), float64(tie), float64(math.Nextafter32(tie, math.MaxFloat32)))
			want = append(want, below, math.RoundToEven(below+0.5), below+1)
		}
		x, options := r.values(tensor.F32, values, len(values), 1).Tensor, []ops.Option{ops.QuantizeOutput(scale, 0), ops.OutType(tensor.I16)}
		require.True(t, slices.Equal(want, r.read(must(ops.Mul(r.s, x, one, options...)))), "mul at scale %g", scale)
		require.True(t, slices.Equal(want, r.read(must(ops.MatMul(r.s, x, one, options...)))), "matmul at scale %g", scale)
	}
}

func TestQuantizingByScalesThatF32Rounds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	quantize := func(x twin, scale float64) *engine.Tensor {
		return must(ops.Cast(r.s, x.Tensor, tensor.I16, ops.QuantizeOutput(scale, 1)))
	}
	require.Equal(t, []float64{3, 9, -11}, r.read(quantize(r.values(tensor.F32, []float64{0.25, 0.75, -1.25}, 3), 0.1)))
	require.Equal(t, []float64{129}, r.read(quantize(r.values(tensor.F32, []float64{0.5}, 1), 1.0/255)))
	for _, scale := range []float64{0.1, 1.0 / 255, math.Pi, 0x1p-100 / 3, 0x1p126} {
		values := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat32, 0, -1e-37}
		for i := -33_000.5; i < 33_000; i += 7 {
			values = append(values, i*scale)
		}
		x := r.values(tensor.F32, values, len(values))
		r.agrees(must(reference.Cast(x.of(), reference.Output{DType: tensor.I16, Scale: scale, Zero: 1})), quantize(x, scale))
	}
}
