package elementwise

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Flat{Name: "each-flat", Threads: kernel.Prefer(256), Steps: kernel.Prefer(16), Unroll: 2, Period: 1024, Reach: kernel.Prefer(reachKiB)})
}

// Flat cuts a dense output into runs whatever its rows, so that short and odd ones still move whole chunks.
type Flat struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Steps   kernel.Preferred `sweep:"steps"`  // the most runs for a thread
	Unroll  int              `sweep:"UNROLL"` // of which so many are in flight
	Period  int              `sweep:"period"` // the fewest bytes between them
	Reach   kernel.Preferred `sweep:"reach"`  // of the cache, in KiB
	Quads   int              `sweep:"QUADS"`  // 0 suits the types
}

// Info implements kernel.Kernel.
func (k Flat) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.ElementwiseFlat{}} }

// Bid implements kernel.Kernel.
func (k Flat) Bid(t *launch.Target, p piece) kernel.Bid {
	const manyAxes = 3 // beside a formula, finding each run's place along them takes longer than memory does
	isBusy := p.fused != nil && len(p.Axes) >= manyAxes
	_, hoists := k.hoisting(t, p)
	return kernel.General.If(p.class != even || hoists || !t.CPU && (isBusy || slices.ContainsFunc(p.inputs, p.rereads)))
}

// Setup implements kernel.Kernel.
func (k Flat) Setup(t *launch.Target, p piece) (setup, bool) {
	if s, hoists := k.hoisting(t, p); hoists {
		return s, true
	}
	c, fits := k.constants(t, p)
	if !fits {
		return setup{}, false
	}
	if s, steps := k.stepping(t, p, c); steps {
		return k.stepped(t, p, c, s), true
	}
	items := space.CeilDiv(p.Count(), kernel.Quad*c.Quads)
	return k.inOrder(t, c, walk{piece: p, axes: p.Axes, items: items, width: p.Count()}, tour{p.Space}, items), true
}

// constants returns those for one run to a thread, and whether the output can be cut into runs.
func (k Flat) constants(t *launch.Target, p piece) (shaders.ElementwiseFlat, bool) {
	quads := cmp.Or(k.Quads, p.quads())
	run := kernel.Quad * quads
	if len(p.Axes) < 2 || !p.Flat(Out) || p.Operands[Out].Offset%run != 0 {
		return shaders.ElementwiseFlat{}, false
	}
	loads := func(input int) shaders.Access { return flatAccess(p.Space, input, run) }
	c := shaders.ElementwiseFlat{
		ArithmeticConstants: p.constants(t, kernel.Threads(t, k.Threads), quads, loads),
		Rank:                len(p.Axes), ManyRows: p.Last().Size < run-1, Unroll: 1, GrainRuns: 1,
	}
	c.AccessOut = shaders.Aligned
	c.RowAccesses = kernel.Digits(p.inputs, func(input int) shaders.Access { return rowAccess(p.Space, input, run) })
	return c, true
}

func (k Flat) stepped(t *launch.Target, p piece, c shaders.ElementwiseFlat, s stepping) setup {
	c.Stepping, c.Unroll, c.GrainRuns = true, min(k.Unroll, p.mostRuns(c.Quads)), s.grainRuns
	c.Staying = p.inputs.Flags(func(input int) bool { return s.step.Strides[input] == 0 })
	work := walk{piece: p, axes: p.Axes, items: s.items(), width: p.Count(), height: s.block, spill: s.spill}
	return k.inOrder(t, c, work, s.tour(p), s.innerItems())
}

// inOrder returns the setup for work whose first so many items follow a tour.
func (k Flat) inOrder(t *launch.Target, c shaders.ElementwiseFlat, work walk, order tour, items int) setup {
	groups, inTour := space.CeilDiv(work.items, c.Threads), space.CeilDiv(items, c.Threads)
	work.bands = order.bands(t, k.Reach, inTour, groups-inTour)
	c.Banded = work.bands.exist()
	return work.setup(c, work.bands.groups(groups), work)
}

// flatAccess returns how an input lies against the runs of the flattened space.
func flatAccess(s space.Space, input, run int) shaders.Access {
	own := s.Pick(space.None, input).Merge()
	if runsStraddle := len(own.Axes) > 1 && own.Last().Size%run != 0; runsStraddle {
		return shaders.Strided
	}
	return kernel.Loads(own, space.In, len(own.Axes)-1, run)
}

// rowAccess returns how to load, within each row, an input whose runs straddle rows. Strided gathers every element.
func rowAccess(s space.Space, input, run int) shaders.Access {
	const longRow = 64 // runs, beyond which most subgroups meet no row's end
	switch row := s.Last(); {
	case flatAccess(s, input, run) != shaders.Strided || !s.Operands[input].Present() || row.Size < run:
	case row.Strides[input] == 0:
		return shaders.Repeated
	case row.Strides[input] == 1 && row.Size >= longRow*run && s.Operands[input].DType.Size() == 1:
		return shaders.Shifted
	}
	return shaders.Strided
}
