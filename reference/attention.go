package reference

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// Attending holds the terms of [Attention].
type Attending struct {
	Q, K, V    *tensor.Array
	Mask       *tensor.Array // added to the scores; may be nil
	KeyLengths *tensor.Array // aligns with the first axes; nil for all the keys
	Scale      float64
	Causal     bool // the last query sees every key, and each earlier one a key less; a length below the queries' number only hides keys
}

// Attention returns softmax(Scale × Q @ Kᵀ + Mask) @ V, with the leading axes broadcast. A query that sees no key gives zeros.
func Attention(a Attending, out Output) (*Result, error) {
	q, qErr := gridOf(Of(a.Q))
	k, kErr := gridOf(Of(a.K))
	v, vErr := gridOf(Of(a.V))
	if err := cmp.Or(qErr, kErr, vErr); err != nil {
		return nil, err
	}
	errShapes := fmt.Errorf("%w: cannot attend with %v, %v and %v", tensor.ErrShape, q.shape, k.shape, v.shape)
	var batch tensor.Shape
	for _, g := range []grid{q, k, v} {
		if len(g.shape) < 2 {
			return nil, errShapes
		}
		var err error
		if batch, err = tensor.Broadcast(batch, g.shape[:len(g.shape)-2]); err != nil {
			return nil, errShapes
		}
	}
	queries, width := q.shape[len(q.shape)-2], q.shape[len(q.shape)-1]
	keys, columns := v.shape[len(v.shape)-2], v.shape[len(v.shape)-1]
	if !slices.Equal(k.shape[len(k.shape)-2:], []int{keys, width}) {
		return nil, errShapes
	}
	mask, lengths := noC, grid{values: []float64{float64(keys)}}
	r, err := newResult(slices.Concat(batch, []int{queries, columns}), out)
	if err == nil && a.Mask != nil {
		mask, err = broadcastable(a.Mask, slices.Concat(batch, []int{queries, keys}))
	}
	if err == nil && a.KeyLengths != nil {
		lengths, err = alignedWithFirst(a.KeyLengths, batch)
	}
	if err != nil {
		return nil, err
	}

	for row, at := range coordinates(slices.Concat(batch, []int{queries})) {
		leading, query := at[:len(batch)], at[len(batch)]
		line := func(g grid, i int) []float64 {
			return g.values[g.index(slices.Concat(leading, []int{i, 0})):][:g.shape[len(g.shape)-1]]
		}
		seen := min(int(lengths.at(leading)), keys)
		if a.Causal {
			diagonalEnd := max(seen, min(queries, keys))
			seen = min(seen, diagonalEnd-(queries-1-query))
		}
		scores, values := make([]score, max(seen, 0)), make([][]float64, max(seen, 0))
		for key := range scores {
			scores[key] = scoreOf(line(q, query), line(k, key), a.Scale, mask.at(slices.Concat(at, []int{key})))
			values[key] = line(v, key)
		}
		weights := weigh(scores, a.weightRounding())
		for column := range columns {
			mean, bound := weightedMean(weights, values, column)
			r.setReal(row*columns+column, mean, bound)
		}
	}
	return r, nil
}

// alignedWithFirst returns the grid of an array that broadcasts to a shape once it is given further axes at its end.
func alignedWithFirst(a *tensor.Array, shape tensor.Shape) (grid, error) {
	rank := min(a.Layout().Rank(), len(shape))
	g, err := broadcastable(a, shape[:rank])
	g.shape = slices.Concat(g.shape, slices.Repeat([]int{1}, len(shape)-rank))
	return g, err
}

// weightRounding returns the relative error of a weight on cooperative matrices, which take q, k and v if all have one 16-bit type.
func (a Attending) weightRounding() float64 {
	if dtype := a.Q.DType(); a.K.DType() == dtype && a.V.DType() == dtype {
		return roundingTo(dtype)
	}
	return 0
}

// roundingTo returns the relative error of rounding to a 16-bit float type, and 0 for any other.
func roundingTo(dtype tensor.DType) float64 {
	return map[tensor.DType]float64{tensor.F16: 0x1p-11, tensor.BF16: 0x1p-8}[dtype]
}

// score is a value, and the bound on a device's error in it.
type score struct{ value, bound float64 }

func scoreOf(query, key []float64, scale, mask float64) score {
	var t total
	for i := range query {
		t.add(query[i], key[i])
	}
	sum, bound := t.value(summing{})
	value := scale*sum + mask
	return score{value, math.Abs(scale)*bound + ulp*(math.Abs(scale*sum)+math.Abs(value))}
}

// weigh returns the softmax of the scores, each with the bound on its error before they are divided by their total.
func weigh(scores []score, rounding float64) []score {
	const leastWeight = 0x1p-32 // that f16 tells from 0, beside the top's
	top, sum := math.Inf(-1), 0.0
	for _, s := range scores {
		top = max(top, s.value)
	}
	weights := make([]score, len(scores))
	for i, s := range scores {
		if math.IsInf(s.value, -1) {
			continue
		}
		weight, distance := math.Exp(s.value-top), top-s.value
		// Vulkan allows exp(x) an error of 3 + 2|x| units, and a device takes x in several steps.
		slack := s.bound + ulp*(32+4*distance) + rounding
		weights[i] = score{weight, min(math.Exp(slack-distance)-weight, 1) + leastWeight}
		sum += weight
	}
	for i := range weights {
		if sum != 0 {
			weights[i] = score{weights[i].value / sum, weights[i].bound / sum}
		}
	}
	return weights
}

// weightedMean returns that of a column. An error in a weight moves it by that times its value's distance from the mean.
func weightedMean(weights []score, values [][]float64, column int) (mean, bound float64) {
	var size float64
	for key, w := range weights {
		mean += w.value * values[key][column]
		size += w.value * math.Abs(values[key][column])
	}
	for key, w := range weights {
		bound += w.bound * math.Abs(values[key][column]-mean)
	}
	// Tensor cores truncate, once for every 16 terms, in both the sum and the total weight.
	return mean, bound + size*(2*rowError(len(weights))+ulp*float64(len(weights))/8) + tiny
}
