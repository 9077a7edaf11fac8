package ops

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Gather returns the slices of x along an axis that the integer indices name: the
// axis is replaced by all the axes of indices. An index out of range gives zeros.
// So does any negative one, unless [FromEnd] gives it the meaning that it has in numpy.take.
//
// Options: [Into], which must have x's type, and [FromEnd].
func Gather(s *engine.Stream, x, indices *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	c := call{key: key{name: "gather", number: axis}}
	return c.run(s, cmp.Or(c.begin(x, options, optInto|optFromEnd), c.require(plan.Indices, "indices", indices)), prepareGather)
}

func prepareGather(k key) (*prepared, error) {
	x, indices := k.tensors[plan.Table], k.tensors[plan.Indices]
	axis, err := x.layout.Axis(k.number)
	if err != nil {
		return nil, err
	}
	if indices.dtype.IsFloat() {
		return nil, fault.New(tensor.ErrType, "the indices are %v, not integers", indices.dtype)
	}
	if size := x.layout.Size(axis); k.has(optFromEnd) && size > plan.MaxFromEnd {
		return nil, fault.New(engine.ErrLimit, "axis %d has size %d; the most for FromEnd is %d", axis, size, plan.MaxFromEnd)
	}
	shape := slices.Replace(x.layout.Shape(), axis, axis+1, indices.layout.Shape()...)
	if err := k.output(shape, x.dtype); err != nil {
		return nil, err
	}
	if out := k.tensors[plan.Out].dtype; out != x.dtype {
		return nil, fault.New(tensor.ErrType, "x is %v, but the output is %v", x.dtype, out)
	}
	s := k.over(shape, plan.Out)
	s.Operands[plan.Table], s.Operands[plan.Indices] = space.Operand{Slot: plan.Table, DType: x.dtype}, space.Operand{Slot: plan.Indices, DType: indices.dtype}
	for i := range s.Axes {
		switch strides := &s.Axes[i].Strides; {
		case i < axis:
			strides[plan.Table] = x.layout.Stride(i)
		case i < axis+indices.layout.Rank():
			strides[plan.Indices] = indices.layout.Stride(i - axis)
		default:
			strides[plan.Table] = x.layout.Stride(i - len(shape))
		}
	}
	entries := space.Axis{Size: x.layout.Size(axis), Inner: true}
	entries.Strides[plan.Table] = x.layout.Stride(axis)
	s.Axes = append(s.Axes, entries)
	return k.finished(plan.Gather{Space: s, FromEnd: k.has(optFromEnd)}, s, 1), nil
}
