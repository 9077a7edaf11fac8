// Package gather plans copies of the entries of a table that indices name.
package gather

import (
	"math"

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
type Gather struct {
	FromEnd bool // negative indices count from the end; there are at most MaxFromEnd entries
}

// MaxFromEnd is the most entries that the kernel's 32 bits can count back from.
const MaxFromEnd = min(math.MaxUint32, math.MaxInt)

// Plan implements plan.Problem.
func (g Gather) Plan(b *steps.Builder, s space.Space) error {
	b.Name("gather", "gather")
	if hasEntries := s.Inner().Count() > 0; hasEntries && s.Operands[Table].DType.IsBlocks() {
		return g.planBlocks(b, s)
	}
	s.Operands[Out].DType = s.Operands[Out].Bits()
	return g.plan(b, s, runWalk{})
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

func (g Gather) plan(b *steps.Builder, s space.Space, w walk) error {
	s = s.WithInner()
	entries, end := len(s.Axes)-1, 0
	if g.FromEnd {
		end = s.Last().Size
	} else { // no index reaches further
		s = s.Cut(entries, 0, min(s.Last().Size, min(math.MaxInt32+1, math.MaxInt)))
	}
	if s.Last().Size == 0 {
		s = s.Without(Table)
	}
	s.Axes[entries].Strides[tableEntry] = 1
	return split(b, s, w, end)
}

// split cuts the table too, where it is too large to bind. end is added to a negative index.
func split(b *steps.Builder, s space.Space, w walk, end int) error {
	limits := b.Target.Limits
	limits.Loop = math.MaxInt // the kernel does not loop over the table
	visit := func(piece space.Space) error { return dispatch(b, piece, w, end) }
	halveTable := func(piece space.Space) error {
		return piece.Halves(len(piece.Axes)-1, func(half space.Space) error { return split(b, half, w, end) })
	}
	return s.Split(&limits, w.load, visit, halveTable)
}

func constants(s space.Space, quads int) shaders.GatherConstants {
	c := shaders.GatherConstants{TypeIndices: kernel.TypeOf(s, Indices)}
	c.Threads, c.Quads, c.Operands, c.TypeOut = threads, quads, buffers, kernel.TypeOf(s, Out)
	return c
}

func dispatch(b *steps.Builder, s space.Space, w walk, end int) error {
	set := w.setUp(s)
	specialized, err := b.Target.Kernel(set.constants)
	if err != nil {
		return err
	}
	d := b.Start(specialized, w.load(s))
	d.BindFirst(s, buffers)
	push := &shaders.GatherPush{
		Items: uint32(set.items), Width: int32(set.width),
		OutAt: d.At[Out], TableAt: d.At[Table], IndicesAt: d.At[Indices],
		First: uint32(s.Operands[tableEntry].Offset), Count: uint32(s.Last().Size), End: uint32(end), Stride: int32(s.Last().Strides[Table]),
	}
	d.Table(set.axes, buffers, push.Axes[:])
	return d.Add(shaders.Words(push), s)
}

// runWalk gives each thread a run of elements.
type runWalk struct{}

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

func (runWalk) setUp(s space.Space) setup {
	r := runsOf(s)
	c := shaders.Gather{GatherConstants: constants(s, r.quads), Rank: len(r.Axes)}
	if r.width > 1 {
		along, run := len(r.Axes)-1, kernel.Quad*r.quads
		c.AccessOut = kernel.Stores(s, along, run)
		c.AccessTable = kernel.Loads(s, Table, along, run)
	}
	return setup{constants: c, axes: r.Axes, items: r.Count(), width: r.width}
}
