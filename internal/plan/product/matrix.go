package product

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

func init() {
	type sides = launch.Sides
	resident := func(groups int) kernel.Hints { return kernel.Hints{Resident: groups, ShortestPart: shortestTilePart} }
	for _, k := range []Matrix{
		{Name: "matrix-160x192", Block: sides{M: 160, N: 192}, Depth: 64, Subgroup: sides{M: 80, N: 48}, Defer: true, Hints: resident(1)},
		{Name: "matrix-128x192", Block: sides{M: 128, N: 192}, Depth: 64, Subgroup: sides{M: 64, N: 48}, Defer: true, Hints: resident(1)},
		{Name: "matrix-96x256", Block: sides{M: 96, N: 256}, Depth: 64, Subgroup: sides{M: 48, N: 64}, Defer: true, Hints: resident(1)},
		{Name: "matrix-160x128", Block: sides{M: 160, N: 128}, Depth: 32, Subgroup: sides{M: 80, N: 64}, Defer: true, Hints: resident(2)},
		{Name: "matrix-long", Block: sides{M: 128, N: 128}, Depth: 64, Subgroup: sides{M: 64, N: 64}, Defer: true, Hints: resident(2)},
		{Name: "matrix-96x128", Block: sides{M: 96, N: 128}, Depth: 64, Subgroup: sides{M: 48, N: 64}, Defer: true, Hints: resident(2)},
		{Name: "matrix-160x96", Block: sides{M: 160, N: 96}, Depth: 64, Subgroup: sides{M: 80, N: 48}, Defer: true, Hints: resident(2)},
		{Name: "matrix-128x128", Block: sides{M: 128, N: 128}, Depth: 32, Subgroup: sides{M: 64, N: 32}, Hints: resident(2)},
		{Name: "matrix-96x96", Block: sides{M: 96, N: 96}, Depth: 32, Subgroup: sides{M: 48, N: 48}, Hints: resident(3)},
		{Name: "matrix-128x64", Block: sides{M: 128, N: 64}, Depth: 32, Subgroup: sides{M: 32, N: 64}, Defer: true, Hints: resident(3)},
		{Name: "matrix-64x64", Block: sides{M: 64, N: 64}, Depth: 32, Subgroup: sides{M: 32, N: 32}, Hints: resident(5)},
		{Name: "matrix-32x128", Block: sides{M: 32, N: 128}, Depth: 64, Subgroup: sides{M: 32, N: 32}, Hints: resident(4)},
		{Name: "matrix-128x32", Block: sides{M: 128, N: 32}, Depth: 64, Subgroup: sides{M: 32, N: 32}, Hints: resident(4)},
		{Name: "matrix-32x32", Block: sides{M: 32, N: 32}, Depth: 32, Subgroup: sides{M: 16, N: 16}, Hints: resident(9)},
		{Name: "matrix-brief", Block: sides{M: 32, N: 32}, Depth: 128, Subgroup: sides{M: 16, N: 16}, Brief: true, Hints: resident(5)},
		{Name: "matrix-16x64", Block: sides{M: 16, N: 64}, Depth: 128, Subgroup: sides{M: 16, N: 16}, Hints: resident(4)},
		{Name: "matrix-64x16", Block: sides{M: 64, N: 16}, Depth: 64, Subgroup: sides{M: 16, N: 16}, Hints: resident(8)},
		{Name: "matrix-lean", Block: sides{M: 64, N: 64}, Depth: 32, StandsInFor: "matrix-64x64", Hints: resident(2)},
	} {
		k.Band, k.Speed = kernel.Prefer(usualBand), asFitted
		kernels.Add(k)
	}
}

// Matrix multiplies on cooperative matrices, fed from shared memory.
type Matrix struct {
	Name     string
	Block    launch.Sides     `sweep:"BM,BN"` // a workgroup's tile
	Depth    int              `sweep:"BK"`    // steps of k in shared memory, for 16 bits; 8 bits take the same bytes
	Subgroup launch.Sides     `sweep:"WM,WN"` // a subgroup's tile; zero for two fragments, one above the other
	Band     kernel.Preferred `sweep:"BAND"`
	Defer    bool             `sweep:"DEFER"`
	Speed    int              `sweep:"speed"`
	Brief    bool             // it takes every brief product
	StandsInFor
	kernel.Hints
}

// fragmentSide divides every tile's sides and depth. It is a chunk of the narrowest type.
const fragmentSide = 16

// Info implements Kernel.
func (k Matrix) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmMatrix{}, Needs: launch.Matrices, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements Kernel.
func (k Matrix) Bid(t *launch.Target, g Classified) kernel.Bid {
	if !g.Class.OnMatrices || !k.bidsOn(t) || k.spillsOn(t) {
		return kernel.Bid{}
	}
	return tileBid(t, &g, k.demand(t, g.inChunks), k.Speed, k.Brief)
}

// spillsOn knows that deferring keeps a step's fragments alive beside the next slabs.
func (k Matrix) spillsOn(t *launch.Target) bool {
	return t.Registers == launch.ModestRegisters && k.Defer || t.Registers == launch.ScarceRegisters && k.StandsInFor == ""
}

func (k Matrix) demand(t *launch.Target, r *reading) cost.Demand {
	const halfBytes = 2
	perHalf := halfBytes / r.Factors[0].Size
	depth := k.Depth * perHalf
	if !k.Brief {
		depth = r.shallowest(depth, fragmentSide*perHalf)
	}
	bothUnaligned := r.lies[0].access != shaders.Aligned && r.lies[1].access != shaders.Aligned
	if t.Registers == launch.ScarceRegisters && bothUnaligned { // their loads hold more words
		depth = min(depth, fragmentSide*perHalf)
	}
	d := r.inTiles(k.fittedName(t, k.Name), k.Block, depth, 1, k.Hints)
	if k.Brief { // which has few pipelines
		d.Out.Width = 1
	}
	return d
}

// Setup implements Kernel.
func (k Matrix) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	g, r := problem.Spanning, problem.inChunks
	if r == nil {
		return Setup{}, false
	}
	loads, demand := g.matrixLoads(), k.demand(t, r)
	fragment := t.Fragments[loads.DType]
	k.Subgroup = launch.Sides{M: cmp.Or(k.Subgroup.M, 2*fragment.M), N: cmp.Or(k.Subgroup.N, fragment.N)}
	fits := dividesSides(launch.Sides{M: fragment.M, N: fragment.N}, k.Subgroup) && dividesSides(k.Subgroup, k.Block) &&
		dividesSides(launch.Sides{M: fragmentSide, N: fragmentSide}, k.Block) && space.Divides(max(fragment.K, loads.Run), demand.Depth)
	if !fits {
		return Setup{}, false
	}
	subgroups := k.Block.M / k.Subgroup.M * (k.Block.N / k.Subgroup.N)
	c := shaders.GemmMatrix{ProductConstants: g.constants(subgroups*t.Subgroup, g.exitQuads()), LanesConstants: kernel.Lanes(t)}
	c.FM, c.FN, c.FK = fragment.M, fragment.N, fragment.K
	c.RowsTogether, c.StoreWidth = rowsTogether, demand.Out.Width
	c.MatrixTileConstants = r.slabs(k.Block, demand.Depth, g.band(k.Block, k.Band))
	c.WM, c.WN, c.Defer = k.Subgroup.M, k.Subgroup.N, k.Defer
	c.HalfExit = loads.DType == tensor.F16 && fragment.HalfSums && g.dtype(Out) == tensor.F16 && c.AccessOut == shaders.Aligned && g.onlyScales()
	s := g.tiled(c, k.Block, 1, k.Hints)
	s.Matrices, s.Work.Loads, s.Work.demand = loads.DType, loads, demand
	return s, true
}

// slabs returns the constants of matrix_tile.glsl.
func (r *reading) slabs(tile launch.Sides, depth, band int) shaders.MatrixTileConstants {
	return shaders.MatrixTileConstants{
		BM: tile.M, BN: tile.N, BK: depth, Band: band,
		AAlongK: r.lies[0].alongK, AccessA: r.lies[0].access,
		BAlongK: r.lies[1].alongK, AccessB: r.lies[1].access,
	}
}

func (g Gemm) matrixLoads() Loads {
	dtype := g.matrixType()
	return Loads{Run: kernel.ChunkBytes / dtype.Size(), DType: dtype}
}

// exitQuads returns those in a run that gemm_matrix.comp stores.
func (g Gemm) exitQuads() int {
	const most = 2
	return min(kernel.QuadsInChunk(g.Operands[Out]), most)
}
