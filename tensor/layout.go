package tensor

import "fmt"

// Layout says where a tensor's elements lie in a buffer: the one at coordinate
// i is at Offset() + Σ i[axis]·Stride(axis), counted in elements. Layouts are
// immutable and comparable. The zero Layout is a scalar at offset 0.
type Layout struct {
	rank, offset   int
	sizes, strides [MaxRank]int
}

// Dense returns the row-major layout of a shape.
func Dense(shape ...int) (Layout, error) {
	if _, err := Shape(shape).Count(); err != nil {
		return Layout{}, err
	}
	l := Layout{rank: len(shape)}
	for axis, stride := l.rank-1, 1; axis >= 0; axis-- {
		l.sizes[axis], l.strides[axis] = shape[axis], stride
		stride *= max(shape[axis], 1)
	}
	return l, nil
}

// Rank returns the number of axes.
func (l Layout) Rank() int { return l.rank }

// Shape returns a copy of the sizes.
func (l Layout) Shape() Shape { return Shape(l.sizes[:l.rank]).clone() }

// Offset returns the position of the element whose coordinates are all 0.
func (l Layout) Offset() int { return l.offset }

// WithOffset returns l, moved to start at offset.
func (l Layout) WithOffset(offset int) Layout {
	l.offset = offset
	return l
}

// Axis turns an axis that may count from the end into one in [0, Rank()).
func (l Layout) Axis(axis int) (int, error) {
	if axis < -l.rank || axis >= l.rank {
		return 0, shapeErrorf("axis %d is out of range for shape %v", axis, l.Shape())
	}
	return (axis + l.rank) % l.rank, nil
}

// Size returns the size of an axis. As in broadcasting, an axis that l lacks has size 1.
func (l Layout) Size(axis int) int {
	if axis < 0 {
		axis += l.rank
	}
	if axis < 0 || axis >= l.rank {
		return 1
	}
	return l.sizes[axis]
}

// Stride returns the stride of an axis, in elements. An axis that l lacks has stride 0.
func (l Layout) Stride(axis int) int {
	if axis < 0 {
		axis += l.rank
	}
	if axis < 0 || axis >= l.rank {
		return 0
	}
	return l.strides[axis]
}

// Count returns the number of elements.
func (l Layout) Count() int {
	count := 1
	for _, size := range l.sizes[:l.rank] {
		count *= size
	}
	return count
}

// Span returns the smallest range [low, high) of positions that holds every element.
func (l Layout) Span() (low, high int) {
	low, high = l.offset, l.offset+1
	for axis, size := range l.sizes[:l.rank] {
		if size == 0 {
			return l.offset, l.offset
		}
		reach := (size - 1) * l.strides[axis]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	return low, high
}

// IsDense reports whether the elements follow one another in row-major order.
func (l Layout) IsDense() bool {
	for axis, stride := l.rank-1, 1; axis >= 0; axis-- {
		if l.sizes[axis] != 1 && l.strides[axis] != stride {
			return l.Count() == 0
		}
		stride *= l.sizes[axis]
	}
	return true
}

// IsBroadcast reports whether a zero stride makes elements share a position.
// Such a view cannot be written.
func (l Layout) IsBroadcast() bool {
	for axis, size := range l.sizes[:l.rank] {
		if size > 1 && l.strides[axis] == 0 {
			return l.Count() > 0
		}
	}
	return false
}

// Overlaps reports whether elements may share a position, as in a broadcast or in
// [Layout.Windows] that are closer than their size. Such a view cannot be written.
func (l Layout) Overlaps() bool {
	if l.IsDense() {
		return false
	}
	for axis, size := range l.sizes[:l.rank] {
		stride, reach := abs(l.strides[axis]), 0 // of the axes that step no further than this one
		for other, otherSize := range l.sizes[:l.rank] {
			if other != axis && abs(l.strides[other]) <= stride {
				reach += (otherSize - 1) * abs(l.strides[other])
			}
		}
		if size > 1 && stride <= reach {
			return true
		}
	}
	return false
}

func abs(x int) int { return max(x, -x) }

// String gives the shape, strides and offset.
func (l Layout) String() string {
	return fmt.Sprintf("%v strides %v offset %d", l.sizes[:l.rank], l.strides[:l.rank], l.offset)
}

func (l *Layout) push(size, stride int) {
	l.sizes[l.rank], l.strides[l.rank] = size, stride
	l.rank++
}
