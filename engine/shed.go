package engine

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
)

// A stream that is closed after its context has ended sheds the work that no driver has yet, and that nobody could
// miss. That is dead-code elimination: a command stays if it writes a tensor that can still be seen, or that a later
// command which stays will read.

// sheddable is a command of a stream whose context can end.
type sheddable struct {
	stream   *Stream
	position int // in its batch
	storages [launch.MaxTensors]*storage
	written  uint16 // a bit for each of those
}

// queued notes the stream's latest command, which uses those storages that are not nil. The caller holds mu.
func (s *Stream) queued(written uint16, storages ...*storage) {
	b, user := s.engine.open, s.principal()
	s.last = b.serial
	for _, st := range storages {
		if st != nil && st.maker != user {
			st.maker = nil
		}
	}
	if user.ctx.Done() != nil {
		c := sheddable{stream: user, position: b.commands.Latest(), written: written}
		copy(c.storages[:], storages)
		b.sheddable = append(b.sheddable, c)
	}
}

// principal returns the stream for which s works.
func (s *Stream) principal() *Stream {
	if s.parent != nil {
		return s.parent
	}
	return s
}

// isHidden reports whether nothing but a closed stream's own commands could see what they write to st.
func (st *storage) isHidden(s *Stream) bool {
	if isTemporary := st.spares != nil; isTemporary { // each run of its program starts it afresh
		return !st.shared
	}
	return st.refs == 0 && st.maker == s
}

// shed drops what it can of the work of a stream whose tensors are released. The caller holds mu.
func (s *Stream) shed() {
	e, needed := s.engine, map[*storage]bool{}
	isNeeded := func(c *sheddable) bool {
		for i, st := range c.storages {
			if st != nil && c.written>>i&1 != 0 && (needed[st] || !st.isHidden(s)) {
				return true
			}
		}
		return false
	}
	for _, b := range slices.Backward(slices.Concat(e.pending[e.running:], []*batch{e.open})) {
		if b.state.Load() != unrecorded { // it may read whatever comes before it
			return
		}
		for i := len(b.sheddable) - 1; i >= 0; i-- {
			switch c := &b.sheddable[i]; {
			case c.stream != s:
			case isNeeded(c):
				for _, st := range c.storages {
					needed[st] = true
				}
			default:
				b.commands.Drop(c.position)
				e.stats.Dropped++
			}
		}
	}
}
