package reference_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func TestKnownTermsAndMoves(t *testing.T) {
	matrix, f32 := array(tensor.F32, tensor.Shape{2, 2}, 1, 3, 4, 4), reference.Output{DType: tensor.F32}
	x, line, places := reference.TermOf(matrix), row(tensor.F32, 1, 2, 3), row(tensor.I32, 2, -1, 2)
	for want, got := range map[string]*reference.Result{
		"[2 1] [2 4]":           must(x.Mean(1).Result()),
		"[2 1] [1 0]":           must(x.Variance(1).Result()),
		"[1 2] [4 12]":          must(x.Prod(0).Result()),
		"[] [2]":                must(x.ArgMax().Result()),
		"[2 2] [-1 -1 2 2]":     must(reference.Where(x.Greater(reference.Int(3)), x.Sqrt(), reference.Float(-1)).Result()),
		"[3] [1 3 6]":           must(reference.CumSum(line, 0, f32)),
		"[6] [3 2 1 2 3 2]":     must(reference.Pad(line, [][2]int{{2, 1}}, reference.Reflect, 0)),
		"[6] [1 2 3 2 -1 2]":    must(reference.Concat([]*tensor.Array{line, places}, 0, f32)),
		"[3] [1 2 7]":           must(reference.ScatterAdd(line, row(tensor.I32, 2, 3, 2), line, 0, reference.Skip)),
		"[3] [1 2 9]":           must(reference.ScatterAdd(line, places, line, 0, reference.Refuse)),
		"[2 2] [73 99 132 172]": must(reference.Contract("ij,jk,kl", []*tensor.Array{matrix, matrix, matrix}, f32)),
	} {
		require.Equal(t, want, fmt.Sprint(got.Shape(), got.Float64s()))
	}
}

func TestTermsBoundsAreTight(t *testing.T) {
	of := func(values ...float64) reference.Term { return reference.TermOf(row(tensor.F32, values...)) }
	half := reference.TermOf(row(tensor.F16, 2048))
	for name, c := range map[string]struct {
		term         reference.Term
		right, wrong float64
	}{
		"a large angle":           {of(1e6).Sin(), math.Sin(1e6), math.Sin(1e6) * (1 + 1e-6)},
		"a negative base":         {of(-2).Pow(reference.Int(3)), -8, math.NaN()},
		"a cast rounds":           {of(2049).Cast(tensor.F16).Cast(tensor.F32), 2048, 2049},
		"a step may be rounded":   {half.Add(reference.Int(1)).Sub(half), 0, 2},
		"or may not be":           {half.Add(reference.Int(1)).Sub(half), 1, -1},
		"a large mean":            {of(1e6-1, 1e6+1).Variance(0), 1, 1.001},
		"the first of two maxima": {of(1, 5, 5).ArgMax(0), 1, 2},
		"no overflow":             {of(1000, 1000).LogSumExp(0), 1000 + math.Ln2, 1000.7},
	} {
		want := must(c.term.Result())
		dtype := want.Array().DType()
		require.NoError(t, want.Check(row(dtype, c.right)), name)
		require.ErrorIs(t, want.Check(row(dtype, c.wrong)), reference.ErrMismatch, name)
	}
}
