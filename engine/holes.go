package engine

import "github.com/tidwall/btree"

// holes is the free regions of a pool's partly used blocks. No two touch.
// Taking and adding cost the logarithm of their number.
type holes struct {
	// recent is the hole made last. It usually changes next, so it stays out of the indexes.
	recent region
	bySize *btree.BTreeG[region]
	// These give a hole's size, by its first byte and by the byte after its last.
	starting, ending map[position]int
}

// position is a byte of a block.
type position struct {
	block  *block
	offset int
}

func (r region) start() position { return position{r.block, r.offset} }
func (r region) end() position   { return position{r.block, r.offset + r.size} }

func newHoles() holes {
	smaller := func(a, b region) bool {
		switch {
		case a.size != b.size:
			return a.size < b.size
		case a.block != b.block:
			return a.block.serial < b.block.serial
		}
		return a.offset < b.offset
	}
	return holes{bySize: btree.NewBTreeGOptions(smaller, btree.Options{NoLocks: true}), starting: map[position]int{}, ending: map[position]int{}}
}

// beforeAllBlocks starts a search at the first hole of a size.
var beforeAllBlocks = &block{serial: -1}

// take returns the start of the smallest hole that has size bytes.
func (h *holes) take(size int) (region, bool) {
	best := h.recent
	h.bySize.Ascend(region{beforeAllBlocks, 0, size}, func(hole region) bool {
		if best.size < size || hole.size < best.size {
			best = hole
		}
		return false
	})
	if best.size < size {
		return region{}, false
	}
	h.remove(best)
	h.insert(best.cut(size, best.size-size))
	return best.cut(0, size), true
}

// absorb removes the holes on either side of r, and returns r joined with them.
func (h *holes) absorb(r region) region {
	before, after := h.ending[r.start()], h.starting[r.end()]
	if h.recent.end() == r.start() {
		before = h.recent.size
	}
	if h.recent.start() == r.end() {
		after = h.recent.size
	}
	h.remove(r.cut(-before, before))
	h.remove(r.cut(r.size, after))
	return r.cut(-before, before+r.size+after)
}

// insert adds a region that touches no hole.
func (h *holes) insert(r region) {
	if r.size == 0 {
		return
	}
	if old := h.recent; old.size > 0 {
		h.bySize.Set(old)
		h.starting[old.start()], h.ending[old.end()] = old.size, old.size
	}
	h.recent = r
}

func (h *holes) remove(r region) {
	if r == h.recent {
		h.recent = region{}
	} else if r.size > 0 {
		h.bySize.Delete(r)
		delete(h.starting, r.start())
		delete(h.ending, r.end())
	}
}
