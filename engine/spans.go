package engine

import (
	"slices"
	"sort"
)

// span is the bytes from low up to, but not including, high.
type span struct{ low, high int }

// spans is a set of bytes: sorted spans that neither overlap nor touch.
type spans []span

// after returns the index of the first span that ends at or after position.
func (s spans) after(position int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].high >= position })
}

func (s spans) overlaps(x span) bool {
	i := s.after(x.low + 1)
	return i < len(s) && s[i].low < x.high
}

func (s *spans) add(x span) {
	from := s.after(x.low)
	to := from
	for ; to < len(*s) && (*s)[to].low <= x.high; to++ {
		x = span{min(x.low, (*s)[to].low), max(x.high, (*s)[to].high)}
	}
	*s = slices.Replace(*s, from, to, x)
}
