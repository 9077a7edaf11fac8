package attention

import (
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

// suited returns k with the values that the device and the problem call for.
func (k Lanes) suited(t *launch.Target, h Heads) Lanes {
	k.Threads.Value = kernel.Threads(t, k.Threads)
	if t.CPU || k.SharesRows { // one subgroup needs no barrier
		k.Threads.Value = k.Threads.Or(t.Subgroup)
	}
	switch {
	case t.CPU:
		k.Keys.Value = k.Keys.Or(1)
	case t.Registers == launch.ModestRegisters:
		k.Keys.Value = k.Keys.Or(2)
	case t.Registers == launch.ScarceRegisters:
		k.Elements.Value, k.Rows.Value, k.Keys.Value = k.Elements.Or(8), k.Rows.Or(1), k.Keys.Or(1)
	}
	if t.CPU && !t.Has(launch.Shuffles) { // each exchange would take two barriers, so a thread has whole rows
		k.Elements.Value = k.Elements.Or(MaxWidth)
	}
	if k.SharesRows && h.rows() == 1 {
		k.Rows.Value = k.Rows.Or(1)
	}
	return k
}

// Setup implements Kernel.
func (k Lanes) Setup(t *launch.Target, h Heads) (Setup, bool) {
	k = k.suited(t, h)
	threads, wider := k.Threads.Value, max(h.width().Size, h.columns().Size)
	lanes, teams := min(space.CeilPow2(space.CeilDiv(wider, k.Elements.Value)), t.Subgroup), 1
	if k.SharesRows {
		teams = threads / lanes
	}
	fillsSubgroups := space.Divides(lanes*teams, t.Subgroup) && space.Divides(t.Subgroup, threads)
	if !fillsSubgroups || max(k.Rows.Value, k.Keys.Value) > kernel.Quad {
		return Setup{}, false
	}

	quads := min(kernel.QuadsInChunk(h.Operands[K]), kernel.QuadsToCover(space.CeilDiv(wider, lanes)))
	step := lanes * quads * kernel.Quad
	width, columns := space.RoundUp(h.width().Size, step), space.RoundUp(h.columns().Size, step)
	if t.Registers == launch.ScarceRegisters { // wider values take several tiles
		const mostSums, mostWithQueries = 16, 40 // for a thread
		room := min(mostSums*lanes, mostWithQueries*lanes-width)
		columns = min(columns, max(room/step, 1)*step)
	}
	c := shaders.AttentionLanes{AttentionConstants: h.constants(t, threads, quads, width, columns)}
	c.Lanes, c.Teams, c.Rows, c.Keys = lanes, teams, k.Rows.Value, k.Keys.Value
	return Setup{Constants: c, Work: Tiling{Rows: threads / (lanes * teams) * c.Rows, Columns: columns, Hints: k.Hints}}, true
}
