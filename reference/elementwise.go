package reference

import (
	"math"

	"github.com/vktensor/vktensor/tensor"
)

// arithmetic is one elementwise operation, on reals and on integers.
type arithmetic struct {
	reals func(a, b float64) (x, size float64) // size is what rounding errors are relative to
	ratio func(a, b int64) (n, d int64)        // nil if integers cannot do it exactly
}

func (op arithmetic) apply(a, b Operand, out Output) (*Result, error) {
	x, y, err := gridsOf(a, b)
	if err != nil {
		return nil, err
	}
	shape, err := tensor.Broadcast(x.shape, y.shape)
	if err != nil {
		return nil, err
	}
	r, err := newResult(shape, out)
	if err != nil {
		return nil, err
	}
	exact := x.integer && y.integer && op.ratio != nil && out.keepsIntegers()
	// An operand that is quantised, or an i32, is itself rounded on its way to f32.
	inexact := func(o Operand, value float64) bool {
		converted := o.Scale != 0 || o.Array.DType() == tensor.I32
		return o.Scales != nil || converted && !isF32(o.Scale, value)
	}
	for i, at := range coordinates(shape) {
		if exact {
			n, d := op.ratio(int64(x.at(at)), int64(y.at(at)))
			r.setRatio(i, n, d)
			continue
		}
		value, size := op.reals(x.at(at), y.at(at))
		if inexact(a, x.at(at)) || inexact(b, y.at(at)) {
			size += 3 * max(size, math.Abs(value))
		}
		if size != 0 || value != 0 && math.Abs(value) < tiny {
			size = ulp*size + tiny
		}
		r.setReal(i, value, size)
	}
	return r, nil
}

// Mul returns a × b × scale.
func Mul(a, b Operand, scale float64, out Output) (*Result, error) {
	op := arithmetic{reals: func(a, b float64) (float64, float64) {
		product := a * b * scale
		if isF32(a, b, scale, a*b, product) {
			return product, 0
		}
		return product, 1.5 * math.Abs(product)
	}}
	for _, d := range []int64{255, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768} {
		if scale == 1/float64(d) || d == 255 && float32(scale) == 1.0/255 {
			op.ratio = func(a, b int64) (int64, int64) { return a * b, d }
		}
	}
	return op.apply(a, b, out)
}

// realSum is exact if the sum is an f32, and float64 itself lost nothing of a small term.
func realSum(a, b float64) (sum, size float64) {
	if sum = a + b; isF32(a, b, sum) && sum-a == b && sum-b == a {
		return sum, 0
	}
	return sum, (math.Abs(a) + math.Abs(b)) / 2
}

// Add returns a + b.
func Add(a, b Operand, out Output) (*Result, error) {
	return arithmetic{
		realSum,
		func(a, b int64) (int64, int64) { return a + b, 1 },
	}.apply(a, b, out)
}

// Sub returns a - b.
func Sub(a, b Operand, out Output) (*Result, error) {
	return arithmetic{
		func(a, b float64) (float64, float64) { return realSum(a, -b) },
		func(a, b int64) (int64, int64) { return a - b, 1 },
	}.apply(a, b, out)
}

// Div returns a / b. With integer operands and output it truncates, and x / 0 is 0.
func Div(a, b Operand, out Output) (*Result, error) {
	return arithmetic{
		func(a, b float64) (float64, float64) { return a / b, 2.5 * math.Abs(a/b) },
		func(a, b int64) (int64, int64) {
			if b == 0 {
				return 0, 1
			}
			return a / b, 1
		},
	}.apply(a, b, out)
}

// Min returns the smaller of a and b, or NaN if either is.
func Min(a, b Operand, out Output) (*Result, error) {
	return arithmetic{
		func(a, b float64) (float64, float64) { return min(a, b), 0 },
		func(a, b int64) (int64, int64) { return min(a, b), 1 },
	}.apply(a, b, out)
}

// Max returns the larger of a and b, or NaN if either is.
func Max(a, b Operand, out Output) (*Result, error) {
	return arithmetic{
		func(a, b float64) (float64, float64) { return max(a, b), 0 },
		func(a, b int64) (int64, int64) { return max(a, b), 1 },
	}.apply(a, b, out)
}

// Cast returns x as the output describes. It always saturates.
func Cast(x Operand, out Output) (*Result, error) {
	out.Saturate = true
	return Max(x, x, out)
}
