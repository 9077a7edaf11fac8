package product

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Direct{Name: "direct", Registers: Registers{
		Threads: kernel.Prefer(64), Rows: kernel.Prefer(4), Unroll: 4, Hints: kernel.Hints{Resident: 8, ShortestPart: shortestDirectPart},
	}})
}

// Direct gives each thread a tile in registers, read straight from memory. It takes any problem.
type Direct struct {
	Name string
	Registers
}

// Registers are the tunable values of gemm_direct.comp.
type Registers struct {
	Threads kernel.Preferred `sweep:"THREADS"`
	Rows    kernel.Preferred `sweep:"TM"`     // the most in a thread's tile
	Quads   int              `sweep:"QUADS"`  // in each of them; 0 suits the types
	Unroll  int              `sweep:"UNROLL"` // steps of k in flight
	kernel.Hints
}

const shortestDirectPart = 32

// Info implements Kernel.
func (k Direct) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.GemmDirect{}} }

// Bid implements Kernel.
func (k Direct) Bid(t *launch.Target, g Classified) kernel.Bid {
	return cmp.Or(narrowBid(t, k, g), kernel.Bid{Rank: kernel.LastResort})
}

// Setup implements Kernel.
func (k Direct) Setup(t *launch.Target, g Classified) (Setup, bool) {
	// A CPU driver pays as much for an empty slot as for a full one, and goes through each loop once with every lane masked.
	rows, quads := k.Rows.Value, cmp.Or(k.Quads, 1)
	if !t.CPU {
		rows, quads = k.tileOnGPU(g.Gemm)
	} else if g.k().Size < 2*k.Unroll {
		k.Unroll = 1
	}
	s, threads := k.eachThread(t, g.Gemm, rows, quads)
	if g.isNarrow(t) && g.terms() <= 2*kernel.TinySide { // dot and direct-wide take longer sums
		s.Work.demand = threads.demand(t, k.Name, s)
	}
	return s, true
}

func (k Direct) tileOnGPU(g Gemm) (rows, quads int) {
	const fewRows, manyMatrices, fewestThreads = 4, 1024, 8
	rows = k.Rows.Value
	quads = cmp.Or(k.Quads, min(kernel.QuadsInChunk(g.Operands[B]), kernel.QuadsInChunk(g.Operands[Out]), kernel.QuadsToCover(g.n().Size)))
	switch m := g.m().Size; {
	case g.batches() < manyMatrices:
	case m <= fewRows:
		rows = k.Rows.Or(1) // neighbouring threads then store neighbouring rows
	case max(m, g.n().Size) <= kernel.TinySide && quads == 1:
		rows = k.Rows.Or(max(rows, m*space.CeilDiv(g.n().Size, kernel.Quad)/fewestThreads)) // each further tile reads B again
	}
	return rows, quads
}

// eachThread returns the setup in which every thread has a tile of its own, and its thread map.
func (r Registers) eachThread(t *launch.Target, g Gemm, rows, quads int) (Setup, threadMap) {
	if t.Registers == launch.ScarceRegisters && !r.Rows.Fixed && r.Quads == 0 {
		const mostInRow, mostInTile = 2, 8 // quads
		quads = min(quads, mostInRow)
		rows = min(rows, mostInTile/quads)
	}
	c := r.constants(g, kernel.Threads(t, r.Threads), rows, quads)
	tile := launch.Sides{M: c.TM, N: kernel.Quad * quads}
	return g.tiled(c, tile, c.Threads, r.Hints), threadMap{
		family: cost.Direct, threads: c.Threads, tile: tile, lanes: 1, run: r.Unroll,
		vectors: [2]int{kernel.Quad, tile.N},
	}
}

func (r Registers) constants(g Gemm, threads, mostRows, quads int) shaders.GemmDirect {
	const rowStep = 8 // beyond which there are few enough sizes to share pipelines
	rows := space.EvenLength(g.m().Size, mostRows)
	if rows > rowStep {
		rows = space.RoundUp(rows, rowStep)
	}
	return shaders.GemmDirect{
		ProductConstants: g.constants(threads, quads),
		LanesConstants:   kernel.NoLanes,
		TM:               rows,
		Unroll:           r.Unroll,
		AVector:          r.Unroll%kernel.Quad == 0 && g.Aligned(A, g.kAxis(), kernel.Quad),
		AccessB:          kernel.Loads(g.Space, B, g.nAxis(), kernel.Quad*quads),
		Rank:             len(g.table()),
	}
}
