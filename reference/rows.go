package reference

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// rowsOf yields the positions of each line of g along an axis.
func rowsOf(g grid, axis int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		starts, row := slices.Clone(g.shape), make([]int, g.shape[axis])
		starts[axis] = 1
		for _, start := range coordinates(starts) {
			at := slices.Clone(start)
			for j := range row {
				at[axis] = j
				row[j] = g.index(at)
			}
			if !yield(row) {
				return
			}
		}
	}
}

func gridAndAxis(x *tensor.Array, axis int) (grid, int, error) {
	g, err := gridOf(Of(x))
	if err == nil {
		axis, err = x.Layout().Axis(axis)
	}
	return g, axis, err
}

// rowError bounds the relative error of a sum of n terms of one sign, taken in parts.
func rowError(n int) float64 { return ulp * (16 + math.Sqrt(float64(n))) }

// Softmax returns the softmax of x along an axis. -Inf entries, and wholly masked rows, give 0.
// A row that holds NaN or +Inf gives NaN throughout.
func Softmax(x *tensor.Array, axis int, out Output) (*Result, error) {
	g, axis, err := gridAndAxis(x, axis)
	if err != nil {
		return nil, err
	}
	r, err := newResult(g.shape, out)
	if err != nil {
		return nil, err
	}
	for row := range rowsOf(g, axis) {
		top, sum := math.Inf(-1), 0.0
		for _, i := range row {
			top = max(top, g.values[i])
		}
		if math.IsInf(top, -1) {
			continue
		}
		for _, i := range row {
			sum += math.Exp(g.values[i] - top)
		}
		for _, i := range row {
			// Vulkan allows exp(x) an error of 3 + 2|x| units.
			y, distance := math.Exp(g.values[i]-top)/sum, min(top-g.values[i], 128)
			r.setReal(i, y, y*(rowError(len(row))+3*ulp*distance)+tiny)
		}
	}
	return r, nil
}

// LayerNorm normalises the last axis of x. gain and bias broadcast to x, and may be nil.
// A constant row gives the bias, even if epsilon is 0.
func LayerNorm(x, gain, bias *tensor.Array, epsilon float64, out Output) (*Result, error) {
	return norm(x, gain, bias, epsilon, true, out)
}

// RMSNorm divides the last axis of x by its root mean square. gain broadcasts to x, and may be nil.
func RMSNorm(x, gain *tensor.Array, epsilon float64, out Output) (*Result, error) {
	return norm(x, gain, nil, epsilon, false, out)
}

// spread returns an array's values broadcast to a shape, or a constant's if it is nil.
func spread(a *tensor.Array, shape tensor.Shape, constant float64) ([]float64, error) {
	g := grid{values: []float64{constant}}
	if a != nil {
		var err error
		if g, err = broadcastable(a, shape); err != nil {
			return nil, err
		}
	}
	var values []float64
	for _, at := range coordinates(shape) {
		values = append(values, g.at(at))
	}
	return values, nil
}

func norm(x, gain, bias *tensor.Array, epsilon float64, centre bool, out Output) (*Result, error) {
	g, axis, err := gridAndAxis(x, -1)
	if err != nil {
		return nil, err
	}
	gains, gainErr := spread(gain, g.shape, 1)
	biases, biasErr := spread(bias, g.shape, 0)
	r, err := newResult(g.shape, out)
	if err := cmp.Or(gainErr, biasErr, err); err != nil {
		return nil, err
	}
	for row := range rowsOf(g, axis) {
		lost := 0.0
		for _, i := range row {
			lost = max(lost, flushed(g.values[i]))
		}
		if centre {
			subtractMean(g.values, row)
		}
		variance := 0.0
		for _, i := range row {
			variance += g.values[i] * g.values[i] / float64(len(row))
		}
		if variance == 0 {
			for _, i := range row {
				r.setReal(i, 0*gains[i]+biases[i], flushed(biases[i])) // 0 × Inf is NaN
			}
			continue
		}
		root, spread := math.Sqrt(variance+epsilon), 0.0
		if centre {
			spread = math.Sqrt(variance) / root
		}
		for _, i := range row {
			y, gain := g.values[i]/root, math.Abs(gains[i])
			rounding, flushing := rowError(len(row))*(math.Abs(y)+spread), tiny+2*lost/root*(1+math.Abs(y))
			r.setReal(i, y*gains[i]+biases[i], (rounding+flushing)*gain+ulp*math.Abs(biases[i])+tiny)
		}
	}
	return r, nil
}

// subtractMean centres a row. It counts from the first element, so that a constant row comes to exactly 0.
func subtractMean(values []float64, row []int) {
	if len(row) == 0 {
		return
	}
	first, mean := values[row[0]], 0.0
	for _, i := range row {
		values[i] -= first
		mean += values[i] / float64(len(row))
	}
	for _, i := range row {
		values[i] -= mean
	}
}

// flushed returns what a device loses of x by taking a subnormal value for 0.
func flushed(x float64) float64 {
	if math.Abs(x) < tiny {
		return math.Abs(x)
	}
	return 0
}

// TopK returns the k largest elements along the last axis, and their indices. Ties go to the lower index, and NaN comes last.
func TopK(x *tensor.Array, k int) (values, indices *Result, err error) {
	return TopKAlong(x, k, -1, false)
}

// TopKAlong is [TopK] along any axis, and with smallest for those, in ascending order.
func TopKAlong(x *tensor.Array, k, axis int, smallest bool) (values, indices *Result, err error) {
	g, axis, err := gridAndAxis(x, axis)
	if err != nil {
		return nil, nil, err
	}
	if k < 0 || k > g.shape[axis] {
		return nil, nil, fmt.Errorf("%w: k is %d for shape %v", tensor.ErrShape, k, g.shape)
	}
	kept, sign := grid{shape: slices.Clone(g.shape)}, 1.0
	if kept.shape[axis] = k; smallest {
		sign = -1
	}
	values, _ = newResult(kept.shape, Output{DType: x.DType()}) // no larger than x
	indices, _ = newResult(kept.shape, Output{DType: tensor.I32})
	places, stop := iter.Pull(rowsOf(kept, axis))
	defer stop()
	for row := range rowsOf(g, axis) {
		order := make([]int, len(row))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sign*g.values[row[j]], sign*g.values[row[i]]) })
		to, _ := places()
		for rank, i := range order[:k] {
			values.setReal(to[rank], g.values[row[i]], 0)
			indices.setReal(to[rank], float64(i), 0)
		}
	}
	return values, indices, nil
}
