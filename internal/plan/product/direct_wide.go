package product

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(DirectWide{Name: "direct-wide", Registers: Registers{
		Threads: kernel.Prefer(128), Rows: kernel.Prefer(8), Unroll: 4, Hints: kernel.Hints{Resident: 24, ShortestPart: shortestDirectPart},
	}})
}

// DirectWide streams the larger factor along its own axis, a chunk to a thread.
type DirectWide struct {
	Name string
	Registers
}

// Info implements Kernel.
func (k DirectWide) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmDirect{}}
}

// Bid implements Kernel.
func (k DirectWide) Bid(t *launch.Target, g Classified) kernel.Bid {
	if t.CPU {
		return kernel.Specialist.If(g.Class.Shape == kernel.VectorAcross)
	}
	return narrowBid(t, k, g)
}

// Setup implements Kernel.
func (k DirectWide) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	const mostQuads = 16 // of sums in a thread's registers
	g := problem.tall().transposed()
	quads := cmp.Or(k.Quads, min(kernel.QuadsInChunk(g.Operands[B]), kernel.QuadsToCover(g.n().Size)))
	if quads > mostQuads {
		return Setup{}, false
	}
	s, threads := k.eachThread(t, g, min(k.Rows.Value, mostQuads/quads), quads)
	if problem.isNarrow(t) && !g.alongK(B) {
		s.Work.demand = threads.demand(t, k.Name, s)
		s.Work.demand.Family = cost.DirectWide
	}
	return s, true
}
