package product

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Gemm is a Product whose axes are any batch axes, then m, n and k. B does not vary along m, nor A along n.
type Gemm struct {
	Product
	space.Space
	integer bool // the sums are
}

func (g Gemm) mAxis() int          { return len(g.Axes) - 3 }
func (g Gemm) nAxis() int          { return len(g.Axes) - 2 }
func (g Gemm) kAxis() int          { return len(g.Axes) - 1 }
func (g Gemm) m() space.Axis       { return g.Axes[g.mAxis()] }
func (g Gemm) n() space.Axis       { return g.Axes[g.nAxis()] }
func (g Gemm) k() space.Axis       { return g.Axes[g.kAxis()] }
func (g Gemm) batch() []space.Axis { return g.Axes[:g.mAxis()] }
func (g Gemm) batches() int        { return space.Space{Axes: g.batch()}.Count() }

func (g Gemm) dtype(operand int) tensor.DType { return g.Operands[operand].DType }

// hasFactor reports whether either factor has the type.
func (g Gemm) hasFactor(dtype tensor.DType) bool { return g.dtype(A) == dtype || g.dtype(B) == dtype }

// ownAxis returns m for A, and n for B.
func (g Gemm) ownAxis(factor int) int {
	if factor == A {
		return g.mAxis()
	}
	return g.nAxis()
}

func (g Gemm) cost() int {
	// A skinny product is bound by memory, and each of its terms costs more.
	term := 1 + space.ElementCost/min(g.m().Size, g.n().Size)
	return space.Times(g.Free().Count(), space.Times(g.k().Size, term)+space.ElementCost)
}

// fold picks m and n. Simplify has already merged into one axis the batch axes and
// rows along which only A varies, so a shared B is read for one large matrix; likewise for B.
func fold(p Product, sums reduction.Operator, s space.Space) Gemm {
	s = s.WithInner()
	k, batch := s.Last(), s.Free()
	m, batch := batch.TakeBest(A, func(a space.Axis) bool { return a.Strides[B] == 0 })
	n, batch := batch.TakeBest(B, func(a space.Axis) bool { return a.Strides[A] == 0 })
	s.Axes = append(batch.Axes, m, n, k)
	g := Gemm{Product: p, Space: s, integer: sums != reduction.RealSum}
	// Kernels store along n.
	if outputLiesAlongM := m.Size > 1 && m.Strides[Out] < n.Strides[Out]; outputLiesAlongM || n.Size == 1 {
		return g.transposed()
	}
	return g
}

// transposed returns the same product as Bᵀ Aᵀ.
func (g Gemm) transposed() Gemm {
	g.Space = g.Pick(Out, B, A, C, AScale, BScale)
	slices.Reverse(g.Axes[g.mAxis():g.kAxis()])
	g.zeroA, g.zeroB = g.zeroB, g.zeroA
	return g
}

// tall returns g oriented so that m is the longer side.
func (g Gemm) tall() Gemm {
	if g.n().Size > g.m().Size {
		return g.transposed()
	}
	return g
}

// alongK reports whether a factor's elements lie closer along k than across it.
func (g Gemm) alongK(factor int) bool { return g.k().Closer(factor, g.Axes[g.ownAxis(factor)]) }

// fastAxis returns k or the factor's own axis, whichever its elements lie closer along.
func (g Gemm) fastAxis(factor int) int {
	if g.alongK(factor) {
		return g.kAxis()
	}
	return g.ownAxis(factor)
}

// inRuns reports whether a factor can be loaded in aligned runs of this length.
func (g Gemm) inRuns(factor, run int) bool { return g.Aligned(factor, g.fastAxis(factor), run) }

// matrixType returns the type in which cooperative matrices would take both factors, or 0.
func (g Gemm) matrixType() tensor.DType {
	a, b := g.dtype(A), g.dtype(B)
	// Both 16-bit floats hold every 8-bit value exactly.
	holds := func(half, other tensor.DType) bool {
		return (half == tensor.F16 || half == tensor.BF16) && (other == half || other.Size() == 1)
	}
	switch {
	case a.Size() == 1 && b.Size() == 1:
		return tensor.I8
	case g.fast && g.hasFactor(tensor.F32) && a.IsFloat() && b.IsFloat():
		return tensor.BF16
	case holds(a, b):
		return a
	case holds(b, a):
		return b
	}
	return 0
}

// String gives the sizes and the axes.
func (g Gemm) String() string {
	return fmt.Sprintf("m=%d n=%d k=%d, %v", g.m().Size, g.n().Size, g.k().Size, g.Space)
}
