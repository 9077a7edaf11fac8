package space

import (
	"cmp"
	"slices"
)

// Simplify returns the same walk in the fewest axes. It drops unit axes, reverses
// those that the output runs backward along, orders them by the output's strides,
// and merges neighbours that every operand allows. Inner axes come last, ordered
// by their other operands' strides.
func (s Space) Simplify() Space {
	s = s.Keep(func(a Axis) bool { return a.Size != 1 })
	for axis := range s.Axes {
		if a := &s.Axes[axis]; a.Strides[Out] < 0 && !a.Inner {
			for i := range s.Operands {
				s.Operands[i].Offset += (a.Size - 1) * a.Strides[i]
				a.Strides[i] = -a.Strides[i]
			}
		}
	}
	slices.SortStableFunc(s.Axes, func(a, b Axis) int {
		order := a.depth() - b.depth()
		for i := range a.Strides {
			order = cmp.Or(order, Abs(b.Strides[i])-Abs(a.Strides[i]))
		}
		return order
	})
	return s.Merge()
}

// depth sorts inner axes last.
func (a Axis) depth() int {
	if a.Inner {
		return 1
	}
	return 0
}

// WithInner simplifies s, and makes sure that its last axis is an inner one.
func (s Space) WithInner() Space {
	s = s.Simplify()
	if len(s.Axes) == 0 || !s.Last().Inner {
		s.Axes = append(s.Axes, Axis{Size: 1, Inner: true})
	}
	return s
}

// Merge joins the neighbouring axes that every operand allows.
func (s Space) Merge() Space {
	merged := make([]Axis, 0, len(s.Axes)+1)
	for _, a := range s.Axes {
		if last := len(merged) - 1; last >= 0 && continues(merged[last], a) {
			a.Size *= merged[last].Size
			merged = merged[:last]
		}
		merged = append(merged, a)
	}
	s.Axes = merged
	return s
}

// continues reports whether a step along outer is a whole pass along inner, for every operand.
func continues(outer, inner Axis) bool {
	for i, stride := range inner.Strides {
		if outer.Strides[i] != stride*inner.Size {
			return false
		}
	}
	return outer.Inner == inner.Inner
}
