package tests

import (
	"fmt"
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

type activation struct {
	option ops.Option
	host   reference.Activation
}

var ownClamp = ops.Clamp(-2.5, 0.75)

var activations = []activation{
	{}, {ops.Activate(ops.ReLU), reference.ReLU()}, {ops.Activate(ops.ReLU6), reference.Clamp(0, 6)}, {ownClamp, reference.Clamp(-2.5, 0.75)},
	{ops.Activate(ops.Sigmoid), reference.Sigmoid()}, {ops.Activate(ops.Tanh), reference.Tanh()},
	{ops.Activate(ops.SiLU), reference.SiLU()}, {ops.Activate(ops.GELU), reference.GELU()},
}

// drawActivation returns the options for an activation, with or without a clamp after it.
func drawActivation(t *rapid.T) ([]ops.Option, reference.Activation) {
	act := rapid.SampledFrom(activations).Draw(t, "activation")
	if act.option == ownClamp || rapid.IntRange(0, 2).Draw(t, "clamped") < 2 {
		return []ops.Option{act.option}, act.host
	}
	return []ops.Option{act.option, ops.Clamp(-0.125, 7.5)}, act.host.Clamped(-0.125, 7.5)
}

// product checks a @ b into an output of the given type and form.
func (r *rig) product(a, b twin, dtype tensor.DType, f form) {
	r.t.Helper()
	want := must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), Alpha: 1}, reference.Output{DType: dtype}))
	r.check(want, f, func(into ops.Option) (*engine.Tensor, error) { return ops.MatMul(r.s, a.Tensor, b.Tensor, into) })
}

// Other engines have returned zeros for these two.
func fiveD(r *rig) twin {
	return r.values(tensor.F32, slices.Repeat([]float64{1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2}, 4), 2, 2, 2, 3, 2)
}

func TestMatMul5DBy2D(t *testing.T) {
	r := newRig(t)
	got := must(ops.MatMul(r.s, fiveD(r).Tensor, r.values(tensor.F32, []float64{2, 2, 2, 3, 3, 3}, 2, 3).Tensor))
	require.Equal(t, tensor.Shape{2, 2, 2, 3, 3}, got.Shape())
	require.Equal(t, slices.Repeat(slices.Concat(slices.Repeat([]float64{5}, 9), slices.Repeat([]float64{10}, 9)), 4), r.read(got))
}

func TestMatMul5DBy1D(t *testing.T) {
	r := newRig(t)
	got := must(ops.MatMul(r.s, fiveD(r).Tensor, r.values(tensor.F32, []float64{5, 6}, 2).Tensor))
	require.Equal(t, tensor.Shape{2, 2, 2, 3}, got.Shape())
	require.Equal(t, slices.Repeat([]float64{11, 11, 11, 22, 22, 22}, 4), r.read(got))
}

func TestMatMulProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		batch := drawShape(t, 0, 4, 24)
		side := rapid.SampledFrom([]int{1, 2, 3, 4, 7, 8, 9, 16, 17, 33})
		m, n, k := side.Draw(t, "m"), side.Draw(t, "n"), side.Draw(t, "k")
		shapes := [2]tensor.Shape{append(drawBroadcast(t, batch), m, k), append(drawBroadcast(t, batch), k, n)}
		var operands [2]twin
		var hosts [2]reference.Operand
		options, act := drawActivation(t)
		alpha := rapid.SampledFrom([]float64{1, -2, 0.3}).Draw(t, "alpha")
		options = append(options, ops.Alpha(alpha))
		for i, shape := range shapes {
			mode := rapid.SampledFrom([]string{"plain", "transposed", "plain", "vector"}).Draw(t, "mode")
			switch mode {
			case "vector":
				shape = tensor.Shape{k}
			case "transposed":
				slices.Reverse(shape[len(shape)-2:])
				options = append(options, []ops.Option{ops.TransposeA(), ops.TransposeB()}[i])
			}
			operands[i] = r.random(rapid.SampledFrom(factors).Draw(t, "type"), drawForm(t, len(shape)), shape...)
			if hosts[i] = operands[i].of(); mode == "transposed" {
				hosts[i].Array = must(hosts[i].Array.View(hosts[i].Array.Layout().Transpose()))
			}
		}
		p, out := reference.Product{A: hosts[0], B: hosts[1], Alpha: alpha}, reference.Output{DType: rapid.SampledFrom(allTypes).Draw(t, "out"), Activation: act}
		shape := must(reference.MatMul(p, out)).Shape()
		if rapid.Bool().Draw(t, "with C") {
			cShape := drawBroadcast(t, shape)
			c := r.random(rapid.SampledFrom(allTypes).Draw(t, "C's type"), drawForm(t, len(cShape)), cShape...)
			p.C, p.Beta = c.host, rapid.SampledFrom([]float64{1, -3, 0.5}).Draw(t, "beta")
			options = append(options, ops.AddC(c.Tensor, p.Beta))
		}
		r.check(must(reference.MatMul(p, out)), drawForm(t, len(shape)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, operands[0].Tensor, operands[1].Tensor, append(options, into)...)
		})
	})
}

func TestMatMulEveryPairOfTypes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, a := range factors {
		for _, b := range factors {
			x, y := r.random(a, form{order: []int{2, 0, 1}, guard: 3}, 2, 3, 6), r.random(b, form{steps: []int{-1, 2}}, 6, 5)
			dtype := tensor.Promote(a, b)
			if !dtype.IsFloat() {
				dtype = tensor.I32
			}
			want := must(reference.MatMul(reference.Product{A: x.of(), B: y.of(), Alpha: 1}, reference.Output{DType: dtype}))
			r.agrees(want, must(ops.MatMul(r.s, x.Tensor, y.Tensor)))
		}
	}
}

func TestMatMulEdges(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	t.Log("K = 0 leaves beta C")
	c := r.values(tensor.F32, []float64{1, 2, 3}, 3)
	got := must(ops.MatMul(r.s, r.random(tensor.F32, dense, 2, 0).Tensor, r.random(tensor.F32, dense, 0, 3).Tensor, ops.AddC(c.Tensor, 3)))
	require.Equal(t, []float64{3, 6, 9, 3, 6, 9}, r.read(got))

	t.Log("an empty batch")
	got = must(ops.MatMul(r.s, r.random(tensor.F32, dense, 0, 2, 4).Tensor, r.random(tensor.F32, dense, 4, 3).Tensor))
	require.Equal(t, tensor.Shape{0, 2, 3}, got.Shape())

	t.Log("beta = 0 does not read C")
	one := r.values(tensor.F32, []float64{2}, 1, 1)
	require.Equal(t, []float64{4}, r.read(must(ops.MatMul(r.s, one.Tensor, one.Tensor, ops.AddC(r.poisoned(tensor.F32, dense, nil).Tensor, 0)))))

	t.Log("f16 sums in f32")
	big := r.values(tensor.F16, slices.Concat(slices.Repeat([]float64{200}, 64), slices.Repeat([]float64{-200}, 64)), 128)
	require.Equal(t, []float64{0}, r.read(must(ops.MatMul(r.s, big.Tensor, r.values(tensor.F16, slices.Repeat([]float64{200}, 128), 128).Tensor))))
}

func TestMatMulAliasing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	a, b, c := r.random(tensor.F32, dense, 20, 20), r.random(tensor.F32, dense, 20, 20), r.random(tensor.F32, dense, 20, 20)
	out := reference.Output{DType: tensor.F32}
	must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.AddC(c.Tensor, 2), ops.Into(c.Tensor)))
	require.Empty(t, r.plan.Scratch, "into C needs no temporary")
	r.expect(c, must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), C: c.host, Alpha: 1, Beta: 2}, out)))
	must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.Into(a.Tensor)))
	r.expect(a, must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), Alpha: 1}, out)))
}

func TestMatMulQuantized(t *testing.T) {
	for name, scaleShape := range map[string]tensor.Shape{"per tensor": nil, "per channel": {19}, "per batch and channel": {2, 1, 19}, "along k": {37, 1}} {
		for _, aType := range []tensor.DType{tensor.U8, tensor.I8, tensor.F16} {
			t.Run(fmt.Sprint(name, " ", aType), func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				a, b := r.random(aType, dense, 3, 1, 9, 37), r.random(tensor.I8, form{order: []int{0, 2, 1}}, 2, 37, 19)
				qb, p := ops.Quantized{Tensor: b.Tensor, Scale: 0.01, Zero: -3}, reference.Product{A: a.of(), Alpha: 1}
				p.B = reference.Operand{Array: b.host, Scale: 0.01, Zero: -3}
				if scaleShape != nil {
					scales := r.random(tensor.F32, dense, scaleShape...)
					qb.Scales, p.B.Scales = scales.Tensor, scales.host
				}
				if aType.IsFloat() {
					r.agrees(must(reference.MatMul(p, reference.Output{DType: aType})), must(ops.MatMul(r.s, a.Tensor, qb)))
					return
				}
				p.A.Scale, p.A.Zero = 0.02, 100
				qa := ops.Quantized{Tensor: a.Tensor, Scale: 0.02, Zero: 100}
				r.agrees(must(reference.MatMul(p, reference.Output{DType: tensor.F32})), must(ops.MatMul(r.s, qa, qb)))
				r.agrees(must(reference.MatMul(p, reference.Output{DType: aType, Scale: 0.125, Zero: 5})), must(ops.MatMul(r.s, qa, qb, ops.QuantizeOutput(0.125, 5))))
			})
		}
	}
}

func TestSameCallSameBits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	a, b := r.random(tensor.F32, dense, 9, 30000), r.random(tensor.F32, dense, 30000, 9)
	first := r.read(must(ops.MatMul(r.s, a.Tensor, b.Tensor)))
	for range 3 {
		require.Equal(t, first, r.read(must(ops.MatMul(r.s, a.Tensor, b.Tensor))))
	}
}

func TestActivationsStayFinite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	values := []float64{-3e38, -1e20, -200, -88, -20, -5, -0.26, -0.24, -1e-6, 0, 1e-6, 0.24, 0.26, 1, 5, 20, 89, 200, 1e20, 3e38, math.NaN()}
	x, one := r.values(tensor.F32, values, len(values), 1), r.values(tensor.F32, []float64{1}, 1, 1)
	for _, act := range activations {
		want := must(reference.Mul(x.of(), one.of(), 1, reference.Output{DType: tensor.F32, Activation: act.host}))
		r.agrees(want, must(ops.Mul(r.s, x.Tensor, one.Tensor, act.option)))
		r.agrees(want, must(ops.MatMul(r.s, x.Tensor, one.Tensor, act.option)))
	}
}
