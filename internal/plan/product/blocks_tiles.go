package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	type sides = launch.Sides
	resident := func(groups int) kernel.Hints {
		return kernel.Hints{Resident: groups, ShortestPart: 2 * shortestTilePart}
	}
	blockKernels.Add(
		BlockMatrix{Name: "blocks-128x128", FewestRows: 65, Block: sides{M: 128, N: 128}, Depth: 64, Subgroup: sides{M: 64, N: 64}, Defer: true, Hints: resident(2)},
		BlockMatrix{Name: "blocks-64x128", FewestRows: 33, Block: sides{M: 64, N: 128}, Depth: 64, Subgroup: sides{M: 64, N: 64}, Hints: resident(4)},
		BlockMatrix{Name: "blocks-32x128", FewestRows: 17, Block: sides{M: 32, N: 128}, Depth: 64, Subgroup: sides{M: 32, N: 32}, Defer: true, Hints: resident(4)},
		BlockMatrix{Name: "blocks-16x128", FewestRows: 3, Block: sides{M: 16, N: 128}, Depth: 64, Subgroup: sides{M: 16, N: 32}, Defer: true, Hints: resident(4)},
		BlockTile{Name: "blocks-tile-64x64", FewestRows: 49, Block: sides{M: 64, N: 64}, Thread: sides{M: 8, N: 8}, Hints: resident(4)},
		BlockTile{Name: "blocks-tile-16x64", FewestRows: 5, Block: sides{M: 16, N: 64}, Thread: sides{M: 4, N: 4}, Hints: resident(8)},
	)
}

// BlockMatrix is Matrix for blocks, which it rounds to A's type. Of those that bid, the first that fits the device runs.
type BlockMatrix struct {
	Name       string
	FewestRows int          // for which it bids
	Block      launch.Sides `sweep:"BM,BN"`
	Depth      int          `sweep:"BK"`
	Subgroup   launch.Sides `sweep:"WM,WN"`
	Defer      bool         `sweep:"DEFER"`
	kernel.Hints
}

// Info implements BlockKernel.
func (k BlockMatrix) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.BlocksMatrix{}, Needs: launch.Matrices, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements BlockKernel.
func (k BlockMatrix) Bid(t *launch.Target, g Blocked) kernel.Bid {
	const mostModestSums = 64 * 32
	spills := t.Registers == launch.ModestRegisters && k.Subgroup.M*k.Subgroup.N > mostModestSums || t.Registers == launch.ScarceRegisters
	return kernel.Specialist.If(!t.CPU && !spills && g.Spanning.rows() >= k.FewestRows)
}

// Setup implements BlockKernel.
func (k BlockMatrix) Setup(t *launch.Target, problem Blocked) (Setup, bool) {
	const longestBlock = 256 // which whole slabs must fill
	g := problem.Spanning
	fragment, exists := t.Fragments[g.dtype(A)]
	fits := dividesSides(launch.Sides{M: fragment.M, N: fragment.N}, k.Subgroup) && dividesSides(k.Subgroup, k.Block) &&
		space.Divides(kernel.Unit, k.Depth) && space.Divides(k.Depth, longestBlock)
	if !exists || !fits {
		return Setup{}, false
	}
	subgroups := k.Block.M / k.Subgroup.M * (k.Block.N / k.Subgroup.N)
	c := shaders.BlocksMatrix{ProductConstants: g.constants(subgroups*t.Subgroup, g.exitQuads()), LanesConstants: kernel.Lanes(t)}
	c.FM, c.FN, c.FK = fragment.M, fragment.N, fragment.K
	c.RowsTogether, c.StoreWidth = rowsTogether, 1
	c.MatrixTileConstants = shaders.MatrixTileConstants{
		BM: k.Block.M, BN: k.Block.N, BK: k.Depth, Band: usualBand,
		AAlongK: true, AccessA: shaders.Aligned, BAlongK: true, AccessB: shaders.Aligned,
	}
	c.WM, c.WN, c.Defer, c.BlocksConstants = k.Subgroup.M, k.Subgroup.N, k.Defer, kernel.Blocks(t, problem.Format)
	c.InChunks = true
	s := g.tiled(c, k.Block, 1, k.Hints)
	s.Matrices = g.dtype(A)
	return s, true
}

// BlockTile is Tile for blocks. Its slabs are one unit deep.
type BlockTile struct {
	Name       string
	FewestRows int          // for which it bids
	Block      launch.Sides `sweep:"BM,BN"`
	Thread     launch.Sides `sweep:"TM,TN"`
	kernel.Hints
}

// Info implements BlockKernel.
func (k BlockTile) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.BlocksTile{}, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements BlockKernel.
func (k BlockTile) Bid(t *launch.Target, g Blocked) kernel.Bid {
	spills := Tile{Block: k.Block, Depth: kernel.Unit, Thread: k.Thread}.spillsOn(t)
	return kernel.General.If(!t.CPU && !spills && g.Spanning.rows() >= k.FewestRows)
}

// Setup implements BlockKernel.
func (k BlockTile) Setup(t *launch.Target, problem Blocked) (Setup, bool) {
	const mostLanesN = 8
	g := problem.Spanning
	if !dividesSides(launch.Sides{M: kernel.Quad, N: kernel.Quad}, k.Thread) || !dividesSides(k.Thread, k.Block) {
		return Setup{}, false
	}
	threadsN := k.Block.N / k.Thread.N
	threads := k.Block.M / k.Thread.M * threadsN
	c := shaders.BlocksTile{ProductConstants: g.constants(threads, 1)}
	c.TileRoomConstants = shaders.TileRoomConstants{
		BM: k.Block.M, BN: k.Block.N, BK: kernel.Unit, TM: k.Thread.M, TN: k.Thread.N,
		LanesN: min(mostLanesN, threadsN), Band: usualBand, AAlongK: true, AVector: true,
		StageRows: Tile{Block: k.Block}.stageRows(threads),
	}
	c.RowsTogether, c.StoreWidth, c.BlocksConstants = rowsTogether, 1, kernel.Blocks(t, problem.Format)
	c.InChunks = true
	return g.tiled(c, k.Block, 1, k.Hints), space.Divides(c.LanesN, threadsN) && space.Divides(kernel.Unit, threads)
}
