package product

import (
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// planUnfused plans, on a CPU driver, the products in which a thread's tile would hold only a few multiply-adds, and reports whether it did.
// A thread's start costs more there than those, and the elementwise kernels and the reductions give each thread several results.
func (p Product) planUnfused(b *steps.Builder, sum reduction.Reduce, s space.Space) (bool, error) {
	const manyResults, longestDot = 4096, 6
	if !b.Target.CPU || b.Force().Kernel != nil || !s.Operands[A].DType.IsFloat() || !s.Operands[B].DType.IsFloat() {
		return false, nil
	}
	g := fold(p, sum.Operator, s)
	switch long, short := g.sides(); {
	case g.Free().Count() < manyResults:
	case g.terms() == 1 && short <= kernel.Quad && g.dtype(Out).IsFloat() && g.onlyScales():
		return true, elementwise.Multiply(p.epilogue.Alpha).Plan(b, s)
	case long == 1 && g.terms() <= longestDot:
		return true, multiplyAndSum(b, sum, s.Simplify())
	}
	return false, nil
}

// multiplyAndSum stores the terms in a temporary, and adds them up.
func multiplyAndSum(b *steps.Builder, sum reduction.Reduce, s space.Space) error {
	defer b.GiveBack(b.Mark())
	terms := b.Scratch(s, A, tensor.F32, space.AnyAxis).Without(B)
	factors := s.Pick(space.None, A, B)
	factors.Adopt(Out, terms, A)
	if err := b.Helper(func() error { return elementwise.Multiply(scalar.RealOne).Plan(b, factors) }); err != nil {
		return err
	}
	return sum.Plan(b, terms)
}
