// Package gather plans copies of the entries of a table that indices name.
package gather

import (
	"math"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// The operands. The last has no memory: its position is the number of a table entry.
const (
	Out = iota
	Table
	Indices
	tableEntry
)

const (
	buffers = tableEntry
	threads = 128
)

// Gather copies the entries of Table that Indices name. The one inner axis runs along the table's entries.
// A negative index counts from the end. Without a table, it writes the number of each entry, or -1.
type Gather struct {
	SkipsOutOfRange bool // such an index is no fault
}

// reach is how many entries an i32 can name, from either end.
const reach = min(math.MaxInt32+1, math.MaxInt)

// Plan implements plan.Problem.
func (g Gather) Plan(b *steps.Builder, s space.Space) error {
	b.Name("gather", "gather")
	if hasEntries := s.Inner().Count() > 0; hasEntries && s.Operands[Table].DType.IsBlocks() {
		return g.planBlocks(b, s)
	}
	s.Operands[Out].DType = s.Operands[Out].Bits()
	return g.plan(b, s, runWalk{numbers: !s.Operands[Table].Present()})
}

// walk is a way to share out the output among threads.
type walk interface {
	load(space.Space) space.Load
	setUp(space.Space) setup
}

// setup is what a walk comes to for one dispatch.
type setup struct {
	constants    shaders.Constants
	axes         []space.Axis
	items, width int
}

// planner takes one Gather down to dispatches.
type planner struct {
	*steps.Builder
	walk    walk
	entries int            // of the whole table
	failure launch.Failure // nil if no index is a fault
}

func (g Gather) plan(b *steps.Builder, s space.Space, w walk) error {
	s = s.WithInner()
	entries := len(s.Axes) - 1
	if s.Last().Strides[Table] == 0 { // the entries are all the same
		s = s.Cut(entries, 0, min(s.Last().Size, reach))
	}
	pl := planner{Builder: b, walk: w, entries: s.Last().Size}
	if !g.SkipsOutOfRange && s.Operands[Indices].Present() {
		pl.failure = launch.IndexFailure{Size: pl.entries}
	}
	if pl.entries == 0 {
		s = s.Without(Table)
	}
	s.Axes[entries].Strides[tableEntry] = 1
	return pl.split(s)
}

// split cuts the table too, where it is too large to bind.
func (pl planner) split(s space.Space) error {
	limits := pl.Target.Limits
	limits.Loop = math.MaxInt // the kernel does not loop over the table
	halveTable := func(piece space.Space) error { return piece.Halves(len(piece.Axes)-1, pl.split) }
	return s.Split(&limits, pl.walk.load, pl.dispatch, halveTable)
}

func constants(s space.Space, quads int) shaders.GatherConstants {
	c := shaders.GatherConstants{TypeIndices: kernel.TypeOf(s, Indices)}
	c.Threads, c.Quads, c.Operands, c.TypeOut = threads, quads, buffers, kernel.TypeOf(s, Out)
	return c
}

func (pl planner) dispatch(s space.Space) error {
	set := pl.walk.setUp(s)
	specialized, err := pl.Target.Kernel(set.constants)
	if err != nil {
		return err
	}
	d := pl.Start(specialized, pl.walk.load(s))
	d.BindFirst(s, buffers)
	first, count, failure := s.Operands[tableEntry].Offset, s.Last().Size, pl.failure
	if first > 0 { // the first part has seen the same indices
		failure = nil
	}
	d.BindReport(s, failure)
	push := &shaders.GatherPush{
		Items: uint32(set.items), Width: int32(set.width),
		OutAt: d.At[Out], TableAt: d.At[Table], IndicesAt: d.At[Indices],
		Entries: uint32(min(pl.entries, reach)), Count: uint32(count), Stride: int32(s.Last().Strides[Table]),
		FromStart: uint32(-min(first, reach)),
	}
	if fromEnd := pl.entries - first; fromEnd-count < reach { // otherwise no negative index comes this far
		push.FromEnd = uint32(fromEnd)
	}
	if first == 0 {
		push.IsFirstPart = 1
	}
	if failure != nil {
		push.Reports = 1
	}
	d.Table(set.axes, buffers, push.Axes[:])
	return d.Add(shaders.Words(push), s)
}

// runWalk gives each thread a run of elements.
type runWalk struct{ numbers bool }

// runs is the free axes, ending with one that counts runs along which the index does not change.
type runs struct {
	space.Space
	width, quads int
}

func runsOf(s space.Space) runs {
	walk := s.Free()
	if len(walk.Axes) == 0 || walk.Last().Strides[Indices] != 0 {
		walk.Axes = append(walk.Axes, space.Axis{Size: 1})
	}
	width := walk.Last().Size
	quads := min(kernel.QuadsInChunk(s.Operands[Out]), kernel.QuadsToCover(width))
	return runs{walk.Cut(len(walk.Axes)-1, 0, space.CeilDiv(width, kernel.Quad*quads)), width, quads}
}

func (runWalk) load(s space.Space) space.Load {
	count := s.Free().Count()
	return space.Load{Groups: space.CeilDiv(runsOf(s).Count(), threads), Indices: count, Cost: space.Times(count, space.ElementCost)}
}

func (w runWalk) setUp(s space.Space) setup {
	r := runsOf(s)
	c := shaders.Gather{GatherConstants: constants(s, r.quads), Numbers: w.numbers, Rank: len(r.Axes)}
	if r.width > 1 {
		along, run := len(r.Axes)-1, kernel.Quad*r.quads
		c.AccessOut = kernel.Stores(s, along, run)
		c.AccessTable = kernel.Loads(s, Table, along, run)
	}
	return setup{constants: c, axes: r.Axes, items: r.Count(), width: r.width}
}
