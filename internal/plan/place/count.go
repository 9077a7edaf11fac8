package place

import (
	"math"

	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Count's operands, after space.Out. The last has no memory: its position is the number.
const (
	Keys = space.In + iota
	number
)

// Count writes 0, 1, 2… as i32 along its first axis. If it has Keys, which are sorted and dense along
// an inner axis that fits in one binding, it writes where each number is last found among those, or else their count.
type Count struct{}

// Plan implements plan.Problem.
func (Count) Plan(b *steps.Builder, s space.Space) error {
	const threads = 128
	b.Name("count", "count")
	c := shaders.Count{Search: s.Operands[Keys].Present()}
	c.Threads, c.Quads = threads, 1
	specialized, err := b.Target.Kernel(c)
	if err != nil {
		return err
	}
	s = s.Without(number)
	s.Axes[0].Strides[number] = 1
	load := func(s space.Space) space.Load {
		count := s.Axes[0].Size
		return space.Load{Groups: space.CeilDiv(count, threads), Indices: count, Cost: space.Times(count, space.ElementCost)}
	}
	limits := b.Target.Limits
	limits.Loop = math.MaxInt // the search is binary
	return s.Split(&limits, load, func(s space.Space) error {
		d := b.Start(specialized, load(s))
		d.BindFirst(s, number)
		push := &shaders.CountPush{
			Items: uint32(s.Axes[0].Size), First: int32(s.Operands[number].Offset),
			OutAt: d.At[space.Out], OutStride: int32(s.Axes[0].Strides[space.Out]), KeysAt: d.At[Keys], Keys: int32(s.Inner().Count()),
		}
		return d.Add(shaders.Words(push), s)
	}, nil)
}
