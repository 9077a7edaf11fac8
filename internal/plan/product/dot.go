package product

import (
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Dot{Name: "dot", Lines: kernel.Lines{Threads: kernel.Prefer(128), Rows: 4, Resident: 8}})
}

// Dot multiplies a matrix whose rows lie along k by a few columns.
type Dot struct {
	Name string
	kernel.Lines
}

// Info implements Kernel.
func (k Dot) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.GemmDot{}} }

// Bid implements Kernel.
func (k Dot) Bid(t *launch.Target, g Classified) kernel.Bid {
	if t.CPU {
		return kernel.Specialist.If(g.Class.Shape == kernel.VectorAlong)
	}
	return narrowBid(t, k, g)
}

// Setup implements Kernel.
func (k Dot) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	const mostColumns = 8
	g := problem.tall()
	lines, ok := k.For(t, g.Operands[A], g.batches(), g.m().Size, g.k().Size)
	if !ok {
		return Setup{}, false
	}
	run := kernel.Quad * lines.Quads
	c := shaders.GemmDot{
		ProductConstants: g.constants(lines.Threads, lines.Quads),
		LanesConstants:   kernel.Lanes(t),
		Lanes:            lines.Lanes,
		Rows:             lines.Rows,
		Columns:          min(g.n().Size, mostColumns),
		AccessA:          kernel.Loads(g.Space, A, g.kAxis(), run),
		AccessB:          kernel.Loads(g.Space, B, g.kAxis(), run),
		Rank:             len(g.table()),
	}
	c.AccessOut = shaders.Strided // its runs lie along k
	tile := launch.Sides{M: c.Rows, N: c.Columns}
	s := g.tiled(c, tile, c.Threads/c.Lanes, lines.Hints)
	s.Work.Loads = Loads{Run: run, Copies: [2]cost.Copy{cost.CopyAlong, cost.CopyAlong}}
	if problem.isNarrow(t) {
		s.Work.demand = threadMap{
			family: cost.Dot, threads: c.Threads, tile: tile, lanes: c.Lanes, run: run,
			vectors: [2]int{run, run},
		}.demand(t, k.Name, s)
	}
	return s, true
}
