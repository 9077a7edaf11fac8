package plan

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// TopK's operands, after Out. The last has no memory: its position is an element's index in its row.
const (
	TopIndices = iota + 1
	TopInput
	topInputTags
	topIndex
)

// MaxK is the largest k. Two lists of it fill the 16 KiB of shared memory that every device has.
const MaxK = 1024

// sortCost weighs sorting one element against a multiply-add.
const sortCost = 16 * elementCost

// TopK finds the K largest elements along the one inner axis, whose size is the input's.
type TopK struct {
	Space space.Space
	K     int
}

func (t TopK) walk() space.Space { return t.Space }

func (t TopK) plan(b *builder, s space.Space) error {
	if t.K == 0 {
		return nil
	}
	if err := b.afford(cost(s.Count(), sortCost)); err != nil {
		return err
	}
	b.name("topk", "topk")
	s = withInner(s)
	row := len(s.Axes) - 1
	longest := max(min(2*MaxK, floorPow2(b.target.Limits.Range/8)), 2*ceilPow2(t.K))
	if x := s.Operands[TopInput]; space.Abs(s.Last().Strides[TopInput])*min(longest, s.Last().Size)*x.DType.Size() > b.target.Limits.Range/2 {
		dense := b.scratch(s, TopInput, x.DType, anyAxis) // one piece of a row would span more than a binding
		if err := b.helper(func() error { return b.copy(pair(dense, TopInput, s, TopInput)) }); err != nil {
			return err
		}
		s = dense
	}
	s = s.Without(topIndex)
	s.Axes[row].Strides[topIndex] = 1

	// Each pass keeps K entries of every piece of the row, until one piece is left.
	for width := s.Last().Size; width > longest; width = s.Last().Size {
		pieces := space.CeilDiv(width, longest)
		next := b.scratch(s.Cut(row, 0, pieces*t.K), TopInput, tensor.I32, anyAxis)
		next = b.scratch(next, topInputTags, tensor.I32, anyAxis)
		pass := s.Without(Out, TopIndices)
		pass.Adopt(Out, next, TopInput)
		pass.Adopt(TopIndices, next, topInputTags)
		piece := space.Axis{Size: pieces}
		for i, stride := range pass.Last().Strides {
			if piece.Strides[i] = stride * longest; i <= TopIndices {
				piece.Strides[i] = t.K
			}
		}
		pass.Axes = slices.Insert(pass.Axes, row, piece)
		if err := t.pass(b, pass.Cut(row, 0, width/longest).Cut(row+1, 0, longest), false); err != nil {
			return err
		}
		if rest := width % longest; rest > 0 {
			if err := t.pass(b, pass.Cut(row, width/longest, 1).Cut(row+1, 0, rest), false); err != nil {
				return err
			}
		}
		s = next
	}
	return t.pass(b, s, true)
}

// pass sorts rows that fit in shared memory.
func (t TopK) pass(b *builder, s space.Space, last bool) error {
	row, width := len(s.Axes)-1, s.Last().Size
	tile := ceilPow2(max(width, t.K))
	entries := max(tile, 512)
	kernel, err := b.kernel(b.target.Build("topk"), launch.Constants{
		"THREADS": min(entries/2, 512, floorPow2(b.target.Threads)), "KEEP": ceilPow2(t.K), "TILE": tile, "ENTRIES": entries,
		"FIRST": launch.Flag(!s.Operands[topInputTags].Present()), "LAST": launch.Flag(last),
		"TYPE_OUT": int(s.Operands[Out].DType), "TYPE_X": int(s.Operands[TopInput].DType), "OPERANDS": 5, "RANK": max(len(s.Axes), 2),
	})
	if err != nil {
		return err
	}
	if row == 0 { // the shader locates rows along at least one axis
		s.Axes, row = slices.Concat([]space.Axis{{Size: 1}}, s.Axes), 1
	}
	limits := b.target.Limits
	limits.Loop, limits.Cost = tile, max(limits.Cost, sortCost*tile) // one row is the least that can be sorted
	load := func(s space.Space) space.Load {
		rows := free(s).Count()
		return space.Load{Groups: space.CeilDiv(rows, entries/tile), Indices: rows, Cost: cost(rows*tile, sortCost)}
	}
	return s.Cut(row, 0, max(width, t.K)).Split(&limits, load, func(s space.Space) error {
		var in dispatch
		b.bind(&in, s.Cut(row, 0, width), 5)
		d := &dispatch{kernel: kernel, groups: load(s).Groups, cost: load(s).Cost}
		b.bind(d, s.Cut(row, 0, t.K), 2)
		d.bindings[TopIndices].Written = true
		d.bindings = append(d.bindings, in.bindings[TopInput], in.bindings[topInputTags])
		push := &shaders.TopKPush{
			Items: uint32(free(s).Count()), Width: int32(width), K: int32(t.K),
			OutAt: d.at[Out], OutTagsAt: d.at[TopIndices], XAt: in.at[TopInput], XTagsAt: in.at[topInputTags], IndexAt: in.at[topIndex],
		}
		d.table(s.Axes, 5, push.Axes[:])
		return b.add(d, shaders.Words(push), s)
	}, func(space.Space) error {
		return fmt.Errorf("k = %d is %w: a binding holds %d bytes", t.K, launch.ErrLimit, limits.Range)
	})
}
