package attention

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Kernel is one way to run attention.
type Kernel = kernel.Kernel[Heads, Tiling]

// Setup is how a Kernel would run it.
type Setup = kernel.Setup[Tiling]

var kernels kernel.Table[Heads, Tiling]

// Kernels returns those that can be forced.
func Kernels() []launch.Candidate { return kernels.All() }

// Tiling is what a workgroup takes.
type Tiling struct {
	Rows, Columns int
	Hints         kernel.Hints
}

func (w Tiling) tiles(h Heads) launch.Sides {
	return launch.Sides{M: space.CeilDiv(h.rows(), w.Rows), N: space.CeilDiv(h.columns().Size, w.Columns)}
}

func (w Tiling) groups(h Heads) int {
	tiles := w.tiles(h)
	return h.Free().Count() / h.rows() * tiles.M * tiles.N
}

// class returns the name under which a profile can choose a kernel.
func (h Heads) class() string {
	if h.rows() <= fewRows {
		return kernel.AttendingFew.Class(h.Operands[Q].DType)
	}
	return kernel.AttendingMany.Class(h.Operands[Q].DType)
}

// planner takes one problem down to dispatches, all of one pipeline and the merge's.
type planner struct {
	*steps.Builder
	choice  *kernel.Choice[Heads, Tiling]
	merger  *launch.Kernel
	allKeys int
	queries int // if they are causal, and otherwise 1
}

// Plan implements plan.Problem.
func (a Attention) Plan(b *steps.Builder, s space.Space) (err error) {
	defer b.GiveBack(b.Mark())
	h := a.over(s)
	if h.columns().Size == 0 {
		return nil
	}
	if err := b.Afford(h.cost()); err != nil {
		return err
	}
	// No dispatch takes part of a line, so an operand whose lines are too long to bind goes through a dense copy.
	for _, operand := range []int{Q, K, V, Out} {
		line := h.Axes[h.lineAxis(operand)]
		if (line.Size-1)*space.Abs(line.Strides[operand])*h.Operands[operand].DType.Size() > b.Target.Limits.Range/2 {
			return h.throughCopy(b, operand)
		}
	}
	h.Axes[h.keyAxis()].Strides[keyNumber] = 1
	pl := planner{Builder: b, allKeys: h.keys().Size, queries: 1 - h.Operands[Position].Offset}
	if pl.choice, err = kernels.Choose(b, h, h.class()); err != nil {
		return err
	}
	b.Name(h.class(), pl.choice.Name())
	if pl.merger, err = mergeKernel(b.Target, h); err != nil {
		return err
	}
	b.Reserve(pl.merger)
	if pl.allKeys == 0 {
		h.Space = h.Without(K, V, Mask)
	}
	return pl.plan(h)
}

// throughCopy plans h with a dense copy in an operand's place.
func (h Heads) throughCopy(b *steps.Builder, operand int) error {
	// The keys go outside the line, which is then the innermost axis that the operand has.
	turned := h.Space
	turned.Axes = slices.Concat(h.Free().Axes, []space.Axis{h.keys(), h.width(), h.columns()})
	dense := b.Scratch(turned, operand, h.Operands[operand].DType, space.Moves(operand))
	s := dense
	s.Axes = slices.Concat(dense.Free().Axes, dense.Inner().Axes[1:], dense.Inner().Axes[:1])
	if operand != Out {
		if err := elementwise.Copy(b, dense, operand, turned, operand); err != nil {
			return err
		}
		return h.Plan(b, s)
	}
	if err := h.Plan(b, s); err != nil {
		return err
	}
	return elementwise.Copy(b, turned, Out, dense, Out)
}

func (pl planner) plan(h Heads) error {
	w, bound := pl.choice.Work, pl.keysBound(h)
	parts := w.Hints.PartsOrForced(pl.Target, w.groups(h), bound, pl.choice.Force.Parts)
	if bound == h.keys().Size && parts == 1 {
		return pl.split(h, keyParts{count: 1})
	}
	return pl.inParts(h, bound, parts)
}

// keysBound returns the most keys that one dispatch can take, for a single row.
func (pl planner) keysBound(h Heads) int {
	for axis := range h.widthAxis() {
		h.Space = h.Cut(axis, 0, 1)
	}
	limits := pl.Target.Limits
	limits.Loop = max(limits.Loop, MaxWidth) // the width is no loop
	load := func(s space.Space) space.Load { return space.Load{Cost: h.with(s).cost()} }
	length := h.keys().Size
	for length > 1 && h.Cut(h.keyAxis(), 0, length).Overflow(&limits, load) != space.None {
		length = space.Half(length)
	}
	return length
}

// keyParts says among how many workgroups a dispatch shares its keys, and how far apart their results lie. The pitch is 0 if they are final.
type keyParts struct{ count, pitch int }

// split cuts the rows and the batch to the device's limits.
func (pl planner) split(h Heads, parts keyParts) error {
	load := func(s space.Space) space.Load {
		piece := h.with(s)
		groups := space.Times(pl.choice.Work.groups(piece), parts.count)
		return space.Load{Groups: groups, Indices: max(groups, piece.rows()), Cost: piece.cost()}
	}
	visit := func(s space.Space) error { return pl.dispatch(h.with(s), parts, load(s)) }
	return h.Split(&pl.Target.Limits, load, visit, nil)
}

func (pl planner) dispatch(h Heads, parts keyParts, load space.Load) error {
	d := pl.Start(pl.choice.Specialized, load)
	d.BindFirst(h.Space, buffers)
	axes, tiles := h.Free().Axes, pl.choice.Work.tiles(h)
	width, columns, keys := h.width(), h.columns(), h.keys()
	push := &shaders.AttentionPush{
		Items: uint32(load.Groups), RowTiles: uint32(tiles.M), ColumnTiles: uint32(tiles.N), Parts: uint32(parts.count),
		Rows: int32(h.rows()), Width: int32(width.Size), Columns: int32(columns.Size), Rank: int32(len(axes)),
		OutAt: d.At[Out], QAt: d.At[Q], KAt: d.At[K], VAt: d.At[V], MaskAt: d.At[Mask], LengthsAt: d.At[Lengths],
		PositionAt: int32(h.Operands[Position].Offset),
		OutColumn:  int32(columns.Strides[Out]), QColumn: int32(width.Strides[Q]), KColumn: int32(width.Strides[K]), VColumn: int32(columns.Strides[V]),
		KKey: int32(keys.Strides[K]), VKey: int32(keys.Strides[V]), MaskKey: int32(keys.Strides[Mask]),
		AllKeys: int32(pl.allKeys), FirstKey: int32(h.Operands[keyNumber].Offset), Keys: int32(keys.Size),
		LeastDiagonal: int32(min(pl.queries, pl.allKeys)), PartPitch: int32(parts.pitch),
	}
	if h.Operands[Lengths].Present() {
		push.HasLengths = 1
	}
	steps.Set(d, &push.Scale, scalar.Scale)
	for i, a := range axes {
		if isRow(a) {
			axes[i].Strides[K] = a.Strides[Position]
			push.RowsEnd++
		}
	}
	if len(axes) > 0 {
		space.WideTable(axes, d.Spill().Axes[:])
	}
	return d.Add(shaders.Words(push), h)
}
