package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// tinySide is the longest side that gemm_small takes.
const tinySide = 32

// compact reports whether an operand's matrices, of rows by columns, follow one
// another along items without gaps, and whether they are stored transposed.
func compact(operand int, items, rows, columns space.Axis) (dense, transposed bool) {
	flat := func(axes ...space.Axis) bool { return space.Space{Axes: axes}.Flat(operand) }
	if flat(items, rows, columns) {
		return true, false
	}
	dense = flat(items, columns, rows)
	return dense, dense
}

// describeTiny orients g as gemm_small.comp wants it, and describes its operands, if g has its form.
func (g gemm) describeTiny(c launch.Constants) (gemm, bool) {
	if g.n().Size > tinySide {
		g = g.transposed()
	}
	if g.m().Size > tinySide || len(g.batch()) == 0 { // each row of A is a matrix of its own
		g.Space.Axes = slices.Insert(slices.Clone(g.Space.Axes), g.nAxis(), space.Axis{Size: 1})
	}
	m, n, k, items := g.m(), g.n(), g.k(), g.batch()[len(g.batch())-1]
	outDense, outTransposed := compact(Out, items, m, n)
	aDense, aTransposed := compact(A, items, m, k)
	bDense, bTransposed := compact(B, items, k, n)
	g.describe(c, 1)
	c["M"], c["N"], c["K"], c["RANK"], c["ACCESS_OUT"], c["matrices"] = m.Size, n.Size, k.Size, len(g.batch()), strided, items.Size
	c["A_DENSE"], c["A_TRANSPOSED"] = launch.Flag(aDense), launch.Flag(aTransposed)
	c["B_DENSE"], c["B_TRANSPOSED"] = launch.Flag(bDense), launch.Flag(bTransposed)
	return g, g.hasBothFactors() && max(n.Size, k.Size) <= tinySide && items.Size > 1 && outDense && !outTransposed &&
		(aDense || items.Strides[A] == 0) && (bDense || items.Strides[B] == 0)
}

func setupSmall(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	g, ok := g.describeTiny(c)
	if !ok {
		return setup[gemm]{}, false
	}
	m, n, k := c["M"], c["N"], c["K"]
	each, shared := m*n+c["A_DENSE"]*m*k+c["B_DENSE"]*k*n, (1-c["A_DENSE"])*m*k+(1-c["B_DENSE"])*k*n
	c["ITEMS"] = min(floorPow2(min(c["words"], t.Shared/5-shared)/each), ceilPow2(c["matrices"]))
	// Smaller tiles give more threads work, where matrices are few to a workgroup.
	c["TM"], c["TN"] = min(c["TM"], m), min(c["TN"], n)
	for c["TM"] > 1 && c["ITEMS"]*space.CeilDiv(m, c["TM"])*space.CeilDiv(n, c["TN"]) < c["THREADS"] {
		c["TM"] = space.CeilDiv(c["TM"], 2)
	}
	// Odd strides spread over the banks by themselves, and padding costs arithmetic.
	c["PAD_WORDS"] = launch.Flag(n%4 == 0 || k%4 == 0)
	blocks := space.Space{Axes: g.batch()}.Cut(len(g.batch())-1, 0, space.CeilDiv(c["matrices"], c["ITEMS"]))
	return setup[gemm]{problem: g, build: t.Build("gemm_small"), axes: blocks.Axes, tiles: [2]int{1, 1}, items: blocks.Count(), groups: blocks.Count()}, true
}
