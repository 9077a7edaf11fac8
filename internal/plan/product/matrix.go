package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	type sides = launch.Sides
	for _, k := range []Matrix{
		{Name: "matrix-128x256", Block: sides{M: 128, N: 256}, Depth: 32, Subgroup: sides{M: 64, N: 64}, Hints: kernel.Hints{Resident: 1}, Speed: 100},
		{Name: "matrix-128x128", Block: sides{M: 128, N: 128}, Depth: 32, Subgroup: sides{M: 64, N: 32}, Hints: kernel.Hints{Resident: 2}, Speed: 98},
		{Name: "matrix-64x64", Block: sides{M: 64, N: 64}, Depth: 32, Subgroup: sides{M: 32, N: 32}, Hints: kernel.Hints{Resident: 4}, Speed: 60},
		{Name: "matrix-32x32", Block: sides{M: 32, N: 32}, Depth: 32, Subgroup: sides{M: 16, N: 16}, Hints: kernel.Hints{Resident: 8}, Speed: 32},
		{Name: "matrix-16x64", Block: sides{M: 16, N: 64}, Depth: 64, Subgroup: sides{M: 16, N: 16}, Hints: kernel.Hints{Resident: 5}, Speed: 30},
		{Name: "matrix-64x16", Block: sides{M: 64, N: 16}, Depth: 64, Subgroup: sides{M: 16, N: 16}, Hints: kernel.Hints{Resident: 5}, Speed: 30},
	} {
		k.Band, k.ShortestPart = usualBand, shortestTilePart
		kernels.Add(k)
	}
}

// Matrix multiplies on cooperative matrices, fed from shared memory.
type Matrix struct {
	Name     string
	Block    launch.Sides `sweep:"BM,BN"` // a workgroup's tile
	Depth    int          `sweep:"BK"`    // steps of k in shared memory, for 16 bits; 8 bits take the same bytes
	Subgroup launch.Sides `sweep:"WM,WN"` // a subgroup's tile
	Band     int          `sweep:"BAND"`
	kernel.Hints
	Speed int `sweep:"speed"` // on whole tiles, as a percentage of the family's best
}

// Info implements Kernel.
func (k Matrix) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmMatrix{}, Needs: launch.Matrices, Suits: launch.GPUs, Tile: k.Block}
}

// Bid implements Kernel.
func (k Matrix) Bid(t *launch.Target, g Classified) kernel.Bid {
	if !g.Class.OnMatrices || !g.Class.isTiled() {
		return kernel.Bid{}
	}
	return kernel.Bid{Rank: kernel.Accelerated, Time: g.tileTime(t, k.Block, k.Hints, k.Speed)}
}

// Setup implements Kernel.
func (k Matrix) Setup(t *launch.Target, g Classified) (Setup, bool) {
	const halfBytes = 2
	f, ok := g.fragments(t, k.Block, k.Subgroup)
	if !ok {
		return Setup{}, false
	}
	c := shaders.GemmMatrix{ProductConstants: f.product, LanesConstants: kernel.Lanes(t), MatrixConstants: f.matrix}
	c.BK, c.Band = k.Depth*halfBytes/f.loads.DType.Size(), k.Band
	return f.complete(g.tiled(c, k.Block, 1, k.Hints)), space.Divides(c.FK, c.BK)
}
