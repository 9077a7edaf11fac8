package ops

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// TopK is [TopKAlong] the last axis.
func TopK(s *engine.Stream, x *engine.Tensor, k int) (values, indices *engine.Tensor, err error) {
	return TopKAlong(s, x, k, -1)
}

// TopKAlong returns the k largest elements along an axis, in descending order, and their indices
// as i32. Ties go to the lower index, and NaN comes last. With k the size of the axis, it sorts.
//
// Options: [Smallest].
func TopKAlong(s *engine.Stream, x *engine.Tensor, k, axis int, options ...Option) (values, indices *engine.Tensor, err error) {
	c := call{stream: s, name: topKName}
	if err := cmp.Or(c.apply(options, optSmallest), isOperand("x", x)); err != nil {
		return nil, nil, c.fail(err)
	}
	p, err := topKCache.get(topKKey{x: c.take(reduction.TopInput, x), axis: axis, TopK: reduction.TopK{K: k, Smallest: c.has(optSmallest)}})
	if err == nil {
		indices, err = engine.Zeros(s, tensor.I32, p.out.layout.Shape()...)
	}
	if err != nil {
		return nil, nil, c.fail(err)
	}
	c.tensors[reduction.TopIndices] = indices
	if values, err = c.run(p, nil); err != nil {
		indices.Release()
		return nil, nil, err
	}
	return values, indices, nil
}

const topKName = "topk"

type topKKey struct {
	reduction.TopK
	x    described
	axis int
}

var topKCache = newCache[topKKey]()

func (k topKKey) prepare() (*prepared, error) {
	shape, width := k.x.layout.Shape(), k.x.layout.Size(k.axis)
	axis, err := k.x.layout.Axis(k.axis)
	switch {
	case len(shape) == 0:
		return nil, fault.New(tensor.ErrShape, "x has no axes")
	case err != nil:
		return nil, err
	case k.K < 0 || k.K > width:
		return nil, fault.New(tensor.ErrShape, "k is %d, but the rows of %v have %d elements", k.K, shape, width)
	case width > math.MaxInt32:
		return nil, fault.New(engine.ErrLimit, "rows of %d elements have indices beyond i32", width)
	}
	s := space.Over(shape...)
	shape[axis] = k.K
	layout, err := tensor.Dense(shape...)
	if err != nil {
		return nil, err
	}
	values, indices := described{layout, k.x.dtype}, described{layout, tensor.I32}
	values.broadcast(&s, reduction.Out)
	indices.broadcast(&s, reduction.TopIndices)
	k.x.broadcast(&s, reduction.TopInput)
	s.Axes[axis].Inner = true
	p := newPrepared(topKName, k.TopK, s, values)
	p.replaces(reduction.TopIndices)
	return p, nil
}
