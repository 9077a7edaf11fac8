package reduction

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// TopK's operands, after Out. The last has no memory: its position is an element's index in its row.
const (
	TopIndices = Out + 1 + iota
	TopInput
	topInputTags
	topIndex
	topOperands
)

// sortedAtOnce is the largest k that needs no merging. Two lists of it fill the 16 KiB of shared memory that every device has.
const sortedAtOnce = 1024

const (
	// sortCost weighs sorting one element against a multiply-add.
	sortCost = 16 * space.ElementCost
	// entryBytes holds an element's key and its tag.
	entryBytes = 8
	// leastEntries gives short rows a workgroup of several.
	leastEntries    = 512
	mostSortThreads = 512
)

// TopK finds the K largest elements along the one inner axis, whose size is the input's.
type TopK struct {
	K        int
	Smallest bool // it finds those instead
}

// Plan implements plan.Problem.
func (t TopK) Plan(b *steps.Builder, s space.Space) error {
	if t.K == 0 {
		return nil
	}
	if err := b.Afford(space.Times(s.Count(), sortCost)); err != nil {
		return err
	}
	b.Name("topk", "topk")
	if t.K == 1 && !t.Smallest { // no list need be sorted
		return b.Helper(func() error { return Bare(Best).Plan(b, s.Pick(Out, TopInput, TopIndices)) })
	}
	s = s.WithInner()
	bindable, x := b.Target.Limits.Range, s.Operands[TopInput]
	longest := max(min(2*sortedAtOnce, space.FloorPow2(bindable/entryBytes)), 2*space.CeilPow2(min(t.K, sortedAtOnce)))
	pieceBytes := space.Abs(s.Last().Strides[TopInput]) * min(longest, s.Last().Size) * x.DType.Size()
	if pieceBytes > bindable/2 {
		dense := b.Scratch(s, TopInput, x.DType, space.AnyAxis)
		if err := elementwise.Copy(b, dense, TopInput, s, TopInput); err != nil {
			return err
		}
		s = dense
	}
	if spread := s.Last().Strides[Out]; spread > 1 && space.Times(spread, min(s.Last().Size, 2*max(t.K, longest))*entryBytes) > bindable {
		return t.throughRows(b, s)
	}
	s = s.Without(topIndex)
	s.Axes[len(s.Axes)-1].Strides[topIndex] = 1
	if t.K > sortedAtOnce {
		return t.mergeSort(b, s)
	}
	for s.Last().Size > longest {
		var err error
		if s, err = t.winners(b, s, longest); err != nil {
			return err
		}
	}
	return t.sort(b, s, true)
}

// throughRows plans results that lie too far apart for one binding.
func (t TopK) throughRows(b *steps.Builder, s space.Space) error {
	row := len(s.Axes) - 1
	results := s.Cut(row, 0, t.K)
	rows := b.Scratch(results, Out, s.Operands[Out].DType, space.AnyAxis)
	rows = b.Scratch(rows, TopIndices, tensor.I32, space.AnyAxis)
	if err := t.Plan(b, rows.Cut(row, 0, s.Last().Size)); err != nil {
		return err
	}
	if err := elementwise.Copy(b, results, Out, rows, Out); err != nil {
		return err
	}
	return elementwise.Copy(b, results, TopIndices, rows, TopIndices)
}

// winners keeps K entries of every piece of each row, and returns the space whose input they are.
func (t TopK) winners(b *steps.Builder, s space.Space, length int) (space.Space, error) {
	row, width := len(s.Axes)-1, s.Last().Size
	next := b.Scratch(s.Cut(row, 0, space.CeilDiv(width, length)*t.K), TopInput, tensor.I32, space.AnyAxis)
	next = b.Scratch(next, topInputTags, tensor.I32, space.AnyAxis)
	pass := s.Without(Out, TopIndices)
	pass.Adopt(Out, next, TopInput)
	pass.Adopt(TopIndices, next, topInputTags)
	pieces := pass.Last().Pieces(length)
	pieces.Strides[Out], pieces.Strides[TopIndices] = t.K, t.K
	pass.Axes = slices.Insert(pass.Axes, row, pieces)
	return next, pass.WholePieces(row, width, length, func(s space.Space) error { return t.sort(b, s, false) })
}

// sort sorts rows that fit in shared memory. The last pass writes values and indices, and the others entries.
func (t TopK) sort(b *steps.Builder, s space.Space, last bool) error {
	if len(s.Axes) == 1 { // the shader locates rows along at least one axis
		s.Axes = []space.Axis{{Size: 1}, s.Last()}
	}
	row, width := len(s.Axes)-1, s.Last().Size
	tile := space.CeilPow2(max(width, t.K))
	c := shaders.Topk{
		TypeX: kernel.TypeOf(s, TopInput), First: !s.Operands[topInputTags].Present(), Last: last,
		Keep: space.CeilPow2(t.K), Tile: tile, Entries: max(tile, leastEntries), Rank: len(s.Axes),
	}
	c.Threads = min(c.Entries/2, mostSortThreads, space.FloorPow2(b.Target.Threads))
	c.Quads, c.Operands, c.TypeOut = 1, topOperands, kernel.TypeOf(s, Out)
	c.Reversed = t.Smallest
	specialized, err := b.Target.Kernel(c)
	if err != nil {
		return err
	}

	limits := b.Target.Limits
	limits.Loop, limits.Cost = tile, max(limits.Cost, sortCost*tile) // one row is the least that can be sorted
	load := func(s space.Space) space.Load {
		rows := s.Free().Count()
		return space.Load{Groups: space.CeilDiv(rows, c.Entries/tile), Indices: rows, Cost: space.Times(rows*tile, sortCost)}
	}
	dispatch := func(s space.Space) error {
		d, outputs, inputs := b.Start(specialized, load(s)), s.Cut(row, 0, t.K), s.Cut(row, 0, width)
		d.Bind(outputs, Out)
		d.Bind(outputs, TopIndices)
		d.Bind(inputs, TopInput)
		d.Bind(inputs, topInputTags)
		push := &shaders.TopKPush{
			Items: uint32(s.Free().Count()), Width: int32(width), K: int32(t.K),
			OutAt: d.At[Out], OutTagsAt: d.At[TopIndices], XAt: d.At[TopInput], XTagsAt: d.At[topInputTags],
			IndexAt: int32(s.Operands[topIndex].Offset),
		}
		d.Table(s.Axes, topOperands, push.Axes[:])
		return d.Add(shaders.Words(push), s)
	}
	return t.inWholeRows(s.Cut(row, 0, max(width, t.K)), &limits, load, dispatch)
}

// inWholeRows splits s between its rows, and refuses one that does not fit by itself.
func (t TopK) inWholeRows(s space.Space, limits *launch.Limits, load func(space.Space) space.Load, dispatch func(space.Space) error) error {
	return s.Split(limits, load, func(rows space.Space) error {
		if rows.Overflow(limits, load) != space.None {
			return fmt.Errorf("k = %d is %w: a binding holds %d bytes", t.K, launch.ErrLimit, limits.Range)
		}
		return dispatch(rows)
	}, nil)
}
