// Package scalar names the numbers that are bound when a plan runs, so that one plan serves all their values.
package scalar

import (
	"math"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/launch"
)

// Source is where a word of a shader's parameters comes from.
type Source uint8

// The sources. Those that are not constants are named as in the shaders' blocks.
const (
	Zero Source = iota // the constant, in any type
	RealOne
	IntegerOne

	Operand // of an elementwise function
	Scale
	Alpha
	Beta
	RootEpsilon
	ScaleA
	ScaleB
	ZeroA
	ZeroB

	Low
	High
	LowWord
	LowTop
	HighWord
	HighTop
	InverseScaleOut
	OutPower
	OutHigh
	OutLow
	ZeroOut

	firstLiteral
	count = firstLiteral + formula.MaxLiterals
)

// Literal returns the source of one of a formula's numbers.
func Literal(index int) Source { return firstLiteral + Source(index) }

// This stops compiling when the sources outgrow their room.
const _ = uint(len(launch.Scalars{}) - int(count))

// Known returns the word, if it is the same in every call.
func (s Source) Known() (word uint32, known bool) {
	switch s {
	case Zero:
		return 0, true
	case RealOne:
		return math.Float32bits(1), true
	case IntegerOne:
		return 1, true
	}
	return 0, false
}

// Values are those of one call.
type Values launch.Scalars

// SetReal stores x as an f32.
func (v *Values) SetReal(s Source, x float64) { v[s] = math.Float32bits(float32(x)) }

// SetInteger stores x's low 32 bits.
func (v *Values) SetInteger(s Source, x int) { v[s] = uint32(x) }

// Set stores x as an i32 if exact, and otherwise as an f32.
func (v *Values) Set(s Source, x float64, exact bool) {
	if exact {
		v.SetInteger(s, int(x))
	} else {
		v.SetReal(s, x)
	}
}

// FitsI32 reports whether x is whole, and within i32's range.
func FitsI32(x float64) bool { return x == math.Trunc(x) && x >= math.MinInt32 && x <= math.MaxInt32 }

// FitsF32 reports whether x is 0 or exactly a normal f32.
func FitsF32(x float64) bool {
	const leastNormal = 0x1p-126
	isNormal := math.Abs(x) >= leastNormal && !math.IsInf(x, 0)
	return x == 0 || isNormal && float64(float32(x)) == x
}
