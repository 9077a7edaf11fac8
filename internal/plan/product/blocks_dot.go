package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	prefer, hints := kernel.Prefer, kernel.Hints{Resident: 2, ShortestPart: 8192}
	blockKernels.Add(BlockDot{Name: "blocks-dot", Threads: prefer(128), Lanes: prefer(32), Rows: prefer(4), Columns: prefer(4), Hints: hints})
}

// BlockDot multiplies a few rows by blocks, in f32. It takes any problem.
type BlockDot struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Lanes   kernel.Preferred `sweep:"LANES"`   // threads that share a sum
	Rows    kernel.Preferred `sweep:"ROWS"`    // of A, for a workgroup
	Columns kernel.Preferred `sweep:"COLUMNS"` // of B, for those lanes
	kernel.Hints
}

// Info implements BlockKernel.
func (k BlockDot) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.BlocksDot{}} }

// Bid implements BlockKernel.
func (k BlockDot) Bid(*launch.Target, Blocked) kernel.Bid { return kernel.LastResort.If(true) }

// Setup implements BlockKernel.
func (k BlockDot) Setup(t *launch.Target, g Blocked) (Setup, bool) {
	const (
		threadsToFill   = 512 // a core
		stagedUnitBytes = 144
		cpuThreads      = 32
	)
	threads, units := kernel.Threads(t, k.Threads), g.terms()/kernel.Unit
	rows := k.Rows.Or(min(k.Rows.Value, space.CeilPow2(g.rows())))
	lanes, columns := k.Lanes.Or(min(k.Lanes.Value, space.FloorPow2(units), t.Subgroup)), k.Columns.Value
	// Few lines of B take fewer to a thread, so that they fill the device.
	shortage := func() bool {
		return g.batches()*space.CeilDiv(g.rows(), rows)*space.CeilDiv(g.columns(), columns)*lanes < t.Cores*threadsToFill
	}
	for !k.Columns.Fixed && columns > 1 && shortage() {
		columns /= 2
	}
	for !k.Lanes.Fixed && rows*lanes*stagedUnitBytes > t.Shared/2 {
		lanes /= 2
	}
	switch {
	case t.CPU:
		threads, lanes, columns = k.Threads.Or(cpuThreads), k.Lanes.Or(1), k.Columns.Value
	case t.Registers == launch.ScarceRegisters:
		rows, columns = k.Rows.Or(min(rows, 2)), k.Columns.Or(1)
	}
	c := shaders.BlocksDot{
		ProductConstants: g.constants(threads, kernel.Octet/kernel.Quad), LanesConstants: kernel.Lanes(t),
		Lanes: lanes, Rows: rows, Columns: columns, Band: usualBand, Rank: len(g.table()),
	}
	c.BlocksConstants, c.AccessOut = kernel.Blocks(t, g.Format), shaders.Strided // its runs lie along k
	if !space.Divides(lanes, t.Subgroup) || !space.Divides(lanes, threads) {
		return Setup{}, false
	}
	return g.tiled(c, launch.Sides{M: rows, N: threads / lanes * columns}, 1, k.Hints), true
}
