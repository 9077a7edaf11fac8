package plan

import (
	"math"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Gather's operands, after Out. The last has no memory: its position is the number of a table entry.
const (
	Table = iota + 1
	Indices
	tableEntry
)

// Gather copies the entries of Table that Indices name. The one inner axis runs along the table's entries.
type Gather struct {
	Space   space.Space
	FromEnd bool // negative indices count from the end; there are at most MaxFromEnd entries
}

// MaxFromEnd is the most entries that the kernel's 32 bits can count back from.
const MaxFromEnd = math.MaxUint32

func (g Gather) walk() space.Space { return g.Space }

func (g Gather) plan(b *builder, s space.Space) error {
	b.name("gather", "gather")
	s = withInner(s)
	s.Operands[Out].DType = s.Operands[Out].Bits()
	entries, end := len(s.Axes)-1, 0
	if g.FromEnd {
		end = s.Last().Size
	} else { // no index reaches further
		s = s.Cut(entries, 0, min(s.Last().Size, math.MaxInt32+1))
	}
	if s.Last().Size == 0 {
		s = s.Without(Table)
	}
	s.Axes[entries].Strides[tableEntry] = 1
	return b.gather(s, end)
}

func (b *builder) gather(s space.Space, end int) error {
	const threads = 128
	limits, entries := b.target.Limits, len(s.Axes)-1
	limits.Loop = math.MaxInt // the kernel does not loop over the table
	// runs returns the free axes, ending with one along which the index does not change.
	runs := func(s space.Space) (walk space.Space, width, quads int) {
		if walk = free(s); len(walk.Axes) == 0 || walk.Last().Strides[Indices] != 0 {
			walk.Axes = append(walk.Axes, space.Axis{Size: 1})
		}
		width = walk.Last().Size
		quads = min(quadsOf(s.Operands[Out]), ceilPow2(space.CeilDiv(width, 4)))
		return walk.Cut(len(walk.Axes)-1, 0, space.CeilDiv(width, 4*quads)), width, quads
	}
	load := func(s space.Space) space.Load {
		walk, _, _ := runs(s)
		count := free(s).Count()
		return space.Load{Groups: space.CeilDiv(walk.Count(), threads), Indices: count, Cost: cost(count, elementCost)}
	}
	return s.Split(&limits, load, func(s space.Space) error {
		walk, width, quads := runs(s)
		c := launch.Constants{
			"THREADS": threads, "QUADS": quads, "RANK": len(walk.Axes), "TYPE_OUT": int(s.Operands[Out].DType),
			"TYPE_INDICES": int(s.Operands[Indices].DType), "ACCESS_OUT": strided, "ACCESS_TABLE": strided,
		}
		if width > 1 {
			c["ACCESS_OUT"], c["ACCESS_TABLE"] = outAccess(s, entries-1, 4*quads), access(s, Table, entries-1, 4*quads)
		}
		kernel, err := b.kernel(b.target.Build("gather"), c)
		if err != nil {
			return err
		}
		d := &dispatch{kernel: kernel, groups: load(s).Groups, cost: load(s).Cost}
		b.bind(d, s, 3)
		push := &shaders.GatherPush{
			Items: uint32(walk.Count()), Width: int32(width), OutAt: d.at[Out], TableAt: d.at[Table], IndicesAt: d.at[Indices],
			First: uint32(s.Operands[tableEntry].Offset), Count: uint32(s.Last().Size), End: uint32(end), Stride: int32(s.Last().Strides[Table]),
		}
		d.table(walk.Axes, 3, push.Axes[:])
		return b.add(d, shaders.Words(push), s)
	}, func(s space.Space) error {
		size := s.Last().Size
		if err := b.gather(s.Cut(entries, 0, space.Half(size)), end); err != nil {
			return err
		}
		return b.gather(s.Cut(entries, space.Half(size), size-space.Half(size)), end)
	})
}
