// Package product plans sums of products: MatMul, and Einsum of two operands.
package product

import (
	"math"

	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// The operands.
const (
	Out = iota
	A
	B
	C      = epilogue.C
	AScale = epilogue.AScale
	BScale = epilogue.BScale
)

var factors = [...]int{A, B}

// other returns the factor that multiplies the given one.
func other(factor int) int {
	if factor == A {
		return B
	}
	return A
}

// Product is Out = epilogue(Σ (A - zeroA)(B - zeroB)), over the inner axes: the part of a Call on which a plan depends.
type Product struct {
	zeroA, zeroB scalar.Source
	epilogue     epilogue.Affine
	fast         bool
}

// Call is a Product with its numbers.
type Call struct {
	A, B     Factor
	Epilogue epilogue.AffineCall
	Fast     bool // f32 may be split into bf16 parts
}

// Factor is one of a Call's. Its scale is part of the epilogue's alpha.
type Factor struct {
	DType tensor.DType
	Zero  int
}

// Bind stores the numbers in v.
func (c *Call) Bind(v *scalar.Values) Product {
	p := Product{epilogue: c.Epilogue.Bind(v), fast: c.Fast}
	if c.A.Zero == 0 && c.B.Zero == 0 { // the kernels are faster without them
		return p
	}
	if !c.A.DType.IsFloat() {
		p.zeroA = scalar.ZeroA
		v.SetInteger(p.zeroA, c.A.Zero)
	}
	if !c.B.DType.IsFloat() {
		p.zeroB = scalar.ZeroB
		v.SetInteger(p.zeroB, c.B.Zero)
	}
	return p
}

// Plan implements plan.Problem.
func (p Product) Plan(b *steps.Builder, s space.Space) error {
	sum := reduction.Sum(s.Operands[A].DType.IsFloat() || s.Operands[B].DType.IsFloat(), p.epilogue)
	if s.Inner().Count() == 0 {
		return sum.Plan(b, s.Without(A, B))
	}
	if s.Operands[A].DType.IsBlocks() {
		s = s.Pick(Out, B, A, C, AScale, BScale)
	}
	if s.Operands[B].DType.IsBlocks() {
		return p.planBlocks(b, s)
	}
	p.epilogue = p.epilogue.Within(s, space.Times(s.Inner().Count(), p.largestTerm(s)))
	if planned, err := p.planUnfused(b, sum, s); planned {
		return err
	}
	return planner{Builder: b, sums: sum.Operator, order: b.Force().Lines}.plan(p, s)
}

func (p Product) hasZeroPoints() bool { return p.zeroA != scalar.Zero || p.zeroB != scalar.Zero }

// zero returns the place of a factor's zero point.
func (p *Product) zero(factor int) *scalar.Source {
	if factor == A {
		return &p.zeroA
	}
	return &p.zeroB
}

// largestTerm bounds the size of an integer product of s's factors.
func (p Product) largestTerm(s space.Space) int {
	const widestDifference = math.MaxUint8 // between an 8-bit value and any zero point
	if p.hasZeroPoints() {
		return widestDifference * widestDifference
	}
	return epilogue.Magnitude(s.Operands[A].DType) * epilogue.Magnitude(s.Operands[B].DType)
}
