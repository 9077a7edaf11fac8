package product

import (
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

	Hints kernel.Hints
	Loads Loads
}

// Loads is what a kernel wants of its factors, for which the planner may repack them. The zero value wants nothing.
type Loads struct {
	Run   int          // it is fastest on aligned runs of so many elements
	DType tensor.DType // it needs this type, and a stride of 1; 0 takes any
}

// tiled returns the setup for tiles of the given sides, of which a workgroup takes perGroup.
func (g Gemm) tiled(c shaders.Constants, tile launch.Sides, perGroup int, hints kernel.Hints) Setup {
	tiles := g.tiles(tile)
	items := g.batches() * tiles.M * tiles.N
	return Setup{
		Constants: c, Groups: space.CeilDiv(items, perGroup),
		Work: Tiling{Gemm: g, axes: g.batch(), rows: g.m().Size, tiles: tiles, items: items, Hints: hints},
	}
}

func (g Gemm) tiles(tile launch.Sides) launch.Sides {
	return launch.Sides{M: space.CeilDiv(g.m().Size, tile.M), N: space.CeilDiv(g.n().Size, tile.N)}
}

// constants returns those of product.glsl, for a kernel that stores runs of so many quads.
func (g Gemm) constants(threads, quads int) shaders.ProductConstants {
	c := shaders.ProductConstants{
		AffineConstants: g.epilogue.Constants(g.Space, g.integer),
		TypeA:           kernel.TypeOf(g.Space, A),
		TypeB:           kernel.TypeOf(g.Space, B),
		ZeroPoints:      g.hasZeroPoints(),
	}
	c.Threads, c.Quads, c.Operands = threads, quads, epilogue.Operands(g.Space)
	c.TypeOut = kernel.TypeOf(g.Space, Out)
	if run := kernel.Quad * quads; g.n().Size%run == 0 {
		c.AccessOut = kernel.Stores(g.Space, g.nAxis(), run)
	}
	return c
}

// shortestTilePart is the Hints.ShortestPart of the kernels that fill tiles through shared memory.
const shortestTilePart = 256

// tileTime estimates such a kernel's time: whole waves of workgroups, counting the batch,
// each as slow as its padded tile and its measured speed make it.
func (g Gemm) tileTime(t *launch.Target, tile launch.Sides, hints kernel.Hints, speed int) float64 {
	// These cost about as much as so many steps of k.
	const (
		startAndEnd = 128 // which other resident groups can hide
		addingParts = shortestTilePart / 2
	)
	tiles := g.tiles(tile)
	groups := g.batches() * tiles.M * tiles.N
	parts := hints.Parts(t, groups, g.k().Size)
	steps := g.k().Size/parts + startAndEnd/hints.Resident
	if parts > 1 {
		steps += addingParts
	}
	waves := space.CeilDiv(groups*parts, t.Cores)
	return float64(waves*tile.M*tile.N) * float64(steps) / float64(speed)
}

// usualBand is how many rows of tiles run together, column by column, and share their factors in the cache.
const usualBand = 8

// dividesSides reports whether whole tiles of the first kind make one of the second.
func dividesSides(part, whole launch.Sides) bool {
	return space.Divides(part.M, whole.M) && space.Divides(part.N, whole.N)
}
