package epilogue

import (
	"math"

	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// The operands of an Affine. Those before them are its problem's own.
const (
	C = iota + 3
	AScale
	BScale
	// MaxOperands counts them, and those before.
	MaxOperands
)

// Affine takes a sum to Finish(Alpha × AScale × BScale × sum + Beta × C).
type Affine struct {
	Alpha, Beta scalar.Source
	Exact       bool // it is in integers, modulo 2³²
	Biased      bool // BScale is no factor, but one more term
	Finish      Finish
}

// Bare returns the Affine that stores a sum as it is.
func Bare(integer bool) Affine {
	if integer {
		return Affine{Alpha: scalar.IntegerOne, Exact: true}
	}
	return Affine{Alpha: scalar.RealOne}
}

// AffineCall is an Affine with its numbers.
type AffineCall struct {
	Alpha, Beta float64
	Integers    bool // the terms, C and the output are integers, and there are no scales
	Biased      bool
	Finish      FinishCall
}

// Bind stores the numbers in v.
func (c AffineCall) Bind(v *scalar.Values) Affine {
	if factor := math.Abs(c.Alpha); !c.Biased && scalar.FitsF32(c.Beta/factor) && c.Finish.Absorb(factor) {
		c.Alpha, c.Beta = c.Alpha/factor, c.Beta/factor
	}
	exact := c.Integers && scalar.FitsI32(c.Alpha) && scalar.FitsI32(c.Beta) && c.Finish.KeepsIntegers()
	v.Set(scalar.Alpha, c.Alpha, exact)
	v.Set(scalar.Beta, c.Beta, exact)
	return Affine{Alpha: scalar.Alpha, Beta: scalar.Beta, Exact: exact, Biased: c.Biased, Finish: c.Finish.Bind(v)}
}

// Operands returns how many of s's operands an axis table needs.
func Operands(s space.Space) int {
	count := C
	for operand := C; operand < MaxOperands; operand++ {
		if s.Operands[operand].Present() {
			count = operand + 1
		}
	}
	return count
}

// Constants returns those of affine.glsl, for sums that are i32 if integer, and otherwise f32.
func (a Affine) Constants(s space.Space, integer bool) shaders.AffineConstants {
	return shaders.AffineConstants{
		FinishConstants: a.Finish.Constants(),
		TypeC:           kernel.TypeOf(s, C),
		TypeRowScale:    kernel.TypeOf(s, AScale),
		TypeColumnScale: kernel.TypeOf(s, BScale),
		Integer:         integer,
		Exact:           a.Exact,
		Biased:          a.Biased,
	}
}

// HasScales reports whether s has either.
func HasScales(s space.Space) bool {
	return s.Operands[AScale].Present() || s.Operands[BScale].Present()
}

// Parameters gives a dispatch, whose operands are bound, all that affine.glsl reads. alpha and beta are in its push block.
func (a Affine) Parameters(d *steps.Dispatch, s space.Space, alpha, beta *uint32) {
	steps.Set(d, alpha, a.Alpha)
	steps.Set(d, beta, a.Beta)
	if HasScales(s) {
		d.Spill().RowScaleAt, d.Spill().ColumnScaleAt = d.At[AScale], d.At[BScale]
	}
	a.Finish.Parameters(d)
}
