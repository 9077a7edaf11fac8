package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
)

// As on the card that the cost model was fitted to.
const (
	modelLanes     = 32
	sharedBanks    = 32
	cacheLineBytes = 128
	coreCacheBytes = 192 << 10 // beside a little shared memory
	burstBytes     = 64        // the least that its memory reads
	cachedBytes    = 16 << 20  // of a factor, which its shared cache keeps while others stream through
)

// laneOffsets are the elements that a subgroup's threads reach in one access.
type laneOffsets [modelLanes]int

// offsetsOf returns an operand's, for the first threads that some axes count. Those are outermost first.
func offsetsOf(threads []space.Axis, operand int) (at laneOffsets) {
	lanes := 1
	for axis := len(threads) - 1; axis >= 0 && lanes < len(at); axis-- {
		inside := lanes
		for lanes = inside; lanes < min(space.Times(inside, threads[axis].Size), len(at)); lanes++ {
			at[lanes] = at[lanes-inside] + threads[axis].Strides[operand]
		}
	}
	return at
}

// distinct returns how many blocks of so many elements they touch.
func (at laneOffsets) distinct(block int) int {
	for lane := range at {
		at[lane] = space.Abs(at[lane]) / block
	}
	slices.Sort(at[:])
	return len(slices.Compact(at[:]))
}

// bankConflicts returns the turns that shared memory takes for them, as words.
func (at laneOffsets) bankConflicts() (turns int) {
	var inBank [sharedBanks]int
	slices.Sort(at[:])
	for _, word := range slices.Compact(at[:]) {
		inBank[word%sharedBanks]++
		turns = max(turns, inBank[word%sharedBanks])
	}
	return turns
}

// firstOf returns the axes, outermost first, that span the first so many indices of the given ones.
func firstOf(axes []space.Axis, count int) []space.Axis {
	axes = slices.Clone(axes)
	for axis := range slices.Backward(axes) {
		axes[axis].Size = min(axes[axis].Size, count)
		count = space.CeilDiv(count, axes[axis].Size)
	}
	return axes
}

// footprint is the memory that an operand's elements along some axes take: so many pieces, with gaps between them.
type footprint struct {
	elements, pieces int
	pieceBytes       int
	elementBytes     int
}

// footprintOf takes gaps shorter than a sector as part of a piece.
func footprintOf(operand, elementBytes int, axes ...[]space.Axis) footprint {
	type step struct{ bytes, count int }
	var room [2 * space.MaxOperands]step
	steps := room[:0]
	for _, some := range axes {
		for i := range some {
			if a := &some[i]; a.Size > 1 && a.Strides[operand] != 0 {
				steps = append(steps, step{space.Abs(a.Strides[operand]) * elementBytes, a.Size})
			}
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return a.bytes - b.bytes })
	f := footprint{elements: 1, pieces: 1, pieceBytes: elementBytes, elementBytes: elementBytes}
	for _, s := range steps {
		f.elements = space.Times(f.elements, s.count)
		if f.pieces > 1 || s.bytes >= f.pieceBytes+kernel.SectorBytes {
			f.pieces = space.Times(f.pieces, s.count)
		} else {
			f.pieceBytes += (s.count - 1) * s.bytes
		}
	}
	return f
}

// blocks returns how many aligned blocks of so many bytes it meets, on average.
func (f footprint) blocks(bytes int) float64 {
	return float64(f.pieces) * float64(f.pieceBytes-f.elementBytes+bytes) / float64(bytes)
}

func (f footprint) sectors() float64 { return f.blocks(kernel.SectorBytes) }

// waste returns the bytes that come in such blocks and are not wanted, for each that is.
func (f footprint) waste(bytes int) float64 {
	return max(f.blocks(bytes)*float64(bytes)/float64(f.elements)/float64(f.elementBytes)-1, 0)
}

// overfetch returns the further bytes that memory reads for each of a factor's. Items of work each read some of its
// elements, and run in waves of so many, between which the cache keeps nothing of a large factor.
func overfetch(factor int, f *cost.Factor, items []space.Axis, inWave int, each []space.Axis) float64 {
	bytes := space.Times(f.Elements, f.Size)
	if bytes <= cachedBytes {
		return 0
	}
	wave := firstOf(items, inWave)
	waves := float64(space.Space{Axes: items}.Count()) / float64(space.Space{Axes: wave}.Count())
	return max(waves*footprintOf(factor, f.Size, wave, each).blocks(burstBytes)*burstBytes/float64(bytes)-1, 0)
}
