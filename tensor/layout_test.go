package tensor_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

// positions returns where each element of a layout lies, in row-major order.
func positions(l tensor.Layout) []float64 {
	all := make([]int32, 4096)
	for i := range all {
		all[i] = int32(i)
	}
	return must(must(tensor.FromSlice(all, len(all))).View(l)).Float64s()
}

func TestSliceFollowsNumPy(t *testing.T) {
	for text, want := range map[string][]float64{
		":": {0, 1, 2, 3, 4}, "1::2": {1, 3}, "::-1": {4, 3, 2, 1, 0}, "-2:": {3, 4}, "3:0:-2": {3, 1}, "-99:99:3": {0, 3},
		"3:1": {}, "5:": {}, "-1": {4}, "99::-9223372036854775808": {4}, ":-99:-4": {4, 0},
	} {
		require.Equal(t, want, positions(must(must(tensor.Dense(5)).Slice(must(tensor.ParseSlice(text))...))), text)
	}
}

func TestReshapeKeepsEveryPosition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 4}), 3, 3).Draw(t, "sizes")
		l := must(must(tensor.Dense(sizes[0], 2*sizes[1], sizes[2])).Slice(tensor.All(), tensor.All().Step(rapid.SampledFrom([]int{1, 2, -1}).Draw(t, "step"))))
		l = must(l.Permute(rapid.Permutation([]int{0, 1, 2}).Draw(t, "order")...))
		require.Equal(t, positions(l), positions(must(l.Reshape(l.Size(0), 1, l.Size(1), -1))), "adding an axis always works")
		if reshaped, err := l.Reshape(append(rapid.SliceOfN(rapid.IntRange(1, 6), 0, 3).Draw(t, "shape"), -1)...); err == nil {
			require.Equal(t, positions(l), positions(reshaped))
		}
	})
}

func TestReorder(t *testing.T) {
	for rank, want := range map[int]tensor.Shape{3: {5, 6, 4}, 4: {3, 5, 6, 4}, 6: {1, 2, 3, 5, 6, 4}} {
		l := must(tensor.Dense([]int{1, 2, 3, 4, 5, 6}[6-rank:]...))
		nhwc := must(l.Reorder(tensor.NCHW, tensor.NHWC))
		require.Equal(t, want, nhwc.Shape())
		require.Equal(t, l, must(nhwc.Reorder(tensor.NHWC, tensor.NCHW)))
	}
}

func TestWindows(t *testing.T) {
	backwards := must(must(tensor.Dense(6)).Slice(tensor.All().Step(-1)))
	sliding, apart := must(backwards.Windows(0, 3, 2)), must(backwards.Windows(-1, 2, 3))
	require.Equal(t, "[2 3] [5 4 3 3 2 1] true", fmt.Sprint(sliding.Shape(), positions(sliding), sliding.Overlaps()))
	require.Equal(t, "[2 2] [5 4 2 1] false", fmt.Sprint(apart.Shape(), positions(apart), apart.Overlaps()))
	for _, err := range []error{
		errorOf(backwards.Windows(0, 7, 1)), errorOf(backwards.Windows(0, 0, 1)), errorOf(backwards.Windows(0, 2, 0)), errorOf(backwards.Windows(1, 2, 1)),
		errorOf(must(tensor.Dense(2, 2, 2, 2, 2, 2)).Windows(0, 2, 1)),
	} {
		require.ErrorIs(t, err, tensor.ErrShape)
	}
}

func TestBadViews(t *testing.T) {
	l := must(tensor.Dense(2, 3))
	for says, err := range map[string]error{
		"rank 7": errorOf(tensor.Dense(1, 1, 1, 1, 1, 1, 1)), "negative": errorOf(tensor.Dense(-1)), "overflows": errorOf(tensor.Dense(0, 1<<40, 1<<40)),
		"repeats axis 0": errorOf(l.Permute(0, -2)), "has 1 axes": errorOf(l.Permute(0)), "axis 2 is out of range": errorOf(l.Permute(0, 2)),
		"step is 0": errorOf(l.Slice(tensor.All().Step(0))), "index 2 is out of range": errorOf(l.Slice(tensor.Index(2))),
		"not a whole number": errorOf(tensor.ParseSlice("1:x")), "(3 != 4)": errorOf(l.Broadcast(2, 4)),
		"6 elements": errorOf(l.Reshape(4, -1)), "copy it first": errorOf(l.Transpose().Reshape(6)), "at least 3 axes": errorOf(l.Reorder(tensor.NCHW, tensor.NHWC)),
		"leaves a buffer": errorOf(must(tensor.NewArray(tensor.U8, 5)).View(l)), "too large": errorOf(tensor.NewArray(tensor.F32, 1<<50)),
	} {
		require.ErrorIs(t, err, tensor.ErrShape, says)
		require.ErrorContains(t, err, says)
	}
}

func TestPromote(t *testing.T) {
	want := []string{ // rows and columns: f32 f16 bf16 i32 i16 i8 u8
		"f32 f32 f32 f32 f32 f32 f32 ", "f32 f16 f32 f32 f32 f16 f16 ", "f32 f32 bf16 f32 f32 bf16 bf16 ", "f32 f32 f32 i32 i32 i32 i32 ",
		"f32 f32 f32 i32 i16 i16 i16 ", "f32 f16 bf16 i32 i16 i8 i16 ", "f32 f16 bf16 i32 i16 i16 u8 ",
	}
	types := []tensor.DType{tensor.F32, tensor.F16, tensor.BF16, tensor.I32, tensor.I16, tensor.I8, tensor.U8}
	for i, a := range types {
		row := ""
		for _, b := range types {
			row += tensor.Promote(a, b).String() + " "
		}
		require.Equal(t, want[i], row)
	}
}

// The reference reads these too, so they are stated here apart from the table that generates them.
func TestDTypes(t *testing.T) {
	for dtype, want := range map[tensor.DType]string{
		tensor.F32: "f32 4 true -3.4028234663852886e+38 3.4028234663852886e+38", tensor.F16: "f16 2 true -65504 65504",
		tensor.BF16: "bf16 2 true -3.3895313892515355e+38 3.3895313892515355e+38", tensor.I32: "i32 4 false -2.147483648e+09 2.147483647e+09",
		tensor.I16: "i16 2 false -32768 32767", tensor.I8: "i8 1 false -128 127", tensor.U8: "u8 1 false 0 255",
		0: "DType(0) 0 false 0 0", 255: "DType(255) 0 false 0 0",
	} {
		low, high := dtype.Limits()
		require.Equal(t, want, fmt.Sprint(dtype, dtype.Size(), dtype.IsFloat(), low, high))
		parsed, err := tensor.ParseDType(dtype.String())
		require.Equal(t, dtype.Valid(), err == nil && parsed == dtype)
	}
}

func TestFromFloat64sRoundsOnce(t *testing.T) {
	halves := must(tensor.FromFloat64s(tensor.F16, []float64{1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, 65519.9, math.Inf(-1)}, 4))
	require.Equal(t, []float64{1 + 0x1p-10, 1, 65504, math.Inf(-1)}, halves.Float64s())
	require.Equal(t, []float64{2, -128, 127}, must(tensor.FromFloat64s(tensor.I8, []float64{2.5, -128.5, 127.4}, 3)).Float64s())
}

func TestFromFloat64sRefusesWhatDoesNotFit(t *testing.T) {
	for dtype, values := range map[tensor.DType][]float64{
		tensor.F32: {1e300, -3.5e38}, tensor.F16: {65520}, tensor.BF16: {3.4e38},
		tensor.I32: {1 << 40, 1 << 31, math.NaN(), math.Inf(-1)}, tensor.I16: {-32769}, tensor.I8: {127.5}, tensor.U8: {-1, 256},
	} {
		for _, x := range values {
			_, err := tensor.FromFloat64s(dtype, []float64{0, x}, 2)
			require.ErrorIs(t, err, tensor.ErrType)
			require.EqualError(t, err, fmt.Sprintf("element 1: %v does not fit in %v", x, dtype))
		}
	}
}

func FuzzParseSlice(f *testing.F) {
	for _, seed := range []string{"3:24,1::2", "::-1", "-1,", "::0", ":::", "9223372036854775807:-9223372036854775808:-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ranges, err := tensor.ParseSlice(text)
		if l, sliceErr := must(tensor.Dense(4, 5)).Slice(ranges...); err == nil && sliceErr == nil {
			low, high := l.Span()
			require.True(t, low >= 0 && high <= 20)
		}
	})
}
