package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// CumSum returns the running sums of x along an axis: each element is the sum of itself and those before it.
// Floats accumulate in f32, with an error that does not grow with the length, and keep their type.
// Integers are summed exactly and give i32. A sum that does not fit in it is [ErrOverflow]; ask for a float type.
//
// Options: [Into], [OutType]. Any input may go to a float type, and integers also to i32.
func CumSum(s *engine.Stream, x *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: cumSumName}
	if err := cmp.Or(c.apply(options, outputOptions), isOperand("x", x)); err != nil {
		return nil, c.fail(err)
	}
	return c.scan(x, nil, axis)
}

const cumSumName = "cumsum"

// scan queues running sums. keys, if not nil, is a sorted vector along the axis, at each new value of which a sum starts afresh.
func (c *call) scan(x, keys *engine.Tensor, axis int) (*engine.Tensor, error) {
	return c.run(scanCache.get(scanKey{
		x:    c.take(reduction.X, x),
		keys: c.take(reduction.Keys, keys),
		axis: axis,
		out:  c.output(sumType(x.DType())),
	}))
}

type scanKey struct {
	x, keys described
	axis    int
	out     output
}

var scanCache = newCache[scanKey]()

func (k scanKey) prepare() (*prepared, error) {
	axis, err := k.x.layout.Axis(k.axis)
	if err != nil {
		return nil, err
	}
	out, err := k.out.shaped(k.x.layout.Shape())
	if err != nil {
		return nil, err
	}
	if !out.dtype.IsFloat() && (k.x.dtype.IsFloat() || out.dtype != tensor.I32) {
		return nil, fault.New(tensor.ErrType, "the sums of %v cannot be stored as %v; cast x or the result", k.x.dtype, out.dtype)
	}
	return newPrepared(cumSumName, reduction.Scan{}, k.space(out, axis), out, reduction.X), nil
}

func (k scanKey) space(out described, axis int) space.Space {
	s := space.Over(k.x.layout.Shape()...)
	out.broadcast(&s, reduction.Out)
	k.x.broadcast(&s, reduction.X)
	k.keys.place(&s, reduction.Keys)
	s.Axes[axis].Inner, s.Axes[axis].Strides[reduction.Keys] = true, k.keys.layout.Stride(0)
	return s
}
