package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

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

// A product rounds to bf16 in fewer steps than a cast does, since its NaNs are all quiet.
func TestProductsRoundToBF16(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	bits := []uint32{
		0x7fffffff, 0xffffffff, 0x7f800001, 0xff800001, // NaNs whose payloads would carry, or be cut off
		0x7f800000, 0xff800000, 0x7f7fffff, 0xff7fffff, // infinities, and what rounds to them
		0x3f808000, 0x3f818000, 0xbf808000, 0xbf818000, // ties
		0x3f807fff, 0x3f808001, 0xbf817fff, 0xbf818001,
	}
	values := make([]float32, len(bits))
	for i, b := range bits {
		values[i] = math.Float32frombits(b)
	}
	x := r.holding(must(tensor.FromSlice(values, 1, len(values))), dense)
	want := must(reference.Cast(x.of(), reference.Output{DType: tensor.BF16}))
	one := r.values(tensor.F32, []float64{1}, 1, 1)
	for _, guard := range []int{64, 65} { // stored in quads, and singly
		r.check(want, form{guard: guard}, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, one.Tensor, x.Tensor, into)
		})
		require.Contains(t, r.ran.Steps[0].Kernel.Name, "gemm")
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
		x := r.values(tensor.F32, saturated(tensor.F32, values), len(values))
		r.agrees(must(reference.Cast(x.of(), reference.Output{DType: tensor.I16, Scale: scale, Zero: 1})), quantize(x, scale))
	}
}

// In each of these the exact quotient is half of a whole number, though no scale is an f32.
func TestRequantizedTiesGoToEven(t *testing.T) {
	t.Parallel()
	r, every := newRig(t), make([]float64, 256)
	for i := range every {
		every[i] = float64(i)
	}
	x, one := r.values(tensor.U8, every, 256, 1).Tensor, r.values(tensor.U8, []float64{1}, 1, 1).Tensor
	for _, scale := range []float64{0.1, 0.0123, 1.0 / 255, float64(float32(0.7))} {
		q, third, same := ops.Quantized{Tensor: x, Scale: scale}, ops.Quantized{Tensor: one, Scale: 1.0 / 3}, ops.Quantized{Tensor: one, Scale: scale}
		halves, sixths := ops.QuantizeOutput(2*scale, 0), ops.QuantizeOutput(2*scale/3, 0)
		for name, c := range map[string]struct {
			got   *engine.Tensor
			added float64
		}{
			"copy":   {must(ops.Copy(r.s, q, halves)), 0},
			"mul":    {must(ops.Mul(r.s, q, third, sixths, ops.Activate(ops.ReLU))), 0},
			"scale":  {must(ops.Mul(r.s, q, 1, ops.Scale(1.0/3), sixths)), 0},
			"add":    {must(ops.Add(r.s, q, same, halves)), 1},
			"matmul": {must(ops.MatMul(r.s, q, third, sixths)), 0},
			"with C": {must(ops.MatMul(r.s, q, one, ops.AddC(one, scale), halves)), 1},
		} {
			for i, got := range r.read(c.got) {
				require.Equal(t, math.RoundToEven((every[i]+c.added)/2), got, "%s of %d at scale %g", name, i, scale)
			}
		}
	}
	specials := r.values(tensor.F32, []float64{-9, 0.5, 9, math.NaN()}, 4).Tensor
	require.Equal(t, []float64{3, 6, 9, 1}, r.read(must(ops.Cast(r.s, specials, tensor.U8, ops.Clamp(0.25, 0.75), ops.QuantizeOutput(0.1, 1)))))
}

func TestQuantizedProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		narrow, scales := []tensor.DType{tensor.U8, tensor.I8}, rapid.SampledFrom([]float64{0.1, 0.2, 0.25, 3, 0.0123})
		operand := func() (ops.Quantized, reference.Operand) {
			x, scale := drawOperand(t, r, narrow, tensor.Shape{9, 9}), scales.Draw(t, "scale")
			return ops.Quantized{Tensor: x.Tensor, Scale: scale, Zero: 7}, reference.Operand{Array: x.host, Scale: scale, Zero: 7}
		}
		a, x := operand()
		b, y := operand()
		options, act := drawActivation(t)
		out := reference.Output{DType: tensor.I16, Activation: act, Scale: scales.Draw(t, "out scale"), Zero: -5}
		options = append(options, ops.OutType(out.DType), ops.QuantizeOutput(out.Scale, out.Zero))
		switch factor := rapid.SampledFrom([]float64{1, -0.3, 0, 3}).Draw(t, "factor"); rapid.IntRange(0, 4).Draw(t, "op") {
		case 0:
			r.agrees(must(reference.Mul(x, y, factor, out)), must(ops.Mul(r.s, a, b, append(options, ops.Scale(factor))...)))
		case 1:
			r.agrees(must(reference.Sub(x, y, out)), must(ops.Sub(r.s, a, b, options...)))
		case 2:
			r.agrees(must(reference.Div(x, y, out)), must(ops.Div(r.s, a, b, options...)))
		case 3:
			r.agrees(must(reference.Max(x, reference.Of(y.Array), out)), must(ops.Max(r.s, a, b.Tensor, options...)))
		default:
			c, beta := r.random(tensor.I16, dense, 9), rapid.SampledFrom([]float64{0, 1, a.Scale * b.Scale}).Draw(t, "beta")
			want := must(reference.MatMul(reference.Product{A: x, B: y, C: c.host, Alpha: factor, Beta: beta}, out))
			r.agrees(want, must(ops.MatMul(r.s, a, b, append(options, ops.Alpha(factor), ops.AddC(c.Tensor, beta))...)))
		}
	})
}
