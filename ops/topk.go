package ops

import (
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

// TopK returns the k largest elements along the last axis, in descending order,
// and their indices as i32. Ties go to the lower index, and NaN comes last.
// k may be at most 1,024, and no more than the length of a row.
func TopK(s *engine.Stream, x *engine.Tensor, k int) (values, indices *engine.Tensor, err error) {
	c := call{key: key{name: "topk", number: k}}
	if err := c.require(plan.TopInput, "x", x); err != nil {
		return nil, nil, c.fail(err)
	}
	p, err := c.prepare(prepareTopK)
	if err == nil {
		indices, err = engine.Zeros(s, tensor.I32, p.out.layout.Shape()...)
	}
	if err != nil {
		return nil, nil, c.fail(err)
	}
	c.operands[plan.TopIndices] = indices
	if values, err = c.run(s, nil, prepareTopK); err != nil {
		indices.Release()
		return nil, nil, err
	}
	return values, indices, nil
}

func prepareTopK(k key) (*prepared, error) {
	x := k.tensors[plan.TopInput]
	shape, width := x.layout.Shape(), x.layout.Size(-1)
	switch {
	case len(shape) == 0:
		return nil, fault.New(tensor.ErrShape, "x has no axes")
	case k.number < 0 || k.number > width:
		return nil, fault.New(tensor.ErrShape, "k is %d, but the rows of %v have %d elements", k.number, shape, width)
	case k.number > plan.MaxK:
		return nil, fault.New(engine.ErrLimit, "k is %d; the most is %d", k.number, plan.MaxK)
	case width > math.MaxInt32:
		return nil, fault.New(engine.ErrLimit, "rows of %d elements have indices beyond i32", width)
	}
	last := len(shape) - 1
	shape[last] = k.number
	if err := k.output(shape, x.dtype); err != nil {
		return nil, err
	}
	k.tensors[plan.TopIndices] = described{k.tensors[plan.Out].layout, tensor.I32}
	s := k.over(x.layout.Shape(), plan.Out, plan.TopIndices, plan.TopInput)
	s.Axes[last].Inner = true
	return k.finished(plan.TopK{Space: s, K: k.number}, s, 1<<plan.Out|1<<plan.TopIndices), nil
}
