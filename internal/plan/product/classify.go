package product

import (
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/tensor"
)

// Classified is the problem that kernels bid for.
type Classified struct {
	Gemm     // with one axis for m, and one for n
	Spanning Gemm
	Class    Class

	inQuads, inChunks *reading // Spanning, as Tile and Matrix see it; the latter is nil without matrices for its types
}

func classified(t *launch.Target, folded, spanning Gemm) Classified {
	inQuads := spanning.read(cost.Tile, Loads{Run: kernel.Quad}, 1)
	c := Classified{Gemm: folded, Spanning: spanning, Class: spanning.classify(t), inQuads: &inQuads}
	if _, exist := t.Fragments[spanning.matrixType()]; exist {
		inChunks := spanning.read(cost.Matrix, spanning.matrixLoads(), spanning.exitQuads())
		c.inChunks = &inChunks
	}
	return c
}

// isNarrow reports whether the cost model should weigh the untiled kernels too: it knows no CPU, and tiles win wherever they are not mostly empty.
func (c *Classified) isNarrow(t *launch.Target) bool {
	const mostVectors = 32
	_, short := c.Spanning.sides()
	return !t.CPU && short <= mostVectors
}

// Class is a kind of shape and types, for which a profile can name a kernel.
type Class struct {
	Shape      kernel.Shape
	DType      tensor.DType // of the matrices, or else of the sums
	OnMatrices bool         // cooperative matrices pay
}

// String returns the name that profiles hold.
func (c Class) String() string { return c.Shape.Class(c.DType) }

// isTiled reports whether both sides are wide enough for tiles to pay.
func (c Class) isTiled() bool {
	switch c.Shape {
	case kernel.TinyEven, kernel.TinyOdd, kernel.VectorAlong, kernel.VectorAcross:
		return false
	}
	return true
}

// sides returns the longer and the shorter of m and n.
func (g Gemm) sides() (long, short int) {
	return max(g.rows(), g.columns()), min(g.rows(), g.columns())
}

func (g Gemm) classify(t *launch.Target) Class {
	c := Class{DType: tensor.F32, OnMatrices: g.paysOnMatrices(t)}
	if c.OnMatrices {
		c.DType = g.matrixType()
	} else if g.integer {
		c.DType = tensor.I32
	}
	switch isTiny, alongK := g.isTiny(c.OnMatrices), g.tall().alongK(A); {
	case isTiny && (t.CPU || g.isInQuads()):
		c.Shape = kernel.TinyEven
	case isTiny:
		c.Shape = kernel.TinyOdd
	case g.isVector(c.OnMatrices, alongK):
		c.Shape = kernel.VectorAcross
		if alongK {
			c.Shape = kernel.VectorAlong
		}
	case c.OnMatrices && g.isShallow():
		c.Shape = kernel.Shallow
	default:
		c.Shape = g.tiledShape(t)
	}
	return c
}

func (g Gemm) paysOnMatrices(t *launch.Target) bool {
	// Splitting f32 into parts pays only where arithmetic is the bound.
	const shortestSplitSide, shortestSplitSum = 256, 64
	_, short := g.sides()
	_, exist := t.Fragments[g.matrixType()]
	worthSplitting := short >= shortestSplitSide && g.terms() >= shortestSplitSum
	onlyEmulated := t.CPU
	return exist && !onlyEmulated && (worthSplitting || !g.hasFactor(tensor.F32)) && !g.spillsOnMatrices(t)
}

// spillsOnMatrices reports whether even the leanest kernel has too much to hold: further
// fragments for the offsets of 8-bit factors, or a register for each element that it gathers.
func (g Gemm) spillsOnMatrices(t *launch.Target) bool {
	if t.Registers != launch.ScarceRegisters {
		return false
	}
	hasOffsets := g.matrixType() == tensor.I8 && (g.hasFactor(tensor.U8) || g.hasZeroPoints())
	isGathered := func(factor int) bool { return g.lieOf(factor, g.matrixLoads().Run).class() == cost.Gathered }
	return hasOffsets || isGathered(A) || isGathered(B)
}

// isTiny reports whether a thread or a few can take a whole matrix, or each row of one.
func (g Gemm) isTiny(onMatrices bool) bool {
	long, short := g.sides()
	k := g.terms()
	fillsFragments := onMatrices && short >= fragmentSide
	tinyMatrices := long <= kernel.TinySide && k <= kernel.TinySide && !fillsFragments
	tinyRows := short <= kernel.TinyRow && k <= kernel.TinyRow
	return tinyMatrices || tinyRows
}

// isInQuads reports whether tiny matrices have rows of whole quads, which need no help from shared memory.
func (g Gemm) isInQuads() bool {
	long, _ := g.sides()
	return long <= kernel.TinySide && g.n().Size%kernel.Quad == 0 && g.k().Size%kernel.Quad == 0
}

// isVector reports whether the short side is too narrow for tiles. Past these widths, arithmetic outgrows memory traffic without them.
func (g Gemm) isVector(onMatrices, alongK bool) bool {
	const widest, widestBesideMatrices = 8, 4
	_, short := g.sides()
	switch {
	case !onMatrices:
		return short <= widest
	case alongK:
		return short <= widestBesideMatrices
	}
	return short == 1
}

// isShallow reports whether the sum is so short that storing aligned rows of the output is most of the work.
func (g Gemm) isShallow() bool {
	const shortestSide, storedTogether, longestRowBytes = 96, 8, 256
	_, short := g.sides()
	return short >= shortestSide && g.n().Size%storedTogether == 0 && g.terms()*g.matrixType().Size() <= longestRowBytes
}

func (g Gemm) tiledShape(t *launch.Target) kernel.Shape {
	const (
		few          = 32
		longestSmall = 256
		largestTile  = 128 * 256
		fewWaves     = 2
	)
	long, short := g.sides()
	switch {
	case short <= few && g.rows() == short:
		return kernel.FewRows
	case short <= few:
		return kernel.FewColumns
	case long <= longestSmall:
		return kernel.Batched
	case long*short*g.batches() < fewWaves*t.Cores*largestTile:
		return kernel.Medium
	}
	return kernel.Large
}
