package elementwise

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Rows{Name: "each-rows", Runs: usualRuns})
}

// Rows moves runs that stay within the output's rows. It takes any problem.
type Rows struct {
	Name string
	Runs
}

// Runs are the tunable values of elementwise.comp.
type Runs struct {
	Threads kernel.Preferred `sweep:"THREADS"`
	Unroll  kernel.Preferred `sweep:"UNROLL"` // runs to a thread
	Quads   int              `sweep:"QUADS"`  // 0 suits the types
}

var usualRuns = Runs{Threads: kernel.Prefer(256), Unroll: kernel.Prefer(2)}

// Info implements kernel.Kernel.
func (k Rows) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.Elementwise{}} }

// Bid implements kernel.Kernel.
func (Rows) Bid(*launch.Target, piece) kernel.Bid { return kernel.Bid{Rank: kernel.LastResort} }

// Setup implements kernel.Kernel.
func (k Rows) Setup(t *launch.Target, p piece) (setup, bool) {
	last, width := len(p.Axes)-1, p.Last().Size
	quads := cmp.Or(k.Quads, min(p.quads(), kernel.QuadsToCover(width)))
	run := kernel.Quad * quads
	c := k.constants(t, p, quads, shaders.WithinRows)
	c.AccessOut = kernel.Stores(p.Space, last, run)
	c.AccessA = kernel.Loads(p.Space, A, last, run)
	c.AccessB = kernel.Loads(p.Space, B, last, run)
	runs := p.Cut(last, 0, space.CeilDiv(width, run))
	return k.unrolled(t, c, walk{piece: p, axes: runs.Axes, items: runs.Count(), width: width}), true
}

func (r Runs) constants(t *launch.Target, p piece, quads int, how shaders.Walk) shaders.Elementwise {
	return shaders.Elementwise{ArithmeticConstants: p.constants(kernel.Threads(t, r.Threads), quads), Walk: how, Rank: len(p.Axes)}
}

// unrolled completes a setup. More runs to a thread pay only once the device is full.
func (r Runs) unrolled(t *launch.Target, c shaders.Elementwise, w walk) setup {
	const groupsToFillCore = 8
	c.Unroll = r.Unroll.Value
	if t.CPU {
		c.Unroll = 1
	} else if w.items < groupsToFillCore*t.Cores*c.Threads*c.Unroll {
		c.Unroll = r.Unroll.Or(1)
	}
	return setup{Constants: c, Groups: space.CeilDiv(w.items, c.Threads*c.Unroll), Work: w}
}
