package tensor

import "slices"

// Permute returns the view whose axis i is l's axis axes[i].
func (l Layout) Permute(axes ...int) (Layout, error) {
	if len(axes) != l.rank {
		return Layout{}, shapeErrorf("permutation %v has %d axes, but shape %v has %d", axes, len(axes), l.Shape(), l.rank)
	}
	out := Layout{offset: l.offset}
	var seen [MaxRank]bool
	for _, given := range axes {
		axis, err := l.Axis(given)
		if err != nil {
			return Layout{}, shapeErrorf("permutation %v: %v", axes, err)
		}
		if seen[axis] {
			return Layout{}, shapeErrorf("permutation %v repeats axis %d", axes, axis)
		}
		seen[axis] = true
		out.push(l.sizes[axis], l.strides[axis])
	}
	return out, nil
}

// Transpose returns the view with the last two axes exchanged. Below rank 2 it returns l.
func (l Layout) Transpose() Layout {
	if l.rank >= 2 {
		slices.Reverse(l.sizes[l.rank-2 : l.rank])
		slices.Reverse(l.strides[l.rank-2 : l.rank])
	}
	return l
}

// Broadcast returns the view that repeats l to fill a shape.
func (l Layout) Broadcast(shape ...int) (Layout, error) {
	out, err := Dense(shape...)
	if err != nil {
		return Layout{}, err
	}
	if out.rank < l.rank {
		return Layout{}, shapeErrorf("shape %v does not broadcast to %v, which has fewer axes", l.Shape(), out.Shape())
	}
	for axis, size := range shape {
		back := axis - out.rank
		switch l.Size(back) {
		case size:
			out.strides[axis] = l.Stride(back)
		case 1:
			out.strides[axis] = 0
		default:
			return Layout{}, shapeErrorf("shape %v does not broadcast to %v on axis %d (%d != %d)",
				l.Shape(), out.Shape(), back, l.Size(back), size)
		}
	}
	return out.WithOffset(l.offset), nil
}

// Windows returns the view of the windows of a size that slide along an axis, one every step elements.
// That axis then counts the whole windows, and a new last axis runs along each.
func (l Layout) Windows(axis, size, step int) (Layout, error) {
	axis, err := l.Axis(axis)
	switch {
	case err != nil:
		return Layout{}, err
	case size < 1 || step < 1:
		return Layout{}, shapeErrorf("windows of size %d and step %d: both must be positive", size, step)
	case size > l.sizes[axis]:
		return Layout{}, shapeErrorf("a window of size %d does not fit axis %d of shape %v", size, axis, l.Shape())
	}
	shape := append(l.Shape(), size)
	shape[axis] = (l.sizes[axis]-size)/step + 1
	if _, err := shape.Count(); err != nil {
		return Layout{}, err
	}
	l.push(size, l.strides[axis])
	if l.sizes[axis] = shape[axis]; shape[axis] > 1 {
		l.strides[axis] *= step
	}
	return l, nil
}

// Reshape returns a view of the same elements, in row-major order, with another
// shape. One size may be -1, to be inferred. It fails, rather than copy, if no
// strides can express the result.
func (l Layout) Reshape(shape ...int) (Layout, error) {
	out, err := Dense(inferSize(shape, l.Count())...)
	if err != nil {
		return Layout{}, err
	}
	if out.Count() != l.Count() {
		return Layout{}, shapeErrorf("cannot reshape %v (%d elements) to %v", l.Shape(), l.Count(), shape)
	}
	out.offset = l.offset
	if l.IsDense() {
		return out, nil
	}
	// Carve each new axis, innermost first, out of a run of old axes that step evenly.
	next, left, stride := l.rank-1, 1, 1
	for axis := out.rank - 1; axis >= 0; axis-- {
		size := out.sizes[axis]
		for ; left%size != 0; next-- {
			if left == 1 {
				stride = l.strides[next]
			} else if l.sizes[next] != 1 && l.strides[next] != stride*left {
				return Layout{}, shapeErrorf("cannot reshape %v to %v as a view; copy it first", l, shape)
			}
			left *= l.sizes[next]
		}
		out.strides[axis] = stride
		left, stride = left/size, stride*size
	}
	return out, nil
}

func inferSize(shape Shape, count int) Shape {
	at := slices.Index(shape, -1)
	if at < 0 {
		return shape
	}
	inferred := shape.clone()
	inferred[at] = 1
	rest, err := inferred.Count()
	if err != nil || rest == 0 {
		return shape
	}
	inferred[at] = count / rest
	return inferred
}
