package engine

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
)

// spares is the memory of a program's temporaries that were released while it was recorded.
// Steps run in the order of their recording, so a later temporary can have it. It is guarded by mu.
type spares struct {
	owners []*storage // by size
	closed bool       // the recording is over
}

func (s *spares) search(size int) int {
	at, _ := slices.BinarySearchFunc(s.owners, size, func(st *storage, size int) int { return cmp.Compare(st.size, size) })
	return at
}

// offerIfSpare notes a temporary that nothing holds but its program.
func (st *storage) offerIfSpare() {
	if s := st.spares; s != nil && !s.closed && st.refs == 1 && st.size > 0 {
		owner := cmp.Or(st.lender, st)
		s.owners = slices.Insert(s.owners, s.search(owner.size), owner)
	}
}

// lend gives a new temporary the smallest spare that holds it, and reports whether one did. A far larger one is kept for a better use.
func (s *spares) lend(st *storage) bool {
	const mostWaste = 4
	size := (st.bytes + launch.BaseAlignment - 1) & -launch.BaseAlignment
	at := s.search(size)
	if size == 0 || at == len(s.owners) || s.owners[at].size/mostWaste > size {
		return false
	}
	st.lender = s.owners[at]
	st.lender.refs++
	st.region = st.lender.cut(0, size)
	s.owners = slices.Delete(s.owners, at, at+1)
	return true
}
