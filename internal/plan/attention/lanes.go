package attention

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	prefer := kernel.Prefer
	kernels.Add(
		Lanes{Name: "attention-few", SharesRows: true, Threads: prefer(128), Elements: prefer(8), Rows: prefer(4), Keys: prefer(4), Hints: kernel.Hints{Resident: 16, ShortestPart: 64}},
		Lanes{Name: "attention-many", Threads: prefer(128), Elements: prefer(16), Rows: prefer(4), Keys: prefer(4), Hints: kernel.Hints{Resident: 2, ShortestPart: 128}},
	)
}

// Lanes works in f32, in registers, on any device.
type Lanes struct {
	Name       string
	SharesRows bool             // all of a workgroup's teams have the same rows, and take turns at the keys
	Threads    kernel.Preferred `sweep:"THREADS"`
	Elements   kernel.Preferred `sweep:"elements"` // of a row, for each thread of a team
	Rows       kernel.Preferred `sweep:"ROWS"`     // for a team
	Keys       kernel.Preferred `sweep:"KEYS"`     // that it takes at once
	kernel.Hints
}

// Info implements Kernel.
func (k Lanes) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.AttentionLanes{}} }

// fewRows is the most for which reading the keys is the main work.
const fewRows = 16

// Bid implements Kernel.
func (k Lanes) Bid(_ *launch.Target, h Heads) kernel.Bid {
	return kernel.General.If(k.SharesRows == (h.rows() <= fewRows))
}

// Setup implements Kernel.
func (k Lanes) Setup(t *launch.Target, h Heads) (Setup, bool) {
	threads, elements, rows, keys := kernel.Threads(t, k.Threads), k.Elements.Value, k.Rows.Value, k.Keys.Value
	if t.CPU || k.SharesRows { // one subgroup needs no barrier
		threads = k.Threads.Or(t.Subgroup)
	}
	switch {
	case t.CPU:
		keys = k.Keys.Or(1)
	case t.Registers == launch.ModestRegisters:
		keys = k.Keys.Or(2)
	case t.Registers == launch.ScarceRegisters:
		elements, rows, keys = k.Elements.Or(8), k.Rows.Or(1), k.Keys.Or(1)
	}
	if k.SharesRows && h.rows() == 1 {
		rows = k.Rows.Or(1)
	}
	wider := max(h.width().Size, h.columns().Size)
	lanes := min(space.CeilPow2(space.CeilDiv(wider, elements)), t.Subgroup)
	if t.CPU && !t.Has(launch.Shuffles) && !k.Elements.Fixed {
		lanes = 1
	}
	quads := min(kernel.QuadsInChunk(h.Operands[K]), kernel.QuadsToCover(space.CeilDiv(wider, lanes)))
	step, teams := lanes*quads*kernel.Quad, 0
	if k.SharesRows {
		teams = threads / lanes
	}
	width, columns := space.RoundUp(h.width().Size, step), space.RoundUp(h.columns().Size, step)
	if t.Registers == launch.ScarceRegisters { // wider values take several tiles
		const mostSums, mostWithQueries = 16, 40 // for a thread
		columns = min(columns, max(min(mostSums*lanes, mostWithQueries*lanes-width)/step, 1)*step)
	}
	c := shaders.AttentionLanes{
		AttentionConstants: h.constants(t, threads, quads, width, columns),

		Lanes: lanes, Teams: cmp.Or(teams, 1), Rows: rows, Keys: keys,
	}
	w := Tiling{Rows: threads / (lanes * c.Teams) * rows, Columns: c.Columns, Hints: k.Hints}
	return Setup{Constants: c, Work: w}, max(rows, keys) <= kernel.Quad && space.Divides(lanes*c.Teams, t.Subgroup) && space.Divides(t.Subgroup, threads)
}
