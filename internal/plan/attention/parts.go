package attention

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// inParts gives each dispatch so many keys, which it shares among so many parts, and then merges all the parts.
func (pl planner) inParts(h Heads, bound, partsEach int) error {
	defer pl.GiveBack(pl.Mark())
	const summaryWords, longestRun = 4, 8 // as attention_parts.glsl has them
	keys, rows := h.keys().Size, h.Free().Count()
	all := keyParts{
		count: max(space.CeilDiv(keys, max(bound, 1)), 1) * partsEach,
		pitch: summaryWords + space.RoundUp(h.columns().Size, longestRun),
	}
	rowWords := all.count * all.pitch
	// This bounds the temporary, which would otherwise grow with both lengths.
	if rows > max(pl.Target.Limits.Range/2/tensor.F32.Size()/rowWords, 1) {
		outermost := slices.IndexFunc(h.Axes, func(a space.Axis) bool { return a.Size > 1 })
		return h.Halves(outermost, func(half space.Space) error { return pl.plan(h.with(half)) })
	}

	results, stride := h.Without(Out), rowWords
	for axis := h.widthAxis() - 1; axis >= 0; axis-- {
		results.Axes[axis].Strides[Out] = stride
		stride *= h.Axes[axis].Size
	}
	results.Operands[Out] = pl.Take(tensor.F32, stride)
	for first := 0; first < all.count; first += partsEach {
		firstKey := first / partsEach * bound
		piece := results.Cut(h.keyAxis(), firstKey, min(bound, keys-firstKey))
		piece.Operands[Out].Offset += first * all.pitch
		piece.Operands[Out].Further = partsEach*all.pitch - 1
		if err := pl.split(h.with(piece), keyParts{partsEach, all.pitch}); err != nil {
			return err
		}
	}

	results.Operands[Out].Further = rowWords - 1
	merge := space.Pair(h.Space, Out, results, Out)
	merge.Axes = append(merge.Free().Axes, merge.Axes[h.columnAxis()])
	return pl.merge(merge, all)
}

const mergeThreads, mergeTurns = 128, 4

func mergeKernel(t *launch.Target, h Heads) (*launch.Kernel, error) {
	c := shaders.AttentionMerge{LanesConstants: kernel.Lanes(t), Turns: mergeTurns}
	c.Threads, c.Quads, c.Operands, c.TypeOut = mergeThreads, 1, space.In+1, kernel.TypeOf(h.Space, Out)
	return t.Kernel(c)
}

// merge joins the parts that are the input of s, whose last axis is the columns.
func (pl planner) merge(s space.Space, parts keyParts) error {
	const mostTeams = mergeThreads / 4 // so that neighbouring threads read whole sectors
	teams := min(space.CeilPow2(space.CeilDiv(parts.count, mergeTurns)), mostTeams)
	rowQuads := space.CeilDiv(s.Last().Size, kernel.Quad)
	load := func(piece space.Space) space.Load {
		items := piece.Free().Count() * rowQuads
		return space.Load{Groups: space.CeilDiv(items*teams, mergeThreads), Indices: items, Cost: space.Times(piece.Count(), parts.count*space.ElementCost)}
	}
	return s.Split(&pl.Target.Limits, load, func(piece space.Space) error {
		d, axes := pl.Start(pl.merger, load(piece)), piece.Free().Axes
		d.BindFirst(piece, space.In+1)
		push := &shaders.AttentionMergePush{
			Items: uint32(load(piece).Indices), RowQuads: uint32(rowQuads), Teams: uint32(teams),
			Rank: int32(len(axes)), Columns: int32(piece.Last().Size), Parts: int32(parts.count), PartPitch: int32(parts.pitch),
			OutAt: d.At[Out], PartsAt: d.At[space.In], OutColumn: int32(piece.Last().Strides[Out]),
		}
		if len(axes) > 0 {
			space.WideTable(axes, d.Spill().Axes[:])
		}
		return d.Add(shaders.Words(push), piece)
	}, nil)
}
