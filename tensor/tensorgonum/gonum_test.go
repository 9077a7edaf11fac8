package tensorgonum_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorgonum"
)

func TestRoundTrip(t *testing.T) {
	m := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	a, err := tensorgonum.FromMatrix(m.T(), tensor.F16)
	require.NoError(t, err)
	require.Equal(t, []float64{1, 4, 2, 5, 3, 6}, a.Float64s())
	a, err = a.View(a.Layout().Transpose())
	require.NoError(t, err)
	back, err := tensorgonum.ToDense(a)
	require.NoError(t, err)
	require.True(t, mat.Equal(m, back))

	for _, shape := range []tensor.Shape{{}, {0, 2}, {1, 1, 1}} {
		a, _ := tensor.NewArray(tensor.F32, shape...)
		_, err := tensorgonum.ToDense(a)
		require.ErrorIs(t, err, tensor.ErrShape)
	}
}

func TestAValueThatDoesNotFitIsRefused(t *testing.T) {
	for dtype, x := range map[tensor.DType]float64{tensor.I32: 1 << 40, tensor.F32: 1e300} {
		_, err := tensorgonum.FromMatrix(mat.NewDense(1, 2, []float64{1, x}), dtype)
		require.ErrorIs(t, err, tensor.ErrType)
	}
}
