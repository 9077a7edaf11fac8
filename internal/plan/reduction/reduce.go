package reduction

import (
	"math"

	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Second is the further output of an operator that has two. A sum's further operands are those of its epilogue.
const Second = X + 1

// Operator is a row of table.Operators: an identity, a way to combine, and outputs.
type Operator = shaders.Operator

// The operators.
const (
	RealSum    = shaders.RealSum
	RealMean   = shaders.RealMean
	IntegerSum = shaders.IntegerSum
	LongSum    = shaders.LongSum
	WideSum    = shaders.WideSum
	Best       = shaders.Best

	FirstLargest   = shaders.FirstLargest
	FirstSmallest  = shaders.FirstSmallest
	RealProduct    = shaders.RealProduct
	IntegerProduct = shaders.IntegerProduct
	RealMax        = shaders.RealMax
	RealMin        = shaders.RealMin
	IntegerMax     = shaders.IntegerMax
	IntegerMin     = shaders.IntegerMin
	Variance       = shaders.Variance
	LogSumExp      = shaders.LogSumExp
)

// Reduce combines the elements of X over the inner axes. An operator that counts positions takes only one of those.
type Reduce struct {
	Operator Operator
	Epilogue epilogue.Affine // of a sum
}

// Sum returns the sum that ends in an epilogue. real says that its terms are.
func Sum(real bool, e epilogue.Affine) Reduce {
	if real {
		return Reduce{RealSum, e}
	}
	return Reduce{WideSum, e}
}

// Bare returns the reduction that stores an operator's states as they are.
func Bare(o Operator) Reduce { return Reduce{o, epilogue.Bare(StateType(o) != tensor.F32)} }

// StateType returns the type that holds an operator's state.
func StateType(o Operator) tensor.DType {
	switch {
	case o.Words() > 1:
		return space.Quad
	case isWhole(o):
		return tensor.I32
	}
	return tensor.F32
}

// isWhole reports whether an operator gives its epilogue an i32.
func isWhole(o Operator) bool {
	return o == IntegerSum || o == IntegerMax || o == IntegerMin
}

// isFloatSum is IS_FLOAT_SUM of states.glsl.
func isFloatSum(o Operator) bool { return o == RealSum || o == RealMean }

// countsPositions reports whether a Fused needs each element's place.
func countsPositions(o Operator) bool { return o == FirstLargest || o == FirstSmallest }

// Narrowed returns the operator that is enough for so many terms, none larger than largest.
// As long a stretch of a wide sum as cannot pass i32 is added in that, which is faster.
func Narrowed(o Operator, terms, largest int) Operator {
	if o == WideSum && terms <= TermsInI32(largest) {
		return IntegerSum
	}
	return o
}

// TermsInI32 returns how many terms, none larger than largest, are sure to have a sum that fits in i32.
func TermsInI32(largest int) int { return math.MaxInt32 / largest }

// within returns r for so many terms, none larger than largest, with no more care than those need.
func (r Reduce) within(s space.Space, terms, largest int) Reduce {
	if r.Operator == WideSum {
		r.Operator, r.Epilogue = Narrowed(r.Operator, terms, largest), r.Epilogue.Within(s, space.Times(terms, largest))
	}
	return r
}

// Plan implements plan.Problem.
func (r Reduce) Plan(b *steps.Builder, s space.Space) error {
	if s.Inner().Count() == 0 { // X is empty, and its scales may be too
		if s = s.Free().Without(X, epilogue.AScale); !r.Epilogue.Biased {
			s = s.Without(epilogue.BScale)
		}
		s.Axes = append(s.Axes, space.Axis{Inner: true})
	}
	r = r.within(s, s.Inner().Count(), epilogue.Magnitude(s.Operands[X].DType))
	return planner{Builder: b, Reduce: r, span: 1}.plan(s)
}

// OneAxis plans the reduction of an operand along an inner axis, and returns s with the states in its place.
// They are not expanded along the operand's broadcast axes.
func OneAxis(b *steps.Builder, o Operator, s space.Space, operand, axis int) (space.Space, error) {
	o = Narrowed(o, s.Axes[axis].Size, epilogue.Magnitude(s.Operands[operand].DType))
	varies := func(a space.Axis) bool { return a.Size > 1 && a.Strides[operand] != 0 }
	reduced := b.Scratch(s.Cut(axis, 0, 1), operand, StateType(o), varies)
	own := space.Pair(reduced, operand, s, operand)
	for i := range own.Axes {
		own.Axes[i].Size, own.Axes[i].Inner = s.Axes[i].Size, i == axis
	}
	own = own.Keep(func(a space.Axis) bool { return a.Inner || a.Strides[Out] != 0 })
	return reduced, Bare(o).Plan(b, own)
}
