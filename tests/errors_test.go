package tests

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadCallsNameTheirCause(t *testing.T) {
	r := newRig(t)
	s := r.s
	f := func(shape ...int) *engine.Tensor { return must(engine.Zeros(s, tensor.F32, shape...)) }
	of := func(dtype tensor.DType) *engine.Tensor { return must(engine.Zeros(s, dtype, 2, 2)) }
	topK := func(x *engine.Tensor, k int) error {
		_, _, err := ops.TopK(s, x, k)
		return err
	}
	huge, none := must(f(1).Broadcast(1<<25)), (*engine.Tensor)(nil)
	for _, c := range []struct {
		err, kind error
		says      string
	}{
		{errorOf(ops.MatMul(s, f(2, 37), f(41, 2))), tensor.ErrShape, "matmul: inner sizes differ: a is [2 37], b is [41 2] (37 != 41)"},
		{errorOf(ops.MatMul(s, f(11, 2, 2), f(13, 2, 2))), tensor.ErrShape, "(11 != 13)"},
		{errorOf(ops.MatMul(s, f(), f(2))), tensor.ErrShape, "a has no axes"},
		{errorOf(ops.MatMul(s, f(4, 4), f(4, 4), ops.AddC(f(19), 1))), tensor.ErrShape, "c does not fit"},
		{errorOf(ops.MatMul(s, of(tensor.I16), of(tensor.F32))), tensor.ErrType, "cannot multiply i16 by f32"},
		{errorOf(ops.MatMul(s, f(2, 2), f(2, 2), ops.Into(f(2, 3)))), tensor.ErrShape, "the output is [2 3]"},
		{errorOf(ops.MatMul(s, f(2, 2), f(2, 2), ops.Scale(2))), ops.ErrOption, "Scale does not apply"},
		{errorOf(ops.MatMul(s, none, f(2))), engine.ErrArgument, "a is nil"},
		{errorOf(ops.MatMul(nil, f(2), f(2))), engine.ErrArgument, "stream is nil"},
		{errorOf(ops.Mul(s, f(2, 23), f(29))), tensor.ErrShape, "mul: shapes [2 23] and [29] do not broadcast on axis -1 (23 != 29)"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Into(must(f(1).Broadcast(2))))), tensor.ErrShape, "broadcast view"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Into(nil))), ops.ErrOption, "nil tensor"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Round(ops.HalfUp))), ops.ErrOption, "Round does not apply to an output of f32"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Scale(math.NaN()))), ops.ErrOption, "Scale was given NaN; it must be within f32's range"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Round(9))), ops.ErrOption, "Rounding(9); it takes HalfEven, HalfUp or TowardZero"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Activate(0))), ops.ErrOption, "Activation(0); it takes ReLU, "},
		{errorOf(ops.Mul(s, f(2), f(2), ops.OutType(9))), ops.ErrOption, "DType(9); it takes F32, "},
		{errorOf(ops.Mul(s, f(2), f(2), ops.QuantizeOutput(-1, 0))), ops.ErrOption, "the scale -1; it must be positive, from 1.2e-38"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Clamp(0, math.NaN()))), ops.ErrOption, "the bounds 0 and NaN"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.SkipOutOfRange())), ops.ErrOption, "SkipOutOfRange does not apply"},
		{errorOf(ops.MatMul(s, f(2), f(2), ops.AddC(f(), 1e39))), ops.ErrOption, "AddC was given the beta 1e+39"},
		{errorOf(ops.MatMul(s, f(2), f(2), ops.AddC(nil, 1))), ops.ErrOption, "AddC was given a nil tensor"},
		{errorOf(ops.Sum(s, f(2), nil, ops.Alpha(math.Inf(1)))), ops.ErrOption, "Alpha was given +Inf"},
		{errorOf(ops.RMSNorm(s, f(2), nil, ops.Epsilon(-1))), ops.ErrOption, "Epsilon was given -1; it must be from 0 to"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.Clamp(2, 1))), ops.ErrOption, "Clamp was given the bounds 2 and 1; the first must be at most the second"},
		{errorOf(ops.Mul(s, f(2), f(2), ops.QuantizeOutput(1, 0))), tensor.ErrType, "must be u8, i8 or i16"},
		{errorOf(ops.Mul(s, ops.Quantized{Tensor: of(tensor.U8), Scale: 1, Zero: 256}, 2)), ops.ErrOption, "zero point of a is 256"},
		{errorOf(ops.Mul(s, ops.Quantized{Tensor: of(tensor.U8), Scales: f(3)}, 2)), tensor.ErrShape, "scales of a"},
		{errorOf(ops.Mul(s, 1, 2)), engine.ErrArgument, "both operands are scalars"},
		{errorOf(ops.Add(s, of(tensor.I32), 1<<40)), tensor.ErrType, "does not fit"},
		{errorOf(ops.Mul(s, huge, must(huge.Reshape(-1, 1)))), engine.ErrOutOfMemory, "largest allocation"},
		{errorOf(ops.Sum(s, f(2, 3), []int{2})), tensor.ErrShape, "axis 2 is out of range"},
		{errorOf(ops.Sum(s, f(2, 3), []int{1, -1})), tensor.ErrShape, "given twice"},
		{errorOf(ops.Softmax(s, of(tensor.I8), 0)), tensor.ErrType, "x is i8"},
		{errorOf(ops.LayerNorm(s, f(2, 3), f(2), nil)), tensor.ErrShape, "gain"},
		{errorOf(ops.Gather(s, f(2), f(2), 0)), tensor.ErrType, "indices are f32"},
		{errorOf(ops.Gather(s, f(1, 1, 1, 1, 1, 1), of(tensor.I32), 0)), tensor.ErrShape, "rank 7"},
		{topK(f(2, 5), 6), tensor.ErrShape, "k is 6, but the rows of [2 5] have 5"},
		{errorOf(ops.Einsum(s, "ij,j$", f(2, 2), f(2, 2))), ops.ErrEquation, `'$' at position 5`},
		{errorOf(ops.Einsum(s, "ij,jk", f(2, 2), nil)), ops.ErrEquation, "has 2 operands, but 1"},
		{errorOf(ops.Einsum(s, "ij->k", f(2, 2), nil)), ops.ErrEquation, "'k' in its output"},
		{errorOf(ops.Einsum(s, "ij->ii", f(2, 2), nil)), ops.ErrEquation, "repeats 'i'"},
		{errorOf(ops.Einsum(s, "ijk", f(2, 2), nil)), tensor.ErrShape, "names 3 axes"},
		{errorOf(ops.Einsum(s, "ij,jk", f(2, 3), f(4, 2))), tensor.ErrShape, "sizes differ for 'j' in \"ij,jk\" (3 != 4)"},
		{errorOf(ops.MatMul(s, f(4, 4), f(4, 4), ops.Bias(f(19)))), tensor.ErrShape, "bias does not fit"},
		{errorOf(ops.MatMul(s, f(4, 4), f(4, 4), ops.Bias(nil))), ops.ErrOption, "Bias was given a nil tensor"},
		{errorOf(ops.Contract(s, "", nil)), engine.ErrArgument, "there are no operands"},
		{errorOf(ops.Contract(s, "i", slices.Repeat([]*engine.Tensor{f(2)}, 13))), engine.ErrLimit, "the most is 12"},
		{errorOf(ops.Contract(s, "i,i,i", []*engine.Tensor{f(2), nil, f(2)})), engine.ErrArgument, "operand 2 is nil"},
		{errorOf(ops.Contract(s, "i,ij,j", []*engine.Tensor{f(2), f(2, 3), f(4)})), tensor.ErrShape, "sizes differ for 'j'"},
		{errorOf(ops.Mean(s, f(2, 3), []int{2})), tensor.ErrShape, "mean: axis 2 is out of range"},
		{errorOf(ops.ArgMax(s, f(2), nil, ops.Into(f()))), tensor.ErrType, "indices are i32, but the output is f32"},
		{errorOf(ops.ArgMax(s, must(f(1).Broadcast(1<<32)), nil)), engine.ErrLimit, "indices beyond i32"},
		{errorOf(ops.CumSum(s, f(), 0)), tensor.ErrShape, "cumsum: axis 0 is out of range"},
		{errorOf(ops.CumSum(s, of(tensor.U8), 0, ops.OutType(tensor.U8))), tensor.ErrType, "the sums of u8 cannot be stored as u8"},
		{errorOf(ops.Concat(s, nil, 0)), engine.ErrArgument, "there are no parts"},
		{errorOf(ops.Concat(s, []*engine.Tensor{f(2, 3), f(2, 4)}, 0)), tensor.ErrShape, "part 1 has shape [2 4], and part 0 has [2 3]; only axis 0 may differ"},
		{errorOf(ops.Pad(s, f(2, 3), []ops.Width{{}}, ops.Edge())), tensor.ErrShape, "there are 1 widths, but shape [2 3] has 2 axes"},
		{errorOf(ops.Pad(s, f(2), []ops.Width{{Before: -1}}, ops.Edge())), tensor.ErrShape, "cannot be widened by -1 and 0"},
		{errorOf(ops.Pad(s, f(0), []ops.Width{{Before: 1}}, ops.Reflect())), tensor.ErrShape, "no element to repeat"},
		{errorOf(ops.Pad(s, of(tensor.U8), make([]ops.Width, 2), ops.Constant(-1))), tensor.ErrType, "u8 cannot hold the value -1"},
		{errorOf(ops.ScatterAdd(s, f(2), f(2), f(2), 0)), tensor.ErrType, "the indices are f32, not integers"},
		{errorOf(ops.ScatterAdd(s, of(tensor.I32), of(tensor.I32), f(2), 0)), tensor.ErrType, "cannot add f32 values to i32"},
		{errorOf(ops.ScatterAdd(s, f(5), of(tensor.I32), f(3), 0)), tensor.ErrShape, "the values do not suit x, [5], and the indices, [2 2]"},
		{errorOf(ops.Range(s, -1)), tensor.ErrShape, "range: "},
		{errorOf(ops.Range(s, 1<<31)), engine.ErrLimit, "beyond i32"},
		{errorOf(ops.Full(s, tensor.I8, 0.5, 2)), tensor.ErrType, "i8 cannot hold the value 0.5"},
		{errorOf(f(4).Windows(0, 5, 1)), tensor.ErrShape, "window"},
		{errorOf(ops.Copy(s, 0, ops.Into(must(f(4).Windows(0, 2, 1))))), tensor.ErrShape, "overlap"},
		{engine.Write(s, must(f(3).Windows(0, 2, 1)), []float32{1, 2, 3, 4}), tensor.ErrShape, "overlap"},
		{errorOf(engine.Zeros(s, tensor.F32, 1, 1, 1, 1, 1, 1, 1)), tensor.ErrShape, "rank 7"},
		{errorOf(engine.Zeros(s, tensor.F32, 1<<40, 1<<40)), tensor.ErrShape, "overflows"},
		{errorOf(engine.Upload(s, []float32{1, 2}, 3)), tensor.ErrShape, "needs 3"},
		{errorOf(engine.Read[int32](s, f(2))), tensor.ErrType, "holds f32"},
		{errorOf(engine.Read[float32](s, must(huge.Broadcast(1<<25, 1<<25)))), engine.ErrOutOfMemory, "larger than"},
		{engine.Write(s, must(f(1).Broadcast(2)), []float32{1, 2}), tensor.ErrShape, "broadcast view"},
		{errorOf(engine.Open(engine.Device("no such card"))), engine.ErrNoDevice, shared.Device().Name},
	} {
		require.ErrorIs(t, c.err, c.kind, c.says)
		require.ErrorContains(t, c.err, c.says)
	}
}

func TestEnumsPrintTheirNames(t *testing.T) {
	require.Equal(t, "[HalfEven HalfUp TowardZero Rounding(3)]", fmt.Sprintf("%v", []ops.Rounding{0, 1, 2, 3}))
	require.Equal(t, "[HalfEven HalfUp TowardZero Rounding(3)]", fmt.Sprintf("%v", []reference.Rounding{0, 1, 2, 3}))
	require.Equal(t, "[ReLU ReLU6 Sigmoid Tanh SiLU GELU Activation(7)]", fmt.Sprintf("%v", []ops.Activation{1, 2, 3, 4, 5, 6, 7}))
}
