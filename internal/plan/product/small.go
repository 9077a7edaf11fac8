package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Small{Name: "small", Threads: kernel.Prefer(128), Thread: launch.Sides{M: 4, N: 4}, Words: 2400})
}

// Small passes blocks of many tiny, dense matrices through shared memory, so that odd sizes still move aligned quads.
type Small struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Thread  launch.Sides     `sweep:"TM,TN"` // the largest tile for a thread
	Words   int              `sweep:"words"` // of shared memory for a workgroup's matrices
	kernel.Hints
}

// Info implements Kernel.
func (k Small) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmSmall{}, OnlyTiny: true}
}

// Bid implements Kernel.
func (Small) Bid(_ *launch.Target, g Classified) kernel.Bid {
	return kernel.Specialist.If(g.Class.Shape == kernel.TinyOdd)
}

// Setup implements Kernel.
func (k Small) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	if problem.sumRank() > 0 {
		return Setup{}, false
	}
	g := problem.asTinyMatrices()
	matrixAxis := len(g.axes(ofBatch)) - 1
	matrices := g.Axes[matrixAxis]
	out := blockOf(Out, matrices, g.m(), g.n())
	a := blockOf(A, matrices, g.m(), g.k())
	b := blockOf(B, matrices, g.k(), g.n())
	isTiny := max(g.n().Size, g.k().Size) <= kernel.TinySide && matrices.Size > 1
	if !isTiny || !out.dense || out.transposed || !a.readable() || !b.readable() {
		return Setup{}, false
	}

	c := shaders.GemmSmall{
		ProductConstants: g.constants(kernel.Threads(t, k.Threads), 1),

		M: g.m().Size, N: g.n().Size, K: g.k().Size, Rank: len(g.axes(ofBatch)),
		ADense: a.dense, ATransposed: a.transposed,
		BDense: b.dense, BTransposed: b.transposed,
		Items: min(k.matricesThatFit(t, out, a, b), space.CeilPow2(matrices.Size)),
	}
	c.AccessOut = shaders.Strided // it finds the aligned quads by itself
	// Smaller tiles give more threads work, where matrices are few to a workgroup.
	c.TM, c.TN = min(k.Thread.M, c.M), min(k.Thread.N, c.N)
	for c.TM > 1 && c.Items*space.CeilDiv(c.M, c.TM)*space.CeilDiv(c.N, c.TN) < c.Threads {
		c.TM = space.CeilDiv(c.TM, 2)
	}
	// Odd strides spread over the banks by themselves, and padding costs arithmetic.
	if c.N%kernel.Quad == 0 || c.K%kernel.Quad == 0 {
		c.PadWords = 1
	}
	groups := space.Space{Axes: g.axes(ofBatch)}.Cut(matrixAxis, 0, space.CeilDiv(matrices.Size, c.Items))
	work := Tiling{Gemm: g, axes: groups.Axes, rows: matrices.Size, tiles: launch.Sides{M: 1, N: 1}, items: groups.Count(), Hints: k.Hints}
	return Setup{Constants: c, Groups: groups.Count(), Work: work}, true
}

func (k Small) matricesThatFit(t *launch.Target, blocks ...block) int {
	room, each := t.Shared/kernel.PaddedWordBytes, 0
	for _, b := range blocks {
		if b.dense {
			each += b.elements
		} else {
			room -= b.elements
		}
	}
	return space.FloorPow2(min(k.Words, room) / each)
}

// asTinyMatrices returns g with a batch axis, and with m short.
func (g Gemm) asTinyMatrices() Gemm {
	if g.n().Size > kernel.TinySide {
		g = g.transposed()
	}
	if g.m().Size > kernel.TinySide || len(g.axes(ofBatch)) == 0 { // each row of A is a matrix of its own
		g.Axes = slices.Insert(slices.Clone(g.Axes), g.nAxis(), space.Axis{Size: 1})
	}
	return g
}

// block is how an operand's matrices lie.
type block struct {
	elements   int  // in each
	dense      bool // they follow one another without gaps
	transposed bool
	shared     bool // one serves for all
}

func blockOf(operand int, matrices, rows, columns space.Axis) block {
	flat := func(axes ...space.Axis) bool { return space.Space{Axes: axes}.Flat(operand) }
	byRows, byColumns := flat(matrices, rows, columns), flat(matrices, columns, rows)
	return block{
		elements: rows.Size * columns.Size,
		dense:    byRows || byColumns, transposed: byColumns && !byRows,
		shared: matrices.Strides[operand] == 0,
	}
}

func (b block) readable() bool { return b.dense || b.shared }
