package ops

import (
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// TopK returns the k largest elements along the last axis, in descending order,
// and their indices as i32. Ties go to the lower index, and NaN comes last.
// k may be at most 1,024, and no more than the length of a row.
func TopK(s *engine.Stream, x *engine.Tensor, k int) (values, indices *engine.Tensor, err error) {
	c := call{stream: s, name: topKName}
	if err := notNil("x", x); err != nil {
		return nil, nil, c.fail(err)
	}
	p, err := topKCache.get(topKKey{x: c.take(reduction.TopInput, x), k: k})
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
	x described
	k int
}

var topKCache = newCache[topKKey]()

func (k topKKey) prepare() (*prepared, error) {
	shape, width := k.x.layout.Shape(), k.x.layout.Size(-1)
	switch {
	case len(shape) == 0:
		return nil, fault.New(tensor.ErrShape, "x has no axes")
	case k.k < 0 || k.k > width:
		return nil, fault.New(tensor.ErrShape, "k is %d, but the rows of %v have %d elements", k.k, shape, width)
	case k.k > reduction.MaxK:
		return nil, fault.New(engine.ErrLimit, "k is %d; the most is %d", k.k, reduction.MaxK)
	case width > math.MaxInt32:
		return nil, fault.New(engine.ErrLimit, "rows of %d elements have indices beyond i32", width)
	}
	s, last := space.Over(shape...), len(shape)-1
	shape[last] = k.k
	layout, err := tensor.Dense(shape...)
	if err != nil {
		return nil, err
	}
	values, indices := described{layout, k.x.dtype}, described{layout, tensor.I32}
	values.broadcast(&s, reduction.Out)
	indices.broadcast(&s, reduction.TopIndices)
	k.x.broadcast(&s, reduction.TopInput)
	s.Axes[last].Inner = true
	p := newPrepared(topKName, reduction.TopK{K: k.k}, s, values)
	p.replaces(reduction.TopIndices)
	return p, nil
}
