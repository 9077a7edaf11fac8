package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	registers := func(rows, quads int) Registers {
		return Registers{Rows: kernel.Prefer(rows), Quads: quads, Unroll: 4, Hints: kernel.Hints{ShortestPart: shortestDirectPart}}
	}
	kernels.Add(
		DirectCPU{Name: "direct-cpu", Registers: registers(16, 1)},
		DirectCPU{Name: "direct-cpu-dealt", Registers: registers(64, 2), DealRows: true},
	)
}

// DirectCPU gives each workgroup, which is one vector of the CPU, a large tile in registers.
type DirectCPU struct {
	Name string
	Registers
	// DealRows has each lane load a different row of A, and share it.
	DealRows bool `sweep:"DEAL_ROWS"`
}

// Info implements Kernel.
func (k DirectCPU) Info() launch.Info {
	info := launch.Info{Name: k.Name, Shader: shaders.GemmDirect{}, Suits: launch.CPUs}
	if k.DealRows {
		info.Needs = launch.Shuffles
		info.Tile = launch.Sides{M: k.Rows.Value}
	}
	return info
}

// Bid implements Kernel.
func (k DirectCPU) Bid(t *launch.Target, g Classified) kernel.Bid {
	// Its tile takes one axis of the columns, and its empty slots cost as much as full ones.
	const leastFill = 0.7
	width := kernel.Quad * k.Quads * k.Threads.Or(t.Subgroup)
	if !t.CPU || !g.Class.isTiled() || float64(g.n().Size) < leastFill*float64(space.RoundUp(g.n().Size, width)) {
		return kernel.Bid{}
	}
	const shortestSum = 8 // that repays a tile's start, where loads are slow
	if !k.DealRows {
		return kernel.General.If(!t.SlowLoads || g.terms() >= shortestSum)
	}
	const shortestSide, leastCost = 64, 1 << 26 // it takes seconds to compile
	_, short := g.sides()
	return kernel.Specialist.If(t.SlowLoads && g.terms() >= shortestSum && short >= shortestSide && g.cost() >= leastCost)
}

// Setup implements Kernel.
func (k DirectCPU) Setup(t *launch.Target, g Classified) (Setup, bool) {
	c := k.constants(g.Gemm, k.Threads.Or(t.Subgroup), k.Rows.Value, k.Quads)
	c.SharedRows = true
	if k.DealRows {
		c.DealRows, c.LanesConstants, c.TM = true, kernel.Lanes(t), k.Rows.Value
		if c.Threads != t.Subgroup || !space.Divides(t.Subgroup, c.TM) {
			return Setup{}, false
		}
	}
	return g.tiled(c, launch.Sides{M: c.TM, N: kernel.Quad * c.Quads * c.Threads}, 1, k.Hints), true
}
