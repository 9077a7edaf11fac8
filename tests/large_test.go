package tests

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// On a GPU both tensors have more than 2^31 elements, and the f16 one more than 4 GiB, which takes
// sparse binding. On lavapipe they pass the range of a descriptor.
func TestBothEndsOfAHugeTensor(t *testing.T) {
	const columns = 65_544
	for dtype, rows := range map[tensor.DType]int{tensor.I8: 65_000, tensor.F16: 33_000} {
		if target.Limits.Range <= 128<<20 {
			rows /= 31
		} else if shared.Device().Memory < 12<<30 || target.CPU {
			rows /= 1000
		}
		r := rigOn(t, open(t))
		left, right := r.wholes(dtype, dense, rows, 1), r.wholes(dtype, dense, columns)
		huge, err := ops.Mul(r.s, left.Tensor, right.Tensor)
		t.Logf("%d %v elements; the largest allocation is %d bytes; error: %v", rows*columns, dtype, shared.Device().MaxTensor, err)
		if rows*columns*dtype.Size() > shared.Device().MaxTensor {
			require.ErrorIs(t, err, engine.ErrOutOfMemory)
			require.ErrorContains(t, err, "largest allocation")
			continue
		}
		require.NoError(t, err)
		must(ops.Mul(r.s, huge, right.Tensor, ops.Into(huge)))
		product := must(ops.MatMul(r.s, huge, right.Tensor, ops.OutType(tensor.I32)))

		for _, end := range []tensor.Range{tensor.To(8), tensor.From(-8)} {
			want := must(hostMul(reference.Of(must(left.host.View(must(left.host.Layout().Slice(end))))), right.of(), reference.Output{DType: dtype}))
			want = must(hostMul(reference.Of(want.Array()), right.of(), reference.Output{DType: dtype}))
			r.agrees(want, must(huge.Slice(end)))
			p := reference.Product{A: reference.Of(want.Array()), B: right.of(), Alpha: 1}
			r.agrees(must(reference.MatMul(p, reference.Output{DType: tensor.I32})), must(product.Slice(end)))
		}
	}
}
