package tests

import (
	_ "embed"
	encoding "encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

var (
	//go:embed testdata/axpy.spv
	axpyCode []byte
	//go:embed testdata/count.spv
	countCode []byte
)

func axpy(k *engine.Kernel, a float32, count int) *engine.Work {
	return k.Work([3]int{2, (count + 127) / 128, 1}, must(encoding.Append(nil, encoding.LittleEndian, a)))
}

func TestOwnKernelOnAnyView(t *testing.T) {
	k := must(shared.NewKernel("axpy", axpyCode))
	require.Equal(t, [3]int{64, 1, 1}, k.GroupSize())
	rapid.Check(t, func(t *rapid.T) {
		r, shape := newRig(t), drawShape(t, 0, 6, 2000)
		y, x := drawOperand(t, r, floats[:1], shape), drawOperand(t, r, floats[:1], drawBroadcast(t, shape))
		require.NoError(t, r.s.Dispatch(axpy(k, -1, must(shape.Count())), y.Tensor, x.Tensor))
		r.expect(y, must(reference.Sub(y.of(), x.of(), reference.Output{DType: tensor.F32})))
	})
}

func TestOwnKernelInAProgram(t *testing.T) {
	r, k := newRig(t), must(shared.NewKernel("axpy", axpyCode, engine.Constant{ID: 7, Bits: math.Float32bits(100)}))
	rows := r.values(tensor.F32, []float64{1, 2, 3, 4, 5, 6}, 2, 3)
	first, second := must(rows.Slice(tensor.Index(0))), must(rows.Slice(tensor.Index(1)))
	p := must(shared.Record(background, []*engine.Tensor{first}, func(s *engine.Stream, p []*engine.Tensor) error {
		return s.Dispatch(axpy(k, 2, 3), p[0], must(ops.Mul(s, p[0], p[0])))
	}))
	defer p.Close()
	require.NoError(t, p.Run(r.s, second))
	require.NoError(t, p.Run(r.s, first))
	require.Equal(t, []float64{103, 110, 121, 136, 155, 178}, r.read(rows.Tensor))
}

func TestOwnKernelIsCheckedBeforeDispatch(t *testing.T) {
	r, k, count := newRig(t), must(shared.NewKernel("axpy", axpyCode)), must(shared.NewKernel("count", countCode))
	x, one := must(engine.Zeros(r.s, tensor.I32, 5)), [3]int{1, 1, 1}
	require.NoError(t, r.s.Dispatch(count.Work(one, nil), x))
	require.Equal(t, []float64{0, 1, 2, 3, 4}, r.read(x))
	narrow := newRig(t, lowered("range"))
	for _, c := range []struct {
		err, kind error
		says      string
	}{
		{errorOf(shared.NewKernel("k", []byte("#version 450\nvoid main() {}\n"))), engine.ErrKernel, "not SPIR-V"},
		{errorOf(shared.NewKernel("k", axpyCode[:len(axpyCode)/8*4])), engine.ErrKernel, "cut short"},
		{errorOf(shared.NewKernel("k", axpyCode, engine.Constant{ID: 3})), engine.ErrKernel, "constant with id 3"},
		{errorOf(shared.NewKernel("k", countCode, engine.Constant{Bits: 1 << 20})), engine.ErrKernel, "shared memory size is 8388608"},
		{r.s.Dispatch(axpy(k, 1, 5), x), engine.ErrKernel, "2 bindings, but 1 tensors"},
		{r.s.Dispatch(axpy(k, 1, 5), x, nil), engine.ErrArgument, "tensor 1 is nil"},
		{r.s.Dispatch(k.Work(one, nil), x, x), engine.ErrKernel, "take 4 bytes, but 0"},
		{r.s.Dispatch(axpy(k, 1, 5), x, must(x.Slice(tensor.From(1)))), engine.ErrKernel, "overlaps"},
		{r.s.Dispatch(count.Work(one, nil), must(x.Slice(tensor.From(1)))), engine.ErrKernel, "include vktensor_v1.glsl"},
		{r.s.Dispatch(count.Work([3]int{1, 1 << 30, 1}, nil), x), engine.ErrLimit, "on axis 1"},
		{narrow.s.Dispatch(count.Work(one, nil), must(engine.Zeros(narrow.s, tensor.I32, 1000))), engine.ErrLimit, "spans 4000 bytes"},
		{r.s.Dispatch(nil), engine.ErrArgument, "nil"},
	} {
		require.ErrorIs(t, c.err, c.kind, c.says)
		require.ErrorContains(t, c.err, c.says)
	}
}
