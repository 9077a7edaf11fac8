package reference

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// Operand is an array whose elements q stand for Scale × Scales × (q - Zero).
// A Scale of 0, and nil Scales, count as 1.
type Operand struct {
	Array  *tensor.Array
	Scale  float64
	Zero   int
	Scales *tensor.Array // broadcasts against Array
}

// Of returns the operand whose elements stand for themselves.
func Of(a *tensor.Array) Operand { return Operand{Array: a} }

// grid is real values in row-major order.
type grid struct {
	shape   tensor.Shape
	values  []float64
	integer bool // they are an integer array's own elements
}

var errNil = fmt.Errorf("%w: an array is nil", tensor.ErrType)

func gridOf(o Operand) (grid, error) {
	if o.Array == nil || !o.Array.DType().Valid() {
		return grid{}, errNil
	}
	g := grid{o.Array.Shape(), o.Array.Float64s(), !o.Array.DType().IsFloat() && o.Scale == 0 && o.Scales == nil}
	scales := grid{values: []float64{1}}
	if o.Scales != nil {
		var err error
		if scales, err = broadcastable(o.Scales, g.shape); err != nil {
			return g, err
		}
	}
	if o.Scale != 0 || o.Zero != 0 || o.Scales != nil {
		for i, at := range coordinates(g.shape) {
			g.values[i] = cmp.Or(o.Scale, 1) * scales.at(at) * (g.values[i] - float64(o.Zero))
		}
	}
	return g, nil
}

func gridsOf(a, b Operand) (x, y grid, err error) {
	if x, err = gridOf(a); err == nil {
		y, err = gridOf(b)
	}
	return x, y, err
}

// broadcastable returns an array's grid, if it broadcasts to the shape.
func broadcastable(a *tensor.Array, shape tensor.Shape) (grid, error) {
	g, err := gridOf(Of(a))
	if err != nil {
		return g, err
	}
	if both, err := tensor.Broadcast(g.shape, shape); err != nil || !slices.Equal(both, shape) {
		return g, fmt.Errorf("%w: %v does not broadcast to %v", tensor.ErrShape, g.shape, shape)
	}
	return g, nil
}

// index returns the position of a coordinate, which may have more axes and is broadcast.
func (g grid) index(at []int) int {
	i := 0
	for axis, size := range g.shape {
		if i *= size; size > 1 {
			i += at[len(at)-len(g.shape)+axis]
		}
	}
	return i
}

func (g grid) at(at []int) float64 { return g.values[g.index(at)] }

// coordinates yields each position of a shape, and its coordinate in a slice that it reuses.
func coordinates(shape tensor.Shape) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		if slices.Contains(shape, 0) {
			return
		}
		at := make([]int, len(shape))
		for i := 0; yield(i, at); i++ {
			axis := len(at) - 1
			for ; axis >= 0 && at[axis] == shape[axis]-1; axis-- {
				at[axis] = 0
			}
			if axis < 0 {
				return
			}
			at[axis]++
		}
	}
}
