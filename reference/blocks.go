package reference

import (
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// MatMulWithBlocks is [MatMulWithBias] where one factor is the f32 array that [tensor.ExpandBlocks] gave. If the
// other has 16 bits, a device may round those weights to its type first, with ties to even or away from zero; the bounds allow for each.
func MatMulWithBlocks(p Product, bias *tensor.Array, out Output) (*Result, error) {
	r, err := MatMulWithBias(p, bias, out)
	if err != nil {
		return nil, err
	}
	weights, other := &p.B, p.A
	if p.B.Array.DType() != tensor.F32 {
		weights, other = &p.A, p.B
	}
	if other.Array.DType() == tensor.F32 {
		return r, nil
	}
	toEven := weights.Array.Float64s()
	awayFromZero := make([]float64, len(toEven))
	for i, w := range toEven {
		awayFromZero[i] = float64(math.Float32frombits(math.Float32bits(float32(w)) | 1)) // which is no tie
	}
	for _, values := range [][]float64{toEven, awayFromZero} {
		weights.Array = converted(other.Array.DType(), values, weights.Array.Shape()...)
		rounded, err := MatMulWithBias(p, bias, out)
		if err != nil {
			return nil, err
		}
		for i := range r.exact {
			r.low[i], r.high[i] = min(r.low[i], rounded.low[i]), max(r.high[i], rounded.high[i])
		}
	}
	return r, nil
}
