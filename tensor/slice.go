package tensor

import (
	"strconv"
	"strings"
)

// Range selects positions along one axis, as one entry of a NumPy slice does:
// negative positions count from the end, and bounds beyond the axis are clipped.
// The zero Range selects the whole axis.
type Range struct {
	start, stop, step                   int
	hasStart, hasStop, hasStep, isIndex bool
}

// All is NumPy's ":".
func All() Range { return Range{} }

// Between is NumPy's "start:stop".
func Between(start, stop int) Range {
	return Range{start: start, stop: stop, hasStart: true, hasStop: true}
}

// From is NumPy's "start:".
func From(start int) Range { return Range{start: start, hasStart: true} }

// To is NumPy's ":stop".
func To(stop int) Range { return Range{stop: stop, hasStop: true} }

// Index selects one position and drops the axis. The position must exist.
func Index(i int) Range { return Range{start: i, isIndex: true} }

// Step returns r with a step, which may be negative but not 0.
func (r Range) Step(step int) Range {
	r.step, r.hasStep = step, true
	return r
}

// ParseSlice reads NumPy's slice notation, such as "3:24, 1::2, -1".
func ParseSlice(text string) ([]Range, error) {
	var ranges []Range
	for entry := range strings.SplitSeq(text, ",") {
		parts := strings.Split(entry, ":")
		if len(parts) > 3 {
			return nil, shapeErrorf("slice %q: %q has more than two colons", text, entry)
		}
		var values [3]int
		var given [3]bool
		for i, part := range parts {
			if part = strings.TrimSpace(part); part == "" && len(parts) > 1 {
				continue
			}
			value, err := strconv.Atoi(part)
			if err != nil {
				return nil, shapeErrorf("slice %q: %q is not a whole number", text, part)
			}
			values[i], given[i] = value, true
		}
		ranges = append(ranges, Range{values[0], values[1], values[2], given[0], given[1], given[2], len(parts) == 1})
	}
	return ranges, nil
}

// Slice returns the view that ranges select along the leading axes.
func (l Layout) Slice(ranges ...Range) (Layout, error) {
	if len(ranges) > l.rank {
		return Layout{}, shapeErrorf("slice has %d axes, but shape %v has %d", len(ranges), l.Shape(), l.rank)
	}
	out := Layout{offset: l.offset}
	for axis, size := range l.sizes[:l.rank] {
		var r Range
		if axis < len(ranges) {
			r = ranges[axis]
		}
		switch stride := l.strides[axis]; {
		case r.isIndex && (r.start < -size || r.start >= size):
			return Layout{}, shapeErrorf("slice index %d is out of range on axis %d of %v", r.start, axis, l.Shape())
		case r.isIndex:
			out.offset += (r.start + size) % size * stride
		case r.hasStep && r.step == 0:
			return Layout{}, shapeErrorf("slice step is 0 on axis %d of %v", axis, l.Shape())
		default:
			start, count, step := r.resolve(size)
			out.offset += start * stride
			out.push(count, step*stride)
		}
	}
	return out, nil
}

func (r Range) resolve(size int) (start, count, step int) {
	step, low, high := 1, 0, size
	if r.hasStep {
		step = min(max(r.step, -size-1), size+1) // larger steps select the same, but could overflow
	}
	start, stop := low, high
	if step < 0 {
		low, high = -1, size-1
		start, stop = high, low
	}
	clip := func(i int) int {
		if i < 0 {
			i += size
		}
		return min(max(i, low), high)
	}
	if r.hasStart {
		start = clip(r.start)
	}
	if r.hasStop {
		stop = clip(r.stop)
	}
	if count = (stop - start + step - min(max(step, -1), 1)) / step; count <= 0 {
		return 0, 0, 1
	}
	return start, count, step
}
