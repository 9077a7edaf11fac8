package tests

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// On a GPU the tensor has more than 2^31 elements and 4 GiB. On a CPU driver it passes lavapipe's descriptor range.
func TestBothEndsOfAHugeTensor(t *testing.T) {
	rows, columns := 33_000, 65_544
	if shared.Device().Memory < 12<<30 || target.CPU {
		rows = 1030
	}
	r := rigOn(t, open(t))
	left, right := r.wholes(tensor.F16, dense, rows, 1), r.wholes(tensor.F16, dense, columns)
	t.Logf("%d elements, %d bytes; the largest allocation is %d", rows*columns, 2*rows*columns, shared.Device().MaxTensor)
	huge, err := ops.Mul(r.s, left.Tensor, right.Tensor)
	if 2*rows*columns > shared.Device().MaxTensor {
		require.ErrorIs(t, err, engine.ErrOutOfMemory)
		require.ErrorContains(t, err, "largest allocation")
		return
	}
	require.NoError(t, err)
	must(ops.Mul(r.s, huge, right.Tensor, ops.Into(huge)))
	product := must(ops.MatMul(r.s, huge, right.Tensor, ops.OutType(tensor.F32)))

	half, full := reference.Output{DType: tensor.F16}, reference.Output{DType: tensor.F32}
	for _, end := range []tensor.Range{tensor.To(8), tensor.From(-8)} {
		want := must(hostMul(reference.Of(must(left.host.View(must(left.host.Layout().Slice(end))))), right.of(), half))
		want = must(hostMul(reference.Of(want.Array()), right.of(), half))
		r.agrees(want, must(huge.Slice(end)))
		r.agrees(must(reference.MatMul(reference.Product{A: reference.Of(want.Array()), B: right.of(), Alpha: 1}, full)), must(product.Slice(end)))
	}
}
