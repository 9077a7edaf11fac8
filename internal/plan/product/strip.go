package product

import (
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Strip{
		Name: "matrix-strip", Block: launch.Sides{M: 128, N: 64}, Rows: 32, Tiles: kernel.Prefer(8),
		Band: kernel.Prefer(usualBand), Speed: asFitted, Hints: kernel.Hints{Resident: 3, ShortestPart: shortestTilePart},
	})
}

// Strip multiplies on cooperative matrices where the sum is short and the results have 16 bits. It keeps rows of A in registers, and takes tile after tile of B.
type Strip struct {
	Name  string
	Block launch.Sides     `sweep:"BM,BN"` // a workgroup's tile
	Rows  int              `sweep:"WM"`    // of a subgroup
	Tiles kernel.Preferred `sweep:"tiles"` // the most tiles for a workgroup, along n
	Band  kernel.Preferred `sweep:"BAND"`
	Speed int              `sweep:"speed"`
	kernel.Hints
}

// What gemm_strip.comp fixes.
const (
	stripRowStep    = 32 // divides the rows of a subgroup
	stripBytes      = 2  // of a factor's element, and of a result
	longestStripSum = 128
)

// deepSlab is the depth beyond which A's rows take the registers of a workgroup.
const deepSlab = 80

// Info implements Kernel.
func (k Strip) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmStrip{}, Needs: launch.Matrices, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements Kernel.
func (k Strip) Bid(t *launch.Target, g Classified) kernel.Bid {
	_, r := g.inStrips()
	if !g.Class.OnMatrices || r == nil {
		return kernel.Bid{}
	}
	if t.Registers == launch.ScarceRegisters || t.Registers == launch.ModestRegisters && r.Terms > deepSlab {
		return kernel.Bid{} // it would spill
	}
	return tileBid(t, &g, k.demand(t, r), k.Speed, false)
}

// inStrips returns the product as gemm_strip.comp takes it. The reading is nil if it cannot.
func (c *Classified) inStrips() (Gemm, *reading) {
	g, r := c.Spanning, c.inChunks
	if r == nil || r.Terms > longestStripSum || r.Factors[0].Size != stripBytes || r.Out.Size != stripBytes {
		return g, nil
	}
	if epilogue.Operands(g.Space) != C || g.n().Strides[Out] != 1 {
		return g, nil
	}
	if r.Out.Aligned || !r.Tabulates {
		return g, r
	}
	// Unaligned rows must be evenly spaced and in one piece, so the further axes of m and n count matrices.
	g.spans = false
	batched := g.read(cost.Matrix, g.matrixLoads(), g.exitQuads())
	return g, &batched
}

// demand returns that of the quickest length of strip. Long ones load A less often, and short ones fill the last wave better.
func (k Strip) demand(t *launch.Target, r *reading) cost.Demand {
	best := k.ofLength(r, k.Tiles.Value)
	if k.Tiles.Fixed || !isEstimated(t, &best) {
		return best
	}
	time := func(d cost.Demand) float64 { return cost.Fitted.Time(d, cost.Strategy{Parts: 1}, t.Cores) }
	for tiles := k.Tiles.Value - 1; tiles >= k.Tiles.Value/2; tiles-- {
		if d := k.ofLength(r, tiles); time(d) < time(best) {
			best = d
		}
	}
	return best
}

func (k Strip) ofLength(r *reading, mostTiles int) cost.Demand {
	depth, hints := space.RoundUp(r.Terms, fragmentSide), k.Hints
	if depth > deepSlab {
		hints.Resident--
	}
	d := r.inTiles(k.Name, k.Block, depth, mostTiles, hints)
	d.Factors[0].Lines /= d.Tiles // they are loaded only for the first
	d.Out.Width = 1               // it has its own way to store
	return d
}

// stripSlabDepth returns the terms that a slab has room for. Loads that are masked anyway
// get room to spare, so that at least four threads load each line, and take two sectors of it at once.
func stripSlabDepth(terms int) int {
	if space.Divides(fragmentSide, terms) {
		return terms
	}
	return space.RoundUp(terms, 2*fragmentSide)
}

// Setup implements Kernel.
func (k Strip) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	g, r := problem.inStrips()
	if r == nil {
		return Setup{}, false
	}
	loads, demand := g.matrixLoads(), k.demand(t, r)
	fragment := t.Fragments[loads.DType]
	fits := dividesSides(launch.Sides{M: fragment.M, N: fragment.N}, launch.Sides{M: fragmentSide, N: fragmentSide}) &&
		space.Divides(stripRowStep, k.Rows) &&
		dividesSides(launch.Sides{M: k.Rows, N: fragmentSide}, k.Block) && space.Divides(fragment.K, demand.Depth)
	if !fits {
		return Setup{}, false
	}
	depth := stripSlabDepth(r.Terms)
	isShifted := r.lies[0].access == shaders.Shifted || r.lies[1].access == shaders.Shifted
	c := shaders.GemmStrip{
		ProductConstants: g.constants(k.Block.M/k.Rows*t.Subgroup, g.exitQuads()), LanesConstants: kernel.Lanes(t),
		MatrixConstants:     shaders.MatrixConstants{FM: fragment.M, FN: fragment.N, FK: fragment.K},
		MatrixTileConstants: r.slabs(k.Block, depth, g.band(k.Block, k.Band)),

		WM: k.Rows, MostTiles: max(k.Tiles.Value, 2), Steps: demand.Depth / fragment.K, Ragged: r.Terms < depth || isShifted,
		InQuads: g.accessOut(1) == shaders.Aligned, Lags: !r.Tabulates && g.accessOut(kernel.SectorBytes/stripBytes/kernel.Quad) != shaders.Aligned,
	}
	s := g.tiled(c, launch.Sides{M: k.Block.M, N: demand.Tiles * k.Block.N}, 1, k.Hints)
	s.Matrices, s.Work.Loads, s.Work.demand = loads.DType, loads, demand
	return s, true
}
