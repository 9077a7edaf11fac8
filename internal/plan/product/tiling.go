package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Kernel is one way to run products.
type Kernel = kernel.Kernel[Classified, Tiling]

// Setup is how a Kernel would run one.
type Setup = kernel.Setup[Tiling]

type choice = kernel.Choice[Classified, Tiling]

var kernels kernel.Table[Classified, Tiling]

// Kernels returns those that can be forced or tuned.
func Kernels() []launch.Candidate { return kernels.All() }

// Tiling is how a kernel shares out a product, and what it tells the planner.
type Tiling struct {
	Gemm  Gemm         // as the kernel wants it oriented
	axes  []space.Axis // for the axis table
	rows  int          // the shader's m
	tiles launch.Sides // how many there are in each matrix
	items int
	spill func(*shaders.Spill) // sets the kernel's own fields, if it has any

	Hints  kernel.Hints
	Loads  Loads
	demand cost.Demand // the zero value if the kernel is not estimated
	class  Class
	order  launch.LineOrder
}

// Loads is what a kernel wants of its factors, for which the planner may repack them. The zero value wants nothing.
type Loads struct {
	Run   int          // it is fastest on aligned runs of so many elements
	DType tensor.DType // it needs this type; 0 takes any

	// An untiled kernel names the one copy of each factor that may suit it.
	Copies      [2]cost.Copy
	Interleaved bool // a copy has the batch as its fastest axis
}

// tiled returns the setup for tiles of the given sides, of which a workgroup takes perGroup.
func (g Gemm) tiled(c shaders.Constants, tile launch.Sides, perGroup int, hints kernel.Hints) Setup {
	tiles := g.tiles(tile)
	items := g.batches() * tiles.M * tiles.N
	return Setup{
		Constants: c, Groups: space.CeilDiv(items, perGroup),
		Work: Tiling{Gemm: g, axes: g.table(), rows: g.rows(), tiles: tiles, items: items, Hints: hints},
	}
}

func (g Gemm) tiles(tile launch.Sides) launch.Sides {
	return launch.Sides{M: space.CeilDiv(g.rows(), tile.M), N: space.CeilDiv(g.columns(), tile.N)}
}

// table returns the axes that product.glsl describes, outermost first.
func (g Gemm) table() []space.Axis {
	axes := g.axes(ofBatch)
	if g.hasSpans() {
		axes = slices.Concat(axes, g.axes(ofColumns), g.axes(ofRows))
	}
	if g.sumRank() > 0 {
		axes = append(axes, g.axes(ofSum)...)
	}
	return axes
}

// hasSpans reports whether m or n has several axes.
func (g Gemm) hasSpans() bool { return g.rows() > g.m().Size || g.columns() > g.n().Size }

// sumRank returns how many of the sum's axes are in the table.
func (g Gemm) sumRank() int {
	if g.terms() == g.k().Size {
		return 0
	}
	return len(g.axes(ofSum))
}

// constants returns those of product.glsl, for a kernel that stores runs of so many quads.
func (g Gemm) constants(threads, quads int) shaders.ProductConstants {
	c := shaders.ProductConstants{
		AffineConstants: g.epilogue.Constants(g.Space, g.integer),
		TypeA:           kernel.TypeOf(g.Space, A),
		TypeB:           kernel.TypeOf(g.Space, B),
		ZeroPoints:      g.hasZeroPoints(),
		SumRank:         g.sumRank(),
		Spans:           g.hasSpans(),
		RowsSpan:        g.rows() > g.m().Size,
		Interleaved:     g.interleaved > 1,
	}
	c.Threads, c.Quads, c.Operands = threads, quads, epilogue.Operands(g.Space)
	c.TypeOut = kernel.TypeOf(g.Space, Out)
	c.AccessOut = g.accessOut(quads)
	return c
}

// accessOut returns how runs of so many quads can be stored.
func (g Gemm) accessOut(quads int) shaders.Access {
	if run := kernel.Quad * quads; g.n().Size%run == 0 {
		return kernel.Stores(g.Space, g.nAxis(), run)
	}
	return shaders.Strided
}

// storeWidth returns the most elements, up to a quad, that each store can take where rows are not whole aligned runs.
func (g Gemm) storeWidth() int {
	width := kernel.Quad
	for width > 1 && (g.n().Size%width != 0 || !g.Aligned(Out, g.nAxis(), width)) {
		width /= 2
	}
	return width
}

// shortestTilePart is the Hints.ShortestPart of the kernels that fill tiles through shared memory.
const shortestTilePart = 256

// rowsTogether is how many rows of a tile its threads store at once, where they are not aligned.
const rowsTogether = 4

// usualBand is how many rows of tiles run together, column by column, and share their factors in the cache.
const usualBand = 8

// band returns how many rows of such tiles run together. Where a short sum leaves the output as most of the traffic, and a tile
// holds whole matrices of it, the tiles of a column lie far apart in memory, and may all queue for the same channels.
func (g Gemm) band(tile launch.Sides, usual kernel.Preferred) int {
	const shortSum, narrowBand = 128, 2
	if g.hasSpans() && g.terms() <= shortSum && space.Divides(g.m().Size, tile.M) {
		return usual.Or(narrowBand)
	}
	return usual.Value
}

// dividesSides reports whether whole tiles of the first kind make one of the second.
func dividesSides(part, whole launch.Sides) bool {
	return space.Divides(part.M, whole.M) && space.Divides(part.N, whole.N)
}
