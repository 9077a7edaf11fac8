package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	type sides = launch.Sides
	for _, k := range []Tile{
		{Name: "tile-128x128", Block: sides{M: 128, N: 128}, Depth: 8, Thread: sides{M: 8, N: 8}, Hints: kernel.Hints{Resident: 2}, Speed: 100},
		{Name: "tile-128x64", Block: sides{M: 128, N: 64}, Depth: 8, Thread: sides{M: 8, N: 8}, Hints: kernel.Hints{Resident: 3}, Speed: 88},
		{Name: "tile-64x64", Block: sides{M: 64, N: 64}, Depth: 8, Thread: sides{M: 8, N: 4}, Hints: kernel.Hints{Resident: 4}, Speed: 72},
		{Name: "tile-32x32", Block: sides{M: 32, N: 32}, Depth: 16, Thread: sides{M: 4, N: 4}, Hints: kernel.Hints{Resident: 8}, Speed: 45},
		{Name: "tile-16x128", Block: sides{M: 16, N: 128}, Depth: 16, Thread: sides{M: 4, N: 4}, Hints: kernel.Hints{Resident: 6}, Speed: 44},
		{Name: "tile-128x16", Block: sides{M: 128, N: 16}, Depth: 16, Thread: sides{M: 4, N: 4}, Hints: kernel.Hints{Resident: 6}, Speed: 44},
	} {
		k.LanesN, k.Band, k.ShortestPart = 8, usualBand, shortestTilePart
		kernels.Add(k)
	}
}

// Tile multiplies in register tiles, fed from shared memory.
type Tile struct {
	Name   string
	Block  launch.Sides `sweep:"BM,BN"`   // a workgroup's tile
	Depth  int          `sweep:"BK"`      // steps of k in shared memory
	Thread launch.Sides `sweep:"TM,TN"`   // a thread's tile
	LanesN int          `sweep:"LANES_N"` // neighbouring threads in a row
	Band   int          `sweep:"BAND"`
	kernel.Hints
	Speed int `sweep:"speed"` // on whole tiles, as a percentage of the family's best
}

// Info implements Kernel.
func (k Tile) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmTile{}, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements Kernel.
func (k Tile) Bid(t *launch.Target, g Classified) kernel.Bid {
	if t.CPU || !g.Class.isTiled() || g.Class.Shape == kernel.Shallow {
		return kernel.Bid{}
	}
	return kernel.Bid{Rank: kernel.General, Time: g.tileTime(t, k.Block, k.Hints, k.Speed)}
}

// Setup implements Kernel.
func (k Tile) Setup(_ *launch.Target, g Classified) (Setup, bool) {
	inQuads := dividesSides(launch.Sides{M: kernel.Quad, N: kernel.Quad}, k.Thread) && k.Depth%kernel.Quad == 0
	if !inQuads || !dividesSides(k.Thread, k.Block) {
		return Setup{}, false
	}
	threadsM, threadsN := k.Block.M/k.Thread.M, k.Block.N/k.Thread.N
	c := shaders.GemmTile{
		ProductConstants: g.constants(threadsM*threadsN, 1),

		BM: k.Block.M, BN: k.Block.N, BK: k.Depth,
		TM: k.Thread.M, TN: k.Thread.N,
		LanesN: min(k.LanesN, threadsN), Band: k.Band,
		AAlongK: g.alongK(A), AVector: g.inRuns(A, kernel.Quad),
		BAlongK: g.alongK(B), BVector: g.inRuns(B, kernel.Quad),
	}
	s := g.tiled(c, k.Block, 1, k.Hints)
	s.Work.Loads = Loads{Run: kernel.Quad}
	return s, space.Divides(c.LanesN, threadsN)
}
