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
		{Name: "tile-128x128", Block: sides{M: 128, N: 128}, Depth: 8, Thread: sides{M: 8, N: 8}, Unstaged: true, Hints: resident(2)},
		{Name: "tile-96x128", Block: sides{M: 96, N: 128}, Depth: 8, Thread: sides{M: 12, N: 8}, Hints: resident(3)},
		{Name: "tile-64x128", Block: sides{M: 64, N: 128}, Depth: 8, Thread: sides{M: 8, N: 8}, Hints: resident(3)},
		{Name: "tile-64x64", Block: sides{M: 64, N: 64}, Depth: 8, Thread: sides{M: 8, N: 4}, Hints: resident(5)},
		{Name: "tile-32x128", Block: sides{M: 32, N: 128}, Depth: 16, Thread: sides{M: 8, N: 4}, Hints: resident(4)},
		{Name: "tile-64x128-deep", Block: sides{M: 64, N: 128}, Depth: 16, Thread: sides{M: 8, N: 8}, Hints: resident(2)},
		{Name: "tile-64x96", Block: sides{M: 64, N: 96}, Depth: 16, Thread: sides{M: 8, N: 12}, Hints: resident(4)},
		{Name: "tile-64x64-deep", Block: sides{M: 64, N: 64}, Depth: 32, Thread: sides{M: 8, N: 8}, Hints: resident(4)},
		{Name: "tile-48x128", Block: sides{M: 48, N: 128}, Depth: 16, Thread: sides{M: 12, N: 4}, Hints: resident(2)},
		{Name: "tile-48x64", Block: sides{M: 48, N: 64}, Depth: 16, Thread: sides{M: 12, N: 4}, Hints: resident(6)},
		{Name: "tile-24x128", Block: sides{M: 24, N: 128}, Depth: 16, Thread: sides{M: 12, N: 4}, Hints: resident(4)},
		{Name: "tile-16x128", Block: sides{M: 16, N: 128}, Depth: 16, Thread: sides{M: 8, N: 4}, Hints: resident(5)},
		{Name: "tile-16x64", Block: sides{M: 16, N: 64}, Depth: 32, Thread: sides{M: 4, N: 4}, Hints: resident(4)},
		{Name: "tile-32x32", Block: sides{M: 32, N: 32}, Depth: 16, Thread: sides{M: 4, N: 4}, Brief: true, Hints: resident(10)},
		{Name: "tile-128x16", Block: sides{M: 128, N: 16}, Depth: 16, Thread: sides{M: 4, N: 4}, Hints: resident(5)},
		{Name: "tile-lean", Block: sides{M: 64, N: 64}, Depth: 8, Thread: sides{M: 4, N: 4}, StandsInFor: "tile-64x64", Hints: resident(5)},
	} {
		k.LanesN, k.Band, k.Speed = 8, kernel.Prefer(usualBand), asFitted
		kernels.Add(k)
	}
}

// Tile multiplies in register tiles, fed from shared memory.
type Tile struct {
	Name     string
	Block    launch.Sides     `sweep:"BM,BN"`   // a workgroup's tile
	Depth    int              `sweep:"BK"`      // steps of k in shared memory
	Thread   launch.Sides     `sweep:"TM,TN"`   // a thread's tile
	LanesN   int              `sweep:"LANES_N"` // neighbouring threads in a row
	Band     kernel.Preferred `sweep:"BAND"`
	Speed    int              `sweep:"speed"`
	Unstaged bool             `sweep:"unstaged"` // threads store unaligned sums from their registers, which is slower but takes fewer of them
	Brief    bool             // it takes every brief product
	StandsInFor
	kernel.Hints
}

// Info implements Kernel.
func (k Tile) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmTile{}, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements Kernel.
func (k Tile) Bid(t *launch.Target, g Classified) kernel.Bid {
	if g.Class.OnMatrices || !k.bidsOn(t) || k.spillsOn(t) {
		return kernel.Bid{}
	}
	return tileBid(t, &g, k.demand(t, g.inQuads), k.Speed, k.Brief)
}

// spillsOn goes by the words that a thread keeps through the loop: its sums, and its share of the next slabs.
func (k Tile) spillsOn(t *launch.Target) bool {
	const mostOnModest, mostOnScarce = 96, 34
	sums := k.Thread.M * k.Thread.N
	words := sums + (k.Block.M+k.Block.N)*k.Depth*sums/(k.Block.M*k.Block.N)
	return t.Registers == launch.ModestRegisters && words > mostOnModest || t.Registers == launch.ScarceRegisters && words > mostOnScarce
}

func (k Tile) demand(t *launch.Target, r *reading) cost.Demand {
	depth := k.Depth
	if !k.Brief {
		depth = r.shallowest(depth, kernel.Quad)
	}
	const deepestOfBytes = 8 // on scarce registers, since the compiler unpacks a whole slab of them at once
	if t.Registers == launch.ScarceRegisters && min(r.Factors[0].Size, r.Factors[1].Size) == 1 {
		depth = min(depth, deepestOfBytes)
	}
	d := r.inTiles(k.fittedName(t, k.Name), k.Block, depth, 1, k.Hints)
	if k.Brief || k.Unstaged {
		d.Out.Width = 1
	}
	return d
}

// Setup implements Kernel.
func (k Tile) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	g, r := problem.Spanning, problem.inQuads
	demand := k.demand(t, r)
	inQuads := dividesSides(launch.Sides{M: kernel.Quad, N: kernel.Quad}, k.Thread) && k.Depth%kernel.Quad == 0
	if !inQuads || !dividesSides(k.Thread, k.Block) {
		return Setup{}, false
	}
	threadsM, threadsN := k.Block.M/k.Thread.M, k.Block.N/k.Thread.N
	// The quads that a thread stashes must lie whole cells apart.
	if threadsM*threadsN%max(k.Depth&-k.Depth, kernel.Quad) != 0 {
		return Setup{}, false
	}
	c := shaders.GemmTile{ProductConstants: g.constants(threadsM*threadsN, 1)}
	c.TileRoomConstants = shaders.TileRoomConstants{
		BM: k.Block.M, BN: k.Block.N, BK: demand.Depth,
		TM: k.Thread.M, TN: k.Thread.N,
		LanesN: min(k.LanesN, threadsN), Band: g.band(k.Block, k.Band),
		AAlongK: r.lies[0].alongK, AVector: r.lies[0].access == shaders.Aligned,
		BAlongK: r.lies[1].alongK, BVector: r.lies[1].access == shaders.Aligned,
		StageRows: k.stageRows(threadsM * threadsN),
	}
	c.RowsTogether, c.StoreWidth = rowsTogether, demand.Out.Width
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
