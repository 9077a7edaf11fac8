package reduction

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// mergeSort plans a K that is too large for shared memory. It sorts pieces of each row there, and
// then merges them in pairs, between two temporaries. All of a row's lists but the last are equally long.
func (t TopK) mergeSort(b *steps.Builder, s space.Space) error {
	row, entries := len(s.Axes)-1, s.Last().Size
	from, err := TopK{K: sortedAtOnce, Smallest: t.Smallest}.winners(b, s, sortedAtOnce)
	if err != nil {
		return err
	}
	spare := from
	if entries > 2*sortedAtOnce {
		spare = b.Scratch(from, TopInput, tensor.I32, space.AnyAxis)
		spare = b.Scratch(spare, topInputTags, tensor.I32, space.AnyAxis)
	}
	list := sortedAtOnce
	for ; entries > 2*list; from, spare = spare, from {
		kept, whole, rest := min(2*list, t.K), entries/(2*list), entries%(2*list)
		pass := from.Without(Out, TopIndices)
		pass.Adopt(Out, spare, TopInput)
		pass.Adopt(TopIndices, spare, topInputTags)
		pairs := pass.Last().Pieces(2 * list)
		pairs.Strides[Out], pairs.Strides[TopIndices] = kept, kept
		pass.Axes = slices.Insert(pass.Axes, row, pairs)
		if err := pass.WholePieces(row, entries, 2*list, func(s space.Space) error { return t.merge(b, s, list, false) }); err != nil {
			return err
		}
		list, entries = kept, whole*kept+min(rest, kept)
	}
	return t.merge(b, from.Cut(row, 0, entries), list, true)
}

// merge takes rows that hold a list, and then another that is no longer. The last pass writes values and indices, and the others entries.
func (t TopK) merge(b *steps.Builder, s space.Space, list int, last bool) error {
	const threads, operands = 128, topInputTags + 1
	row, width := len(s.Axes)-1, s.Last().Size
	left, kept := min(list, width), min(width, t.K)
	c := shaders.TopkMerge{Last: last, Rank: len(s.Axes)}
	c.Threads, c.Quads, c.Operands = threads, 1, operands
	c.TypeOut, c.Reversed = kernel.TypeOf(s, Out), t.Smallest
	specialized, err := b.Target.Kernel(c)
	if err != nil {
		return err
	}

	limits := b.Target.Limits
	limits.Loop, limits.Index, limits.Cost = math.MaxInt, max(limits.Index, width), max(limits.Cost, space.Times(width, sortCost))
	load := func(s space.Space) space.Load {
		return space.Load{Groups: space.CeilDiv(s.Count(), threads), Indices: s.Count(), Cost: space.Times(s.Count(), sortCost)}
	}
	dispatch := func(s space.Space) error {
		d, outputs := b.Start(specialized, load(s)), s.Cut(row, 0, kept)
		d.Bind(outputs, Out)
		d.Bind(outputs, TopIndices)
		d.Bind(s, TopInput)
		d.Bind(s, topInputTags)
		push := &shaders.TopKMergePush{
			Items: uint32(s.Count()), Left: int32(left), Right: int32(width - left), K: int32(kept),
			OutAt: d.At[Out], OutTagsAt: d.At[TopIndices], XAt: d.At[TopInput], XTagsAt: d.At[topInputTags],
		}
		d.Table(s.Axes, operands, push.Axes[:])
		return d.Add(shaders.Words(push), s)
	}
	return t.inWholeRows(s, &limits, load, dispatch)
}
