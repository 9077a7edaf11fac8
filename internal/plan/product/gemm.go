package product

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Gemm is a Product whose last axes are m, n and k. B does not vary along m, nor A along n.
// Each of the others is a further axis of the sum, of the rows or of the columns, or else of the batch.
type Gemm struct {
	Product
	space.Space
	integer bool // the sums are
	inTiles bool // it is arranged for a kernel that works in tiles
	spans   bool // rows and columns take every axis along which only their factor varies

	// The matrices along the batch's innermost axes that take each tile together, since they share sectors; or 0.
	interleaved int
}

// role is what an axis counts.
type role uint8

const (
	ofBatch role = iota
	ofRows
	ofColumns
	ofSum
)

// ownRole returns that of the rows for A, and of the columns for B.
func ownRole(factor int) role {
	if factor == A {
		return ofRows
	}
	return ofColumns
}

func (g Gemm) mAxis() int    { return len(g.Axes) - 3 }
func (g Gemm) nAxis() int    { return len(g.Axes) - 2 }
func (g Gemm) kAxis() int    { return len(g.Axes) - 1 }
func (g Gemm) m() space.Axis { return g.Axes[g.mAxis()] }
func (g Gemm) n() space.Axis { return g.Axes[g.nAxis()] }
func (g Gemm) k() space.Axis { return g.Axes[g.kAxis()] }

func (g Gemm) roleOf(axis int) role {
	switch a := &g.Axes[axis]; {
	case a.Inner:
		return ofSum
	case axis == g.nAxis():
		return ofColumns
	case axis == g.mAxis(), g.spans && a.Strides[B] == 0:
		return ofRows
	case g.spans && a.Strides[A] == 0:
		return ofColumns
	}
	return ofBatch
}

// axes returns those with a role, outermost first.
func (g Gemm) axes(r role) (found []space.Axis) {
	for axis, a := range g.Axes {
		if g.roleOf(axis) == r {
			found = append(found, a)
		}
	}
	return found
}

// count returns the product of their sizes.
func (g Gemm) count(r role) int {
	count := 1
	for axis := range g.Axes {
		if g.roleOf(axis) == r {
			count = space.Times(count, g.Axes[axis].Size)
		}
	}
	return count
}

func (g Gemm) rows() int    { return g.count(ofRows) }
func (g Gemm) columns() int { return g.count(ofColumns) }
func (g Gemm) terms() int   { return g.count(ofSum) }
func (g Gemm) batches() int { return g.count(ofBatch) }

func (g Gemm) dtype(operand int) tensor.DType { return g.Operands[operand].DType }

// bytesOf returns those of a factor's elements that differ.
func (g Gemm) bytesOf(factor int) int {
	return space.Times(g.Keep(space.Moves(factor)).Count(), space.SizeOf(g.dtype(factor)))
}

// onlyScales reports whether the epilogue of a float output is nothing but alpha.
func (g Gemm) onlyScales() bool {
	return epilogue.Operands(g.Space) == C && !g.epilogue.Finish.Activates()
}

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
	term := 1 + space.ElementCost/min(g.rows(), g.columns())
	return space.Times(g.Free().Count(), space.Times(g.terms(), term)+space.ElementCost)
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
	return fmt.Sprintf("m=%d n=%d k=%d, %v", g.rows(), g.columns(), g.terms(), g.Space)
}
