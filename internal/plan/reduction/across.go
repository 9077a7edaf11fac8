package reduction

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	hints := func(resident int) kernel.Hints { return kernel.Hints{Resident: resident, ShortestPart: 32} }
	kernels.Add(
		Across{Name: "direct", Threads: kernel.Prefer(64), Unroll: 4, Hints: hints(8), LastResort: true},
		Across{Name: "direct-wide", Threads: kernel.Prefer(128), Unroll: 4, Hints: hints(24), Streams: true},
		Across{Name: "direct-cpu", Threads: kernel.Prefer(8), Quads: 1, Unroll: 4, Hints: hints(0), Suits: launch.CPUs},
	)
}

// Across gives each thread a run of neighbouring lines. It takes any problem.
type Across struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Quads   int              `sweep:"QUADS"`  // 0 suits the types
	Unroll  int              `sweep:"UNROLL"` // terms in flight
	kernel.Hints
	Suits      launch.DeviceKind
	LastResort bool
	Streams    bool // it loads whole chunks, however wide that makes its results
}

// Info implements kernel.Kernel.
func (k Across) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.ReduceAcross{}, Suits: k.Suits}
}

// Bid implements kernel.Kernel.
func (k Across) Bid(_ *launch.Target, l lines) kernel.Bid {
	if k.Streams {
		return kernel.Specialist.If(l.shape == kernel.VectorAcross)
	}
	return kernel.LastResort.If(k.LastResort)
}

// Setup implements kernel.Kernel.
func (k Across) Setup(t *launch.Target, l lines) (setup, bool) {
	quads := min(kernel.QuadsInChunk(l.Operands[X]), kernel.QuadsToCover(l.results().Size))
	if !k.Streams {
		quads = min(quads, kernel.QuadsInChunk(l.Operands[Out]))
	}
	quads = cmp.Or(k.Quads, quads)
	run := kernel.Quad * quads
	c := shaders.ReduceAcross{ReduceConstants: l.constants(kernel.Threads(t, k.Threads), quads, l.resultAxis()), Unroll: k.Unroll, Rank: l.termAxis()}
	if c.FromStates { // one state fills a load
		return l.inGroups(c, 1, c.Threads, k.Hints), true
	}
	if hasOneOutput := !c.ToStates && !l.Operands[Second].Present(); hasOneOutput && l.results().Size%run == 0 {
		c.AccessOut = kernel.Stores(l.Space, l.resultAxis(), run)
	}
	return l.inGroups(c, run, c.Threads, k.Hints), true
}
