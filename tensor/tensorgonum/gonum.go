// Package tensorgonum converts between arrays and gonum's matrices. It stands
// apart so that programs that do not use gonum do not import it.
package tensorgonum

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/vktensor/vktensor/tensor"
)

// FromMatrix copies a matrix to an array of rank 2, as [tensor.FromFloat64s] does: a value that the type cannot hold is an error.
func FromMatrix(m mat.Matrix, dtype tensor.DType) (*tensor.Array, error) {
	if dense, ok := m.(*mat.Dense); m == nil || ok && dense == nil {
		return nil, fmt.Errorf("%w: the matrix is nil", tensor.ErrShape)
	}
	rows, columns := m.Dims()
	values := make([]float64, 0, rows*columns)
	for i := range rows {
		for j := range columns {
			values = append(values, m.At(i, j))
		}
	}
	return tensor.FromFloat64s(dtype, values, rows, columns)
}

// ToDense copies an array of rank 2, or of rank 1 as a column, to a matrix. gonum has no empty matrices.
func ToDense(a *tensor.Array) (*mat.Dense, error) {
	if a == nil || !a.DType().Valid() {
		return nil, fmt.Errorf("%w: the array is nil", tensor.ErrShape)
	}
	l := a.Layout()
	if l.Rank() < 1 || l.Rank() > 2 || l.Count() == 0 {
		return nil, fmt.Errorf("%w: a matrix needs one or two axes, none of size 0, not %v", tensor.ErrShape, l.Shape())
	}
	return mat.NewDense(l.Size(0), l.Size(1), a.Float64s()), nil
}
