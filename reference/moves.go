package reference

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// Concat returns the parts end to end along an axis. It always saturates.
func Concat(parts []*tensor.Array, axis int, out Output) (*Result, error) {
	if len(parts) == 0 {
		return nil, errNil
	}
	first, axis, err := gridAndAxis(parts[0], axis)
	if err != nil {
		return nil, err
	}
	grids, shape := make([]grid, len(parts)), slices.Clone(first.shape)
	shape[axis] = 0
	for i, part := range parts {
		if grids[i], err = gridOf(Of(part)); err != nil {
			return nil, err
		}
		own := grids[i].shape
		if len(own) != len(shape) || !slices.Equal(own[:axis], shape[:axis]) || !slices.Equal(own[axis+1:], shape[axis+1:]) {
			return nil, fmt.Errorf("%w: cannot join %v to %v", tensor.ErrShape, own, first.shape)
		}
		shape[axis] += own[axis]
	}
	out.Saturate = true
	r, err := newResult(shape, out)
	if err != nil {
		return nil, err
	}
	start := 0
	for _, g := range grids {
		for i, at := range coordinates(g.shape) {
			to, bound := slices.Clone(at), 0.0
			if to[axis] += start; g.integer && out.DType.IsFloat() && !isF32(g.values[i]) {
				bound = ulp * max(g.values[i], -g.values[i])
			}
			r.setReal(grid{shape: shape}.index(to), g.values[i], bound)
		}
		start += g.shape[axis]
	}
	return r, nil
}

// Border is what [Pad] adds.
type Border uint8

// The borders, as numpy.pad has them.
const (
	Constant Border = iota
	Edge
	Reflect
)

// Pad returns x with so many elements before and after each axis. value is that of a Constant border.
func Pad(x *tensor.Array, widths [][2]int, border Border, value float64) (*Result, error) {
	g, err := gridOf(Of(x))
	if err != nil {
		return nil, err
	}
	bad := fmt.Errorf("%w: the widths %v do not suit shape %v", tensor.ErrShape, widths, g.shape)
	if len(widths) != len(g.shape) {
		return nil, bad
	}
	shape := slices.Clone(g.shape)
	for axis, w := range widths {
		if min(w[0], w[1]) < 0 || shape[axis] == 0 && w != [2]int{} && border != Constant {
			return nil, bad
		}
		shape[axis] += w[0] + w[1]
	}
	r, err := newResult(shape, Output{DType: x.DType()})
	if err != nil {
		return nil, err
	}
	if !g.integer {
		value = float64(float32(value))
	}
	from := make([]int, len(shape))
	for i, at := range coordinates(shape) {
		for axis, size := range g.shape {
			from[axis] = border.source(at[axis]-widths[axis][0], size)
		}
		if slices.Contains(from, -1) {
			r.setReal(i, value, 0)
		} else {
			r.setReal(i, g.at(from), 0)
		}
	}
	return r, nil
}

// source returns which of so many elements stands at a place, or -1 for the constant.
func (b Border) source(place, size int) int {
	for b == Reflect && size > 1 && (place < 0 || place >= size) {
		if place = max(place, -place); place >= size {
			place = 2*(size-1) - place
		}
	}
	if b == Constant && (place < 0 || place >= size) {
		return -1
	}
	return min(max(place, 0), size-1)
}

// Range returns 0, 1, … count-1, as i32.
func Range(count int) (*Result, error) {
	r, err := newResult(tensor.Shape{count}, Output{DType: tensor.I32})
	for i := 0; err == nil && i < count; i++ {
		r.setReal(i, float64(i), 0)
	}
	return r, err
}

// CumSum returns the running sums of x along an axis.
func CumSum(x *tensor.Array, axis int, out Output) (*Result, error) {
	g, axis, err := gridAndAxis(x, axis)
	if err != nil {
		return nil, err
	}
	return collect(g.shape, summingAlone(g), 1, out, func(totals []total) {
		for row := range rowsOf(g, axis) {
			var running total
			for _, i := range row {
				running.add(g.values[i], 1)
				totals[i] = running
			}
		}
	})
}
