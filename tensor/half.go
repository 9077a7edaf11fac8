package tensor

import (
	"math"

	"github.com/x448/float16"
)

// Float16 holds the bits of an F16 element.
type Float16 uint16

// NewFloat16 rounds x to the nearest Float16, ties to even.
func NewFloat16(x float32) Float16 { return Float16(float16.Fromfloat32(x)) }

// Float32 returns h's value, exactly.
func (h Float16) Float32() float32 { return float16.Float16(h).Float32() }

// BFloat16 holds the bits of a BF16 element.
type BFloat16 uint16

// NewBFloat16 rounds x to the nearest BFloat16, ties to even.
func NewBFloat16(x float32) BFloat16 {
	bits := math.Float32bits(x)
	if math.IsNaN(float64(x)) {
		return BFloat16(bits>>16 | 0x40) // rounding could carry a NaN into infinity
	}
	return BFloat16((bits + 0x7fff + bits>>16&1) >> 16)
}

// Float32 returns h's value, exactly.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }

// roundToOdd narrows x so that a second rounding, to 16 bits, gives what one
// rounding of x would have.
func roundToOdd(x float64) float32 {
	f := float32(x)
	if float64(f) == x || math.IsNaN(x) {
		return f
	}
	bits := math.Float32bits(f)
	if math.Abs(float64(f)) > math.Abs(x) {
		bits--
	}
	return math.Float32frombits(bits | 1)
}
