package ops

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// described is a tensor without its place in memory. The zero value is no tensor.
type described struct {
	layout tensor.Layout
	dtype  tensor.DType
}

func describe(t *engine.Tensor) described { return described{t.Layout().WithOffset(0), t.DType()} }

func (d described) present() bool { return d.dtype != 0 }

// step returns an axis's stride as broadcasting sees it.
func (d described) step(axis int) int {
	if d.layout.Size(axis) == 1 {
		return 0
	}
	return d.layout.Stride(axis)
}

// place makes d an operand of s, with no strides yet.
func (d described) place(s *space.Space, operand int) {
	if d.present() {
		s.Operands[operand] = space.Operand{Slot: launch.Slot(operand), DType: d.dtype}
	}
}

// broadcast makes d an operand of s, broadcast against its last axes.
func (d described) broadcast(s *space.Space, operand int) {
	if d.present() {
		*s = s.With(operand, launch.Slot(operand), d.dtype, d.layout)
	}
}

// output is what a call says of its result.
type output struct {
	described
	given bool // by Into; otherwise it has only a type so far
}

// shaped returns the output for a result of this shape.
func (o output) shaped(shape tensor.Shape) (described, error) {
	if !o.given {
		layout, err := tensor.Dense(shape...)
		if err != nil {
			return described{}, fmt.Errorf("the result: %w", err)
		}
		return described{layout, o.dtype}, nil
	}
	if !slices.Equal(o.layout.Shape(), shape) {
		return described{}, fault.New(tensor.ErrShape, "the result has shape %v, but the output is %v", shape, o.layout.Shape())
	}
	return o.described, nil
}
