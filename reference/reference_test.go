package reference_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func array(dtype tensor.DType, shape tensor.Shape, values ...float64) *tensor.Array {
	return must(tensor.FromFloat64s(dtype, values, shape...))
}

func row(dtype tensor.DType, values ...float64) *tensor.Array {
	return array(dtype, tensor.Shape{len(values)}, values...)
}

func TestKnownAnswers(t *testing.T) {
	f32 := reference.Output{DType: tensor.F32}
	a, b := array(tensor.F32, tensor.Shape{2, 1, 2}, 1, 2, 3, 4), array(tensor.F32, tensor.Shape{2, 2}, 5, 6, 7, 8)
	halves, one := reference.Of(array(tensor.I8, tensor.Shape{4}, -3, -1, 1, 127)), reference.Of(array(tensor.I8, nil, 3))
	rounded := func(r reference.Rounding, saturate bool) *reference.Result {
		return must(reference.Mul(halves, one, 0.5, reference.Output{DType: tensor.I8, Rounding: r, Saturate: saturate}))
	}
	for want, got := range map[string]*reference.Result{
		"[2 1 2] [19 22 43 50]":           must(reference.MatMul(reference.Product{A: reference.Of(a), B: reference.Of(b), Alpha: 1}, f32)),
		"[2 2 2] [5 12 7 16 15 24 21 32]": must(reference.Mul(reference.Of(a), reference.Of(b), 1, f32)),
		"[2 2] [19 43 22 50]":             must(reference.Einsum("...ij,jk->k...", a, b, f32)),
		"[] [13]":                         must(reference.Einsum("ii", b, nil, f32)),
		"[2] [12 14]":                     must(reference.Sum(b, []int{0}, 1, f32)),
		"[2] [-1 1]":                      must(reference.LayerNorm(array(tensor.F32, tensor.Shape{2}, 3, 7), nil, nil, 0, f32)),
		"[3] [0.5 0 0.5]":                 must(reference.Softmax(array(tensor.F32, tensor.Shape{3}, 9, math.Inf(-1), 9), 0, f32)),
		"[2 3] [6 5 0 8 7 0]":             must(reference.Gather(b, array(tensor.I32, tensor.Shape{3}, 1, -2, 2), 1, reference.Skip)),
		"[4] [-4 -2 2 -66]":               rounded(reference.HalfEven, false),
		"[4] [-4 -1 2 127]":               rounded(reference.HalfUp, true),
		"[4] [-4 -1 1 -66]":               rounded(reference.TowardZero, false),
	} {
		require.Equal(t, want, fmt.Sprint(got.Shape(), got.Float64s()))
	}
}

func TestCheckFailsOnPlantedErrors(t *testing.T) {
	x := reference.Of(array(tensor.U8, tensor.Shape{2}, 3, 200))
	for dtype, wrong := range map[tensor.DType][]float64{tensor.F32: {9.00002, math.NaN(), math.Inf(1), 0}, tensor.F16: {9.008}, tensor.U8: {8, 10}} {
		want := must(reference.Mul(x, x, 1, reference.Output{DType: dtype}))
		require.NoError(t, want.Check(want.Array()))
		for _, value := range wrong {
			require.ErrorIs(t, want.Check(array(dtype, tensor.Shape{2}, value, want.Float64s()[1])), reference.ErrMismatch, "%v %v", dtype, value)
		}
		require.ErrorIs(t, want.Check(array(tensor.I32, tensor.Shape{2}, 9, 40000)), reference.ErrMismatch)
	}
}

func TestBoundsAreTight(t *testing.T) {
	f32 := reference.Output{DType: tensor.F32}
	quantized := reference.Output{DType: tensor.U8, Scale: 7}
	tie, one := reference.Of(row(tensor.F32, 45.5)), reference.Of(row(tensor.F32, 1))
	white := row(tensor.U8, slices.Repeat([]float64{255}, 40_000)...)
	for name, c := range map[string]struct {
		result       *reference.Result
		right, wrong []float64
	}{
		"a constant row":  {must(reference.LayerNorm(row(tensor.F32, 3.3, 3.3, 3.3), nil, row(tensor.F32, 1), 1e-12, f32)), []float64{1, 1, 1}, []float64{1, 1, 1 + 0x1p-23}},
		"a large mean":    {must(reference.LayerNorm(row(tensor.F32, 1e6-1, 1e6+1), nil, nil, 0, f32)), []float64{-1, 1}, []float64{-1, 1.00001}},
		"large squares":   {must(reference.RMSNorm(row(tensor.F32, 3e38, -3e38), nil, 1e-5, f32)), []float64{1, -1}, []float64{0, 0}},
		"+Inf in softmax": {must(reference.Softmax(row(tensor.F32, 1, math.Inf(1)), 0, f32)), []float64{math.NaN(), math.NaN()}, []float64{0, math.NaN()}},
		"a tie in mul":    {must(reference.Mul(tie, one, 1, quantized)), []float64{6}, []float64{7}},
		"a tie in sub":    {must(reference.Sub(reference.Of(row(tensor.F32, 46.5)), one, quantized)), []float64{6}, []float64{7}},
		"a tie in a cast": {must(reference.Cast(reference.Operand{Array: row(tensor.U8, 91), Scale: 0.5}, quantized)), []float64{6}, []float64{7}},
		"a tie in matmul": {must(reference.MatMul(reference.Product{A: tie, B: one, Alpha: 1}, quantized)), []float64{6}, []float64{7}},
		"a long product":  {must(reference.MatMul(reference.Product{A: reference.Of(white), B: reference.Of(white), Alpha: 1}, f32)), []float64{2.601e9}, []float64{2.601e9 - 1<<32}},
		"a wide sum":      {must(reference.Sum(row(tensor.I32, 2e9, 2e9), nil, 0.5, reference.Output{DType: tensor.I32})), []float64{2e9}, []float64{2e9 - 1<<31}},
		"a clamped ReLU":  {must(reference.Cast(reference.Of(row(tensor.F32, -2, 9)), reference.Output{DType: tensor.F32, Activation: reference.ReLU().Clamped(-5, 5)})), []float64{0, 5}, []float64{-2, 5}},
	} {
		dtype, shape := c.result.Array().DType(), c.result.Shape()
		require.NoError(t, c.result.Check(array(dtype, shape, c.right...)), name)
		require.ErrorIs(t, c.result.Check(array(dtype, shape, c.wrong...)), reference.ErrMismatch, name)
	}
}

type recorder struct{ said string }

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { r.said = fmt.Sprintf(format, args...) }

func TestCompare(t *testing.T) {
	shape := tensor.Shape{2, 1, 2}
	want := array(tensor.F32, shape, 1, 2, 3, 4)
	off, nan := array(tensor.F32, shape, 1.25, 2, 4, 4), array(tensor.F32, shape, 1, math.NaN(), 3, 4)
	nhwc := array(tensor.F16, tensor.Shape{1, 2, 2}, 1, 3, 2, 4)
	for i, c := range []struct {
		got *tensor.Array
		reference.Tolerance
		ok bool
	}{
		{want, reference.Tolerance{}, true}, {off, reference.Tolerance{}, false},
		{off, reference.Tolerance{Abs: 1}, true}, {off, reference.Tolerance{Abs: 0.9}, false},
		{off, reference.Tolerance{Rel: 0.34}, true}, {off, reference.Tolerance{Rel: 0.3}, false},
		{off, reference.Tolerance{MaxMismatch: 0.5}, true}, {off, reference.Tolerance{MaxMismatch: 0.49}, false},
		{off, reference.Tolerance{Region: must(tensor.ParseSlice(":,:,1"))}, true}, {off, reference.Tolerance{Region: must(tensor.ParseSlice("1"))}, false},
		{off, reference.Tolerance{Mask: array(tensor.U8, tensor.Shape{2}, 0, 1)}, true}, {off, reference.Tolerance{Mask: array(tensor.U8, tensor.Shape{2}, 1, 0)}, false},
		{nan, reference.Tolerance{Abs: math.Inf(1), MaxMismatch: 1}, false},
		{nhwc, reference.Tolerance{GotOrder: tensor.NHWC, WantOrder: tensor.NCHW}, true}, {nhwc, reference.Tolerance{}, false},
	} {
		var tb recorder
		require.Equal(t, c.ok, reference.Assert(&tb, c.got, want, c.Tolerance), i)
		require.Equal(t, c.ok, tb.said == "", i)
	}
	require.Equal(t, "2 of 4 elements differ; the worst is at [1 0 0]: got 4, want 3", must(reference.Compare(off, want, reference.Tolerance{})).String())
	require.True(t, must(reference.Compare(nan, nan, reference.Tolerance{})).OK)
	for _, wrap := range []bool{false, true} {
		require.Equal(t, wrap, must(reference.Compare(array(tensor.U8, nil, 255), array(tensor.U8, nil, 0), reference.Tolerance{Abs: 1, Wrap: wrap})).OK)
	}
}
