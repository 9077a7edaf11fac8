package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// gemm is a Product whose axes are any batch axes, then m, n and k. B does not vary along m, nor A along n.
type gemm struct{ Product }

func (g gemm) mAxis() int          { return len(g.Space.Axes) - 3 }
func (g gemm) nAxis() int          { return len(g.Space.Axes) - 2 }
func (g gemm) kAxis() int          { return len(g.Space.Axes) - 1 }
func (g gemm) m() space.Axis       { return g.Space.Axes[g.mAxis()] }
func (g gemm) n() space.Axis       { return g.Space.Axes[g.nAxis()] }
func (g gemm) k() space.Axis       { return g.Space.Axes[g.kAxis()] }
func (g gemm) batch() []space.Axis { return g.Space.Axes[:g.mAxis()] }
func (g gemm) batches() int        { return space.Space{Axes: g.batch()}.Count() }

// ownAxis returns m for A, and n for B.
func (g gemm) ownAxis(operand int) int { return g.mAxis() + operand - A }

func (g gemm) dtype(operand int) tensor.DType { return g.Space.Operands[operand].DType }

func (g gemm) cost() int {
	m, n := g.m().Size, g.n().Size
	// A skinny product is bound by memory, and each of its terms costs more.
	return cost(free(g.Space).Count(), cost(g.k().Size, 1+elementCost/min(m, n))+elementCost)
}

// fold picks m and n. Simplify has already merged into one axis the batch axes and
// rows along which only A varies, so a shared B is read for one large matrix; likewise for B.
func fold(p Product, s space.Space) gemm {
	s = withInner(s)
	k, rest := s.Last(), s.Axes[:len(s.Axes)-1]
	take := func(operand int) space.Axis {
		best, most := -1, 0
		for i, a := range rest {
			worth := a.Size
			if a.Strides[Out] == 1 || a.Strides[operand] == 1 {
				worth *= 64 // contiguous memory outweighs all but a far longer axis
			}
			if a.Strides[A+B-operand] == 0 && worth > most {
				best, most = i, worth
			}
		}
		if best < 0 {
			return space.Axis{Size: 1}
		}
		axis := rest[best]
		rest = slices.Delete(rest, best, best+1)
		return axis
	}
	m := take(A)
	n := take(B)
	s.Axes = append(rest, m, n, k)
	p.Space = s
	// Kernels store along n.
	if g := (gemm{p}); n.Size == 1 || m.Size > 1 && m.Strides[Out] < n.Strides[Out] {
		return g.transposed()
	}
	return gemm{p}
}

// transposed returns the same product as Bᵀ Aᵀ.
func (g gemm) transposed() gemm {
	g.Space = g.Space.Pick(Out, B, A, C, AScale, BScale)
	slices.Reverse(g.Space.Axes[g.mAxis():g.kAxis()])
	g.ZeroA, g.ZeroB = g.ZeroB, g.ZeroA
	return g
}

// tall returns g oriented so that m is the longer side, and A is present if a factor is.
func (g gemm) tall() gemm {
	if g.dtype(A) == 0 || g.dtype(B) != 0 && g.n().Size > g.m().Size {
		return g.transposed()
	}
	return g
}

// alongK reports whether a factor's elements lie closer along k than across it.
func (g gemm) alongK(operand int) bool {
	own, k := g.Space.Axes[g.ownAxis(operand)], g.k()
	if own.Size == 1 || k.Size == 1 {
		return own.Size == 1
	}
	return space.Abs(k.Strides[operand]) <= space.Abs(own.Strides[operand])
}

// fastAxis returns k or the operand's own axis, whichever its elements lie closer along.
func (g gemm) fastAxis(operand int) int {
	if g.alongK(operand) {
		return g.kAxis()
	}
	return g.ownAxis(operand)
}

// matrixType returns the type in which cooperative matrices would take both factors, or 0.
func (g gemm) matrixType() tensor.DType {
	a, b := min(g.dtype(A), g.dtype(B)), max(g.dtype(A), g.dtype(B))
	switch {
	case a == 0 || b == space.Quad:
	case a.Size() == 1:
		return tensor.I8
	case a == tensor.F32 && b.IsFloat() && g.Fast:
		return tensor.BF16
	case (a == tensor.F16 || a == tensor.BF16) && (a == b || b.Size() == 1): // both hold every 8-bit value exactly
		return a
	}
	return 0
}

// operands returns how many of the operands the axis table needs.
func (g gemm) operands() int {
	n := B + 1
	for i := C; i < space.MaxOperands; i++ {
		if g.dtype(i) != 0 {
			n = i + 1
		}
	}
	return n
}

// describe sets the constants of product.glsl, for a kernel that stores runs of so many quads.
func (g gemm) describe(c launch.Constants, quads int) {
	g.Finish.describe(c)
	for i, name := range []string{"TYPE_OUT", "TYPE_A", "TYPE_B", "TYPE_C", "TYPE_ROW_SCALE", "TYPE_COLUMN_SCALE"} {
		c[name] = int(g.dtype(i))
	}
	c["INTEGER"], c["EXACT"] = launch.Flag(g.integer), launch.Flag(g.exact())
	c["ZERO_POINTS"], c["OPERANDS"], c["QUADS"], c["ACCESS_OUT"] = launch.Flag(g.ZeroA != 0 || g.ZeroB != 0), g.operands(), quads, strided
	if g.n().Size%(4*quads) == 0 {
		c["ACCESS_OUT"] = outAccess(g.Space, g.nAxis(), 4*quads)
	}
}

func (b *builder) addGemm(c *choice[gemm]) error {
	g := c.problem
	m, n, k := g.m(), g.n(), g.k()
	d := &dispatch{kernel: c.kernel, groups: c.groups, cost: g.cost()}
	b.bind(d, g.Space, space.MaxOperands)
	push := &shaders.ProductPush{
		Items: uint32(c.items), M: int32(cmp.Or(c.steering["matrices"], m.Size)), N: int32(n.Size), K: int32(k.Size), Rank: int32(len(c.axes)),
		TilesM: uint32(c.tiles[0]), TilesMReciprocal: space.Reciprocal(c.tiles[0]),
		TilesN: uint32(c.tiles[1]), TilesNReciprocal: space.Reciprocal(c.tiles[1]),
		OutAt: d.at[Out], AAt: d.at[A], BAt: d.at[B], CAt: d.at[C],
		OutM: int32(m.Strides[Out]), OutN: int32(n.Strides[Out]), CM: int32(m.Strides[C]), CN: int32(n.Strides[C]),
		AM: int32(m.Strides[A]), AK: int32(k.Strides[A]), BK: int32(k.Strides[B]), BN: int32(n.Strides[B]),
		Alpha: word(g.Alpha, g.exact()), Beta: word(g.Beta, g.exact()),
	}
	d.spill = shaders.Spill{
		ZeroA: int32(g.ZeroA), ZeroB: int32(g.ZeroB),
		RowScaleAt: d.at[AScale], RowScaleM: int32(m.Strides[AScale]), RowScaleN: int32(n.Strides[AScale]),
		ColumnScaleAt: d.at[BScale], ColumnScaleM: int32(m.Strides[BScale]), ColumnScaleN: int32(n.Strides[BScale]),
	}
	d.spilled = g.ZeroA != 0 || g.ZeroB != 0 || g.operands() > AScale
	g.Finish.spillInto(d)
	d.table(c.axes, g.operands(), push.Axes[:])
	return b.add(d, shaders.Words(push), g)
}

// String gives the sizes and the axes.
func (g gemm) String() string {
	return fmt.Sprintf("m=%d n=%d k=%d, %v", g.m().Size, g.n().Size, g.k().Size, g.Space)
}
