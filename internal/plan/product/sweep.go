package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

func init() {
	kernels.Add(Sweep{Name: "sweep", Block: launch.Sides{M: 128, N: 32}, SubgroupRows: 32, Tiles: kernel.Prefer(16)})
}

// Sweep multiplies short sums on cooperative matrices. It keeps its rows of A in registers, and sweeps them over tiles of B.
type Sweep struct {
	Name         string
	Block        launch.Sides     `sweep:"BM,BN"` // a workgroup's tile
	SubgroupRows int              `sweep:"WM"`
	Tiles        kernel.Preferred `sweep:"tiles"` // the most that a workgroup takes
	kernel.Hints
}

// fitsSweep reports whether a row of A fits in that kernel's registers.
func (g Gemm) fitsSweep() bool {
	const longestRowBytes = 256
	return g.k().Size*g.matrixType().Size() <= longestRowBytes
}

// Info implements Kernel.
func (k Sweep) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmMatrixSweep{}, Needs: launch.Matrices, Suits: launch.GPUs, Tile: k.Block, OnlyShortSums: true}
}

// Bid implements Kernel.
func (Sweep) Bid(_ *launch.Target, g Classified) kernel.Bid {
	return kernel.Specialist.If(g.Class.Shape == kernel.Shallow)
}

// Setup implements Kernel.
func (k Sweep) Setup(t *launch.Target, g Classified) (Setup, bool) {
	const depthStepBytes = 64
	f, ok := g.fragments(t, k.Block, launch.Sides{M: k.SubgroupRows, N: k.Block.N})
	// A passes through the cells that B will use, so B's tile must hold whole subgroups' rows.
	sharesCells := space.Divides(k.SubgroupRows, k.Block.N) && space.Divides(k.Block.N, k.Block.M)
	offCentre := g.matrixType() == tensor.I8 && (g.hasZeroPoints() || g.hasFactor(tensor.U8))
	if !ok || !sharesCells || offCentre || !g.fitsSweep() {
		return Setup{}, false
	}
	c := shaders.GemmMatrixSweep{ProductConstants: f.product, LanesConstants: kernel.Lanes(t), MatrixConstants: f.matrix}
	c.BK, c.Band = space.RoundUp(g.k().Size, depthStepBytes/f.loads.DType.Size()), usualBand
	most := k.mostTiles(t, g.Gemm)
	c.Span = min(most, space.CeilPow2(g.tiles(k.Block).N))
	axes, repeat := repeatA(g.batch(), most/c.Span)
	c.Repeat = repeat

	s := f.complete(g.tiled(c, launch.Sides{M: k.Block.M, N: c.Span * k.Block.N}, 1, k.Hints))
	s.Work.axes = axes
	s.Work.items /= repeat
	s.Groups /= repeat
	return s, true
}

// mostTiles returns as many for a workgroup as leaves several groups for each core.
func (k Sweep) mostTiles(t *launch.Target, g Gemm) int {
	const groupsForEachCore = 6
	tiles := g.tiles(k.Block)
	spare := space.FloorPow2(g.batches() * tiles.M * tiles.N / (groupsForEachCore * t.Cores))
	return k.Tiles.Or(min(k.Tiles.Value, spare))
}

// repeatA gives a workgroup up to most steps of a batch axis along which A does not vary. It returns
// how many, and the axes for the table, of which the last holds the strides of those steps.
func repeatA(batch []space.Axis, most int) (axes []space.Axis, repeat int) {
	axes, repeat = slices.Clone(batch), 1
	step := space.Axis{Size: 1}
	for i, a := range slices.Backward(batch) {
		if a.Strides[A] == 0 && repeat == 1 {
			evenFactor := a.Size & -a.Size
			repeat = min(most, evenFactor)
			step.Strides = a.Strides
			axes[i] = a.Pieces(repeat)
		}
	}
	return append(axes, step), repeat
}
