// Package product plans sums of products: MatMul, and Einsum of two operands.
package product

import (
	"math"

	"github.com/vktensor/vktensor/internal/plan/epilogue"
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
	pl := planner{Builder: b, sums: realSums}
	switch {
	case p.epilogue.Exact:
		pl.sums = integerSums
	case s.Inner().Count() > 0 && !s.Operands[A].DType.IsFloat() && !s.Operands[B].DType.IsFloat():
		pl.sums = wideSums
	}
	if s.Inner().Count() == 0 { // the factors are empty, and their scales may be too
		s = s.Free().Without(A, B, AScale, BScale)
		s.Axes = append(s.Axes, space.Axis{Inner: true})
	}
	return pl.plan(p, s)
}

func (p Product) hasZeroPoints() bool { return p.zeroA != scalar.Zero || p.zeroB != scalar.Zero }

// zero returns the place of a factor's zero point.
func (p *Product) zero(factor int) *scalar.Source {
	if factor == A {
		return &p.zeroA
	}
	return &p.zeroB
}

// termsInI32 returns how many terms of an integer sum are sure to fit in i32: none if a factor is itself that wide.
func (p Product) termsInI32(s space.Space) int {
	largestTerm := 1
	for _, factor := range factors {
		dtype := s.Operands[factor].DType
		if dtype == 0 {
			continue
		}
		if dtype == tensor.I32 || dtype == space.Quad {
			return 0
		}
		low, high := dtype.Limits()
		if p.hasZeroPoints() { // which may be anywhere in the range
			largestTerm *= int(high - low)
		} else {
			largestTerm *= int(max(high, -low))
		}
	}
	return math.MaxInt32 / largestTerm
}
