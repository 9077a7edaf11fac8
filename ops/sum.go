package ops

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

// Sum adds up x along the given axes, or along all of them if axes is nil.
//
// Floats accumulate in f32 and keep their type. Integers are summed exactly and give i32,
// modulo 2³²; into a float, or with an Alpha that is not whole, they never wrap.
// The sum of no elements is 0. For a mean, give [Alpha] 1/n.
//
// Options: [Into], [OutType], [KeepAxes], [Alpha].
func Sum(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	c := call{key: key{name: "sum"}}
	if err := c.begin(x, options, outputOptions|optKeepAxes|optAlpha); err != nil {
		return nil, c.fail(err)
	}
	if axes == nil {
		c.number = 1<<x.Layout().Rank() - 1
	}
	for _, given := range axes {
		axis, err := x.Layout().Axis(given)
		if err == nil && c.number>>axis&1 != 0 {
			err = fault.New(tensor.ErrShape, "axis %d of shape %v is given twice", axis, x.Shape())
		}
		if err != nil {
			return nil, c.fail(err)
		}
		c.number |= 1 << axis
	}
	return c.run(s, nil, prepareSum)
}

// begin starts a call whose first operand is the tensor x.
func (c *call) begin(x *engine.Tensor, options []Option, allowed optionSet) error {
	if err := c.apply(options, allowed); err != nil {
		return err
	}
	return c.require(plan.A, "x", x)
}

func prepareSum(k key) (*prepared, error) {
	full := k.tensors[plan.A].layout.Shape()
	shape, place := tensor.Shape{}, make([]int, len(full))
	for axis, size := range full {
		if place[axis] = len(shape); k.number>>axis&1 == 0 {
			shape = append(shape, size)
		} else if k.has(optKeepAxes) {
			shape = append(shape, 1)
		}
	}
	if err := k.output(shape, k.sumType()); err != nil {
		return nil, err
	}
	k.saturating()
	s := k.over(full, plan.A)
	s.Operands[plan.Out].DType = k.tensors[plan.Out].dtype
	for axis := range s.Axes {
		if s.Axes[axis].Inner = k.number>>axis&1 != 0; !s.Axes[axis].Inner {
			s.Axes[axis].Strides[plan.Out] = k.tensors[plan.Out].layout.Stride(place[axis])
		}
	}
	return k.finished(plan.Product{Space: s, Alpha: k.multiplier, Finish: k.finish}, s, 1), nil
}
