package expr

import (
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// view lays the same elements out in another way. It takes any layout of its operand's shape.
type view func(tensor.Layout) (tensor.Layout, error)

func (view) isStep() {}

func (v Value) view(name string, change view) Value {
	return apply(name, nil, []Value{v}, func(n *node) (err error) {
		n.step, n.dtype = change, v.node.dtype
		n.layout, err = change(v.node.layout)
		return err
	})
}

// T returns the view with the last two axes exchanged. Below rank 2 it changes nothing.
func (v Value) T() Value {
	return v.view("T", func(l tensor.Layout) (tensor.Layout, error) { return l.Transpose(), nil })
}

// Permute returns the view whose axis i is v's axis axes[i].
func (v Value) Permute(axes ...int) Value {
	axes = slices.Clone(axes)
	return v.view("Permute", func(l tensor.Layout) (tensor.Layout, error) { return l.Permute(axes...) })
}

// Reorder takes v's axes to be in the order from, and returns the view with its axes in the order to.
func (v Value) Reorder(from, to tensor.Order) Value {
	return v.view("Reorder", func(l tensor.Layout) (tensor.Layout, error) { return l.Reorder(from, to) })
}

// Slice returns the view that ranges select along the leading axes.
func (v Value) Slice(ranges ...tensor.Range) Value {
	ranges = slices.Clone(ranges)
	return v.view("Slice", func(l tensor.Layout) (tensor.Layout, error) { return l.Slice(ranges...) })
}

// Broadcast returns the view that repeats v to fill a shape.
func (v Value) Broadcast(shape ...int) Value {
	shape = slices.Clone(shape)
	return v.view("Broadcast", func(l tensor.Layout) (tensor.Layout, error) { return l.Broadcast(shape...) })
}

// Windows returns the view of the windows of a size that slide along an axis, one every step elements. That axis then counts
// the whole windows, and a new last axis runs along each. So pooling is a reduction, and a convolution is an [Einsum].
func (v Value) Windows(axis, size, step int) Value {
	return v.view("Windows", func(l tensor.Layout) (tensor.Layout, error) { return l.Windows(axis, size, step) })
}

// Reshape returns v's elements, in row-major order, with another shape; one size may be -1. It copies only if no strides can express that.
func (v Value) Reshape(shape ...int) Value {
	shape = slices.Clone(shape)
	return v.reshape("Reshape", func(tensor.Layout) (tensor.Shape, error) { return shape, nil })
}

// Squeeze returns v without the given axes, which must have size 1.
func (v Value) Squeeze(axes ...int) Value {
	return v.reshape("Squeeze", func(l tensor.Layout) (tensor.Shape, error) {
		const dropped = -1
		shape := l.Shape()
		for _, given := range axes {
			axis, err := l.Axis(given)
			if err != nil {
				return nil, err
			}
			if shape[axis] != 1 {
				return nil, fault.New(tensor.ErrShape, "axis %d is given twice, or does not have size 1", axis)
			}
			shape[axis] = dropped
		}
		return slices.DeleteFunc(shape, func(size int) bool { return size == dropped }), nil
	})
}

// Unsqueeze returns v with a new axis of size 1, at that place in the result: -1 puts it last.
func (v Value) Unsqueeze(axis int) Value {
	return v.reshape("Unsqueeze", func(l tensor.Layout) (tensor.Shape, error) {
		places := l.Rank() + 1
		if axis < -places || axis >= places {
			return nil, fault.New(tensor.ErrShape, "axis %d is out of range for a result of %d axes", axis, places)
		}
		return slices.Insert(l.Shape(), (axis+places)%places, 1), nil
	})
}

func (v Value) reshape(name string, shapeOf func(tensor.Layout) (tensor.Shape, error)) Value {
	return apply(name, nil, []Value{v}, func(n *node) error {
		shape, err := shapeOf(v.node.layout)
		if err != nil {
			return err
		}
		n.step, n.dtype = view(func(l tensor.Layout) (tensor.Layout, error) { return l.Reshape(shape...) }), v.node.dtype
		if n.layout, err = v.node.layout.Reshape(shape...); err == nil {
			return nil
		}
		copied := v.node.copied(name)
		n.operands[0] = copied
		n.layout, err = copied.layout.Reshape(shape...)
		return err
	})
}

// copied returns the step that stores n densely.
func (n *node) copied(name string) *node {
	layout, _ := tensor.Dense(n.layout.Shape()...) // it is a layout's shape
	return &node{graph: n.graph, name: name, step: identity, operands: []*node{n}, dtype: n.dtype, layout: layout}
}

// base returns the nearest step that is no view.
func (n *node) base() *node {
	for {
		if _, isView := n.step.(view); !isView {
			return n
		}
		n = n.operands[0]
	}
}
