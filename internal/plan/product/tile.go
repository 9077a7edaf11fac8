package product

import (
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	type sides = launch.Sides
	resident := func(groups int) kernel.Hints {
		return kernel.Hints{Resident: groups, ShortestPart: shortestTilePart / 2}
	}
	for _, k := range []Tile{
		{Name: "tile-128x128", Block: sides{M: 128, N: 128}, Depth: 8, Thread: sides{M: 8, N: 8}, Unstaged: true, Unfenced: true, Hints: resident(2)},
		{Name: "tile-96x128", Block: sides{M: 96, N: 128}, Depth: 8, Thread: sides{M: 12, N: 8}, Hints: resident(2)},
		{Name: "tile-64x128", Block: sides{M: 64, N: 128}, Depth: 8, Thread: sides{M: 8, N: 8}, Hints: resident(3)},
		{Name: "tile-64x96", Block: sides{M: 64, N: 96}, Depth: 8, Thread: sides{M: 8, N: 12}, Hints: resident(4)},
		{Name: "tile-64x64", Block: sides{M: 64, N: 64}, Depth: 8, Thread: sides{M: 8, N: 4}, Hints: resident(5)},
		{Name: "tile-32x128", Block: sides{M: 32, N: 128}, Depth: 8, Thread: sides{M: 8, N: 4}, Short: 24, Hints: resident(4)},
		{Name: "tile-128x32", Block: sides{M: 128, N: 32}, Depth: 16, Thread: sides{M: 8, N: 4}, Hints: resident(4)},
		{Name: "tile-32x32", Block: sides{M: 32, N: 32}, Depth: 16, Thread: sides{M: 4, N: 4}, Brief: true, Hints: resident(10)},
		{Name: "tile-128x16", Block: sides{M: 128, N: 16}, Depth: 16, Thread: sides{M: 4, N: 4}, Hints: resident(5)},
	} {
		k.LanesN, k.Band, k.Speed = 8, usualBand, asFitted
		kernels.Add(k)
	}
}

// Tile multiplies in register tiles, fed from shared memory.
type Tile struct {
	Name     string
	Block    launch.Sides `sweep:"BM,BN"`   // a workgroup's tile
	Depth    int          `sweep:"BK"`      // steps of k in shared memory
	Thread   launch.Sides `sweep:"TM,TN"`   // a thread's tile
	LanesN   int          `sweep:"LANES_N"` // neighbouring threads in a row
	Band     int          `sweep:"BAND"`
	Speed    int          `sweep:"speed"`
	Unstaged bool         `sweep:"unstaged"` // threads store unaligned sums from their registers, which is slower but takes fewer of them
	Unfenced bool         `sweep:"unfenced"` // the compiler places the loads, unless rows or columns span axes
	Short    int          `sweep:"short"`    // rows of a smaller tile for matrices that have no more, of which a thread takes half
	Brief    bool         // it takes every brief product
	kernel.Hints
}

// Info implements Kernel.
func (k Tile) Info() launch.Info {
	return launch.Info{Name: k.Name, Replaces: replaced[k.Name], Shader: shaders.GemmTile{}, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements Kernel.
func (k Tile) Bid(t *launch.Target, g Classified) kernel.Bid {
	if g.Class.OnMatrices {
		return kernel.Bid{}
	}
	return tileBid(t, &g, k.demand(g.inQuads), k.Speed, k.Brief)
}

func (k Tile) demand(r *reading) cost.Demand {
	const shallowest = 2 * kernel.Quad
	depth := k.Depth
	if r.Terms <= shallowest && !k.Brief {
		depth = min(depth, shallowest)
	}
	return r.inTiles(k.Name, k.Block, depth, 1, k.Hints)
}

// Setup implements Kernel.
func (k Tile) Setup(_ *launch.Target, problem Classified) (Setup, bool) {
	g, r := problem.Spanning, problem.inQuads
	demand := k.demand(r) // the cost model knows only the whole tile
	if r.rows <= k.Short {
		k.Block.M, k.Thread.M = k.Short, k.Short/2
	}
	inQuads := dividesSides(launch.Sides{M: kernel.Quad, N: kernel.Quad}, k.Thread) && k.Depth%kernel.Quad == 0
	if !inQuads || !dividesSides(k.Thread, k.Block) {
		return Setup{}, false
	}
	threadsM, threadsN := k.Block.M/k.Thread.M, k.Block.N/k.Thread.N
	c := shaders.GemmTile{
		ProductConstants: g.constants(threadsM*threadsN, 1),

		BM: k.Block.M, BN: k.Block.N, BK: demand.Depth,
		TM: k.Thread.M, TN: k.Thread.N,
		LanesN: min(k.LanesN, threadsN), Band: k.Band,
		AAlongK: r.lies[0].alongK, AVector: r.lies[0].access == shaders.Aligned,
		BAlongK: r.lies[1].alongK, BVector: r.lies[1].access == shaders.Aligned,
		StageRows: k.stageRows(threadsM * threadsN), Fence: !k.Unfenced || r.Tabulates,
	}
	c.RowsTogether = rowsTogether
	s := g.tiled(c, k.Block, 1, k.Hints)
	s.Work.Loads, s.Work.demand = Loads{Run: kernel.Quad}, demand
	return s, space.Divides(c.LanesN, threadsN)
}

// stageRows returns how many rows pass through shared memory at once. It divides the tile's.
func (k Tile) stageRows(threads int) int {
	const mostForThread, mostWords, mostRows = 32, 4096, 64
	if k.Unstaged {
		return 0
	}
	return max(min(k.Block.M&-k.Block.M, mostRows, space.FloorPow2(min(mostForThread*threads, mostWords)/k.Block.N)), rowsTogether)
}
