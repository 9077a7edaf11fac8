package engine

// accesses are the bytes of a block that commands have bound since the last
// barrier. They are tracked by bound range, as the validation layer tracks them.
type accesses struct {
	epoch         uint64 // they are stale unless this is the queue's
	read, written spans
}

// access is one range that a command binds.
type access struct {
	region
	written bool
}

// maxSpans bounds a block's lists, in which an insertion costs their length. A barrier empties them.
const maxSpans = 4096

// conflicts reports whether an access must wait for the earlier ones.
func (a *accesses) conflicts(x span, written bool) bool {
	return a.written.overlaps(x) || written && a.read.overlaps(x) || len(a.read)+len(a.written) >= maxSpans
}

// order places a barrier if a command with these accesses conflicts with one
// since the last barrier, and notes the accesses. The caller holds mu.
func (e *Engine) order(list ...access) {
	for _, a := range list {
		b, x := a.block, span{a.offset, a.offset + a.size}
		if b.epoch == e.epoch && b.conflicts(x, a.written) {
			e.barrier()
			break
		}
	}
	for _, a := range list {
		b, x := a.block, span{a.offset, a.offset + a.size}
		if b.epoch != e.epoch {
			b.accesses = accesses{e.epoch, b.read[:0], b.written[:0]}
		}
		if b.wrapped != nil {
			e.open.commands.Share()
		}
		if b.lastUse = e.open.serial; a.written {
			b.written.add(x)
		} else {
			b.read.add(x)
		}
	}
}

func (e *Engine) barrier() {
	if !e.settings.DropBarriers {
		e.open.commands.Barrier()
	}
	e.epoch++
	e.stats.Barriers++
}
