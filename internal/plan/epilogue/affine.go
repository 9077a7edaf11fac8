package epilogue

import (
	"math"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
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
	Exact       bool // it is in integers
	Biased      bool // BScale is no factor, but one more term
	// Checked means that a result of integers may pass i32, on the way or at the end. Only the reduction kernels can then finish it.
	Checked   bool
	Amplifies bool // Alpha or Beta is larger than 1, in one that is checked
	Finish    Finish
}

// Within returns the Affine for sums that are no larger than largest. It drops a check that cannot fail.
func (a Affine) Within(s space.Space, largest int) Affine {
	for _, addend := range []int{C, BScale} {
		if o := s.Operands[addend]; o.Present() {
			largest += min(Magnitude(o.DType), math.MaxInt-largest)
		}
	}
	if !a.Amplifies && largest <= math.MaxInt32 {
		a.Checked = false
	}
	return a
}

// Failure returns what the kernel that finishes s may report, or nil.
func (a Affine) Failure(s space.Space) launch.Failure {
	if !a.Checked {
		return nil
	}
	return launch.OverflowFailure{DType: s.Operands[space.Out].DType}
}

// Magnitude returns the largest size of an integer type's values. Any type that is not narrower counts as i32.
func Magnitude(dtype tensor.DType) int {
	if !dtype.Valid() || dtype.IsFloat() {
		dtype = tensor.I32
	}
	low, high := dtype.Limits()
	return int(max(high, -low))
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
	Out         tensor.DType
	// IntegerTerms says that the terms are integers, and have no scales; RealAddends, that C or the bias is a float.
	IntegerTerms, RealAddends bool
	Biased                    bool
	Finish                    FinishCall
}

// Bind stores the numbers in v.
func (c AffineCall) Bind(v *scalar.Values) Affine {
	if factor := math.Abs(c.Alpha); !c.Biased && scalar.FitsF32(c.Beta/factor) && c.Finish.Absorb(factor) {
		c.Alpha, c.Beta = c.Alpha/factor, c.Beta/factor
	}
	inIntegers := c.IntegerTerms && !c.Out.IsFloat() && !c.Finish.Quantizes
	exact := inIntegers && !c.RealAddends && scalar.FitsI32(c.Alpha) && scalar.FitsI32(c.Beta) && c.Finish.KeepsIntegers()
	checked := exact || inIntegers && c.Out == tensor.I32 // a narrower output clamps a real result
	v.Set(scalar.Alpha, c.Alpha, exact)
	v.Set(scalar.Beta, c.Beta, exact)
	return Affine{
		Alpha: scalar.Alpha, Beta: scalar.Beta, Exact: exact, Biased: c.Biased, Finish: c.Finish.Bind(v),
		Checked: checked, Amplifies: checked && max(math.Abs(c.Alpha), math.Abs(c.Beta)) > 1,
	}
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
