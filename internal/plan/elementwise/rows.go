package elementwise

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Rows{Name: "each-rows", Threads: kernel.Prefer(256), Unroll: kernel.Prefer(2), Reach: kernel.Prefer(reachKiB)})
}

// Rows moves runs that stay within the output's rows. It takes any problem.
type Rows struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Unroll  kernel.Preferred `sweep:"UNROLL"` // runs to a thread
	Reach   kernel.Preferred `sweep:"reach"`  // of the cache, in KiB
	Quads   int              `sweep:"QUADS"`  // 0 suits the types
}

// Info implements kernel.Kernel.
func (k Rows) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.Elementwise{}} }

// Bid implements kernel.Kernel.
func (Rows) Bid(*launch.Target, piece) kernel.Bid { return kernel.Bid{Rank: kernel.LastResort} }

// Setup implements kernel.Kernel.
func (k Rows) Setup(t *launch.Target, p piece) (setup, bool) {
	last, width := len(p.Axes)-1, p.Last().Size
	quads := cmp.Or(k.Quads, min(p.quads(), kernel.QuadsToCover(width)))
	run := kernel.Quad * quads
	loads := func(input int) shaders.Access { return kernel.Loads(p.Space, input, last, run) }
	c := shaders.Elementwise{ArithmeticConstants: p.constants(t, kernel.Threads(t, k.Threads), quads, loads), Rank: len(p.Axes)}
	c.AccessOut = kernel.Stores(p.Space, last, run)
	runs := p.Cut(last, 0, space.CeilDiv(width, run))
	c.Unroll = min(k.unroll(t, runs.Count()/c.Threads), p.mostRuns(quads))
	groups := space.CeilDiv(runs.Count(), c.Threads*c.Unroll)
	work := walk{piece: p, axes: runs.Axes, items: runs.Count(), width: width, bands: tour{p.Space}.bands(t, k.Reach, groups, 0)}
	c.Banded = work.bands.exist()
	return p.setup(c, work.bands.groups(groups), work), true
}

// unroll returns the runs for each thread. Several pay only once the device is full.
func (k Rows) unroll(t *launch.Target, groups int) int {
	switch {
	case t.CPU:
		return 1
	case groups < groupsToFillCore*t.Cores*k.Unroll.Value:
		return k.Unroll.Or(1)
	}
	return k.Unroll.Value
}

const groupsToFillCore = 8
