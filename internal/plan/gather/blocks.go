package gather

import (
	"slices"

	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// planBlocks plans a gather from a table of blocks, to floats. Without indices, it expands the table.
func (g Gather) planBlocks(b *steps.Builder, s space.Space) error {
	axis := s.BlockAxis(Table)
	if along := s.Axes[axis]; along.Strides[Out] != 1 {
		defer b.GiveBack(b.Mark())
		_, s = s.Take(axis)
		s.Axes = append(slices.Clip(s.Axes), along)
		dense := b.Scratch(s, Out, s.Operands[Out].DType, space.IsFree)
		if err := g.planBlocks(b, dense); err != nil {
			return err
		}
		return elementwise.Copy(b, s, Out, dense, Out)
	}
	format := s.Operands[Table].DType
	w := blockWalk{format: format, constants: kernel.Blocks(b.Target, format), access: kernel.Stores(s, axis, kernel.Octet)}
	return g.plan(b, s.InBlocks(Table, axis), w)
}

// blockWalk gives each thread a unit of a block.
type blockWalk struct {
	format    tensor.DType
	constants shaders.BlocksConstants
	access    shaders.Access // of the output
}

func (w blockWalk) items(s space.Space) int {
	length, _ := w.format.Block()
	return space.Times(s.Free().Count(), length/kernel.Unit)
}

func (w blockWalk) load(s space.Space) space.Load {
	items := w.items(s)
	return space.Load{Groups: space.CeilDiv(items, threads), Indices: items, Cost: space.Times(items, kernel.Unit*space.ElementCost)}
}

func (w blockWalk) setUp(s space.Space) setup {
	axes := s.Free().Axes
	if len(axes) == 0 {
		axes = []space.Axis{{Size: 1}}
	}
	c := shaders.BlocksGather{GatherConstants: constants(s, kernel.Octet/kernel.Quad), Rank: len(axes)}
	c.BlocksConstants, c.AccessOut = w.constants, w.access
	return setup{constants: c, axes: axes, items: w.items(s)}
}
