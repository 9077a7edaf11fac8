package ops

import (
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// axisSet says which axes are in it.
type axisSet [tensor.MaxRank]bool

// axisSetOf takes nil for all axes.
func axisSetOf(l tensor.Layout, axes []int) (set axisSet, err error) {
	if axes == nil {
		for axis := range l.Rank() {
			set[axis] = true
		}
	}
	for _, given := range axes {
		axis, err := l.Axis(given)
		if err != nil {
			return set, err
		}
		if set[axis] {
			return set, fault.New(tensor.ErrShape, "axis %d of shape %v is given twice", axis, l.Shape())
		}
		set[axis] = true
	}
	return set, nil
}

// count returns the product of their sizes.
func (set axisSet) count(l tensor.Layout) int {
	count := 1
	for axis := range l.Rank() {
		if set[axis] {
			count *= l.Size(axis)
		}
	}
	return count
}

// reduce makes them the inner axes of s, and gives s an output over the others, which it returns.
func (set axisSet) reduce(s *space.Space, o output, keepAxes bool) (described, error) {
	var shape tensor.Shape
	outAxes := make([]int, len(s.Axes))
	for axis, a := range s.Axes {
		outAxes[axis] = len(shape)
		if !set[axis] {
			shape = append(shape, a.Size)
		} else if keepAxes {
			shape = append(shape, 1)
		}
	}
	out, err := o.shaped(shape)
	if err != nil {
		return out, err
	}
	out.place(s, space.Out)
	for axis := range s.Axes {
		if set[axis] {
			s.Axes[axis].Inner = true
		} else {
			s.Axes[axis].Strides[space.Out] = out.layout.Stride(outAxes[axis])
		}
	}
	return out, nil
}
