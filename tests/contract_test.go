package tests

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func TestContractProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		equation, twins := drawEquation(t, r, 3, 4, 3)
		var hosts []*tensor.Array
		var operands []*engine.Tensor
		for _, x := range twins {
			hosts, operands = append(hosts, x.host), append(operands, x.Tensor)
		}
		want := must(reference.Contract(equation, hosts, reference.Output{DType: sumType(hosts[0].DType())}))
		r.check(want, drawForm(t, len(want.Shape())), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Contract(r.s, equation, operands, into)
		})
	})
}

// From the left, the first product would have 2³⁶ elements.
func TestContractTakesAGoodOrder(t *testing.T) {
	t.Parallel()
	const n = 1 << 18
	r := newRig(t)
	ones := func(shape ...int) *engine.Tensor { return r.filled(tensor.F32, 1, shape...) }
	got := must(ops.Contract(r.s, "ij,jk,k->i", []*engine.Tensor{ones(n, 2), ones(2, n), ones(n)}))
	require.Equal(t, slices.Repeat([]float64{2 * n}, n), r.read(got))
}

func TestBiasProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		dtype, shape := rapid.SampledFrom(factors).Draw(t, "type"), append(drawShape(t, 1, 2, 40), rapid.SampledFrom([]int{1, 9, 32}).Draw(t, "n"))
		a, b := r.random(dtype, dense, append(slices.Clone(shape[:len(shape)-1]), 17)...), r.random(dtype, dense, 17, shape[len(shape)-1])
		bias := drawOperand(t, r, allTypes, drawBroadcast(t, shape))
		p, options := reference.Product{A: a.of(), B: b.of(), Alpha: 2}, []ops.Option{ops.Alpha(2), ops.Bias(bias.Tensor), ops.Activate(ops.ReLU)}
		if rapid.Bool().Draw(t, "with c") {
			c := drawOperand(t, r, allTypes, shape)
			p.C, p.Beta, options = c.host, -1, append(options, ops.AddC(c.Tensor, -1))
		}
		want := must(reference.MatMulWithBias(p, bias.host, reference.Output{DType: tensor.F32, Activation: reference.ReLU()}))
		r.check(want, drawForm(t, len(shape)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, b.Tensor, append(options, into)...)
		})
	})
}
