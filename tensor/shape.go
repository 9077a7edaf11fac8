package tensor

import "math"

// MaxRank is the largest number of axes in a tensor.
const MaxRank = 6

// maxCount leaves room to count bytes, and to add offsets, without overflow.
const maxCount = math.MaxInt / 16

// Shape lists the sizes of a tensor's axes, outermost first.
type Shape []int

// Count returns the number of elements. It fails if the rank is above
// [MaxRank], a size is negative, or the product overflows.
func (s Shape) Count() (int, error) {
	if len(s) > MaxRank {
		return 0, shapeErrorf("shape %v has rank %d; the largest rank is %d", s.clone(), len(s), MaxRank)
	}
	count, empty := 1, false
	for axis, size := range s {
		switch {
		case size < 0:
			return 0, shapeErrorf("shape %v has a negative size on axis %d", s.clone(), axis)
		case size == 0:
			empty = true
		case count > maxCount/size:
			return 0, shapeErrorf("shape %v overflows the element count; no memory could hold it", s.clone())
		default:
			count *= size
		}
	}
	if empty {
		return 0, nil
	}
	return count, nil
}

// clone keeps the caller's shape from escaping to the heap through an error.
func (s Shape) clone() Shape { return append(Shape{}, s...) }

// Broadcast returns the shape that a and b broadcast to, by NumPy's rule:
// aligned at their last axes, sizes must be equal or 1.
func Broadcast(a, b Shape) (Shape, error) {
	out := make(Shape, max(len(a), len(b)))
	for back := 1; back <= len(out); back++ {
		x, y := 1, 1
		if back <= len(a) {
			x = a[len(a)-back]
		}
		if back <= len(b) {
			y = b[len(b)-back]
		}
		if x != y && x != 1 && y != 1 {
			return nil, shapeErrorf("shapes %v and %v do not broadcast on axis %d (%d != %d)", a, b, -back, x, y)
		}
		if x == 1 {
			x = y
		}
		out[len(out)-back] = x
	}
	if _, err := out.Count(); err != nil {
		return nil, err
	}
	return out, nil
}
