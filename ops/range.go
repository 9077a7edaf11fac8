package ops

import (
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/place"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Range returns 0, 1, … count-1, as i32.
//
// Options: [Into], which must be i32.
func Range(s *engine.Stream, count int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: rangeName}
	if err := c.apply(options, optInto); err != nil {
		return nil, c.fail(err)
	}
	return c.count(count, nil)
}

const rangeName = "range"

// count queues a range, or if keys is not nil, the last place of each of its numbers in that sorted, dense
// vector. A number that is not there gets the vector's length.
func (c *call) count(count int, keys *engine.Tensor) (*engine.Tensor, error) {
	return c.run(countCache.get(countKey{count: count, keys: c.take(place.Keys, keys), out: c.output(tensor.I32)}))
}

type countKey struct {
	count int
	keys  described
	out   output
}

var countCache = newCache[countKey]()

func (k countKey) prepare() (*prepared, error) {
	if k.count > math.MaxInt32 {
		return nil, fault.New(engine.ErrLimit, "%d numbers go beyond i32", k.count)
	}
	out, err := k.out.shaped(tensor.Shape{k.count})
	if err != nil {
		return nil, err
	}
	if out.dtype != tensor.I32 {
		return nil, fault.New(tensor.ErrType, "a range is i32, but the output is %v", out.dtype)
	}
	s := space.Over(k.count)
	out.broadcast(&s, space.Out)
	k.keys.place(&s, place.Keys)
	keys := space.Axis{Size: k.keys.layout.Size(0), Inner: true}
	keys.Strides[place.Keys] = 1
	s.Axes = append(s.Axes, keys)
	return newPrepared(rangeName, place.Count{}, s, out), nil
}

// Full returns a tensor that holds one value throughout, which an integer type must hold exactly.
func Full(s *engine.Stream, dtype tensor.DType, value float64, shape ...int) (*engine.Tensor, error) {
	c := call{stream: s, name: "full"}
	out, err := engine.Zeros(s, dtype, shape...)
	if err != nil {
		return nil, c.fail(err)
	}
	fill, err := c.filling(dtype, value)
	if err != nil {
		out.Release()
		return nil, c.fail(err)
	}
	c.into = out
	if _, err := c.run(elementwiseCache.get(elementwiseKey{name: c.name, formula: fill, out: c.output(dtype)})); err != nil {
		out.Release()
		return nil, err
	}
	return out, nil
}
