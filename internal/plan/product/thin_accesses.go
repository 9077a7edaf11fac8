package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
)

// offsets returns where the first subgroup's threads find their first elements of an operand, at a rotation.
func (b *thinBox) offsets(operand, rotationShift int) (at laneOffsets) {
	for lane := range at {
		index := min(lane, b.threads()-1)
		for axis := b.free - 1; axis >= b.cut; axis-- {
			along := b.threadsAlong(axis)
			coordinate := index % along
			index /= along
			if axis == b.n {
				rotation := (lane >> rotationShift) % b.columns
				coordinate = min(coordinate+rotation*along, b.extent(axis)-1)
			}
			at[lane] += coordinate * b.Axes[axis].Strides[operand]
		}
	}
	return at
}

// noRotation shifts every thread's index to 0.
const noRotation = 31

// thinAccesses say how well a box's loads coalesce, and its results spread over the banks.
type thinAccesses struct {
	conflicts  int        // turns of shared memory for each result
	lines      [2]int     // of the cache, in each load of a factor
	sectors    [2]float64 // of each factor, in the box
	prefetched [2]int     // its elements there, if they are prefetched
}

// idealAccesses are better than any box's.
var idealAccesses = thinAccesses{conflicts: 1, lines: [2]int{1, 1}}

// findAccesses chooses the rotation with the fewest bank conflicts, and works the accesses out.
func (b *thinBox) findAccesses() {
	const mostPrefetches = 16 // for a thread
	b.accesses.conflicts = b.offsets(Out, noRotation).bankConflicts()
	for shift := bitsOf(modelLanes) - 1; shift >= 0 && b.accesses.conflicts > 1 && b.columns > 1; shift-- {
		if conflicts := b.offsets(Out, shift).bankConflicts(); conflicts < b.accesses.conflicts {
			b.rotationShift, b.accesses.conflicts = shift, conflicts
		}
	}
	box := b.extents(b.extent)
	for i, factor := range factors {
		size := b.common.Factors[i].Size
		b.accesses.lines[i] = b.offsets(factor, b.rotationShift).distinct(cacheLineBytes / size)
		inBox := footprintOf(factor, size, box)
		b.accesses.sectors[i], b.accesses.prefetched[i] = inBox.sectors(), 0
		if b.isStreamed(factor) && inBox.pieces == 1 && inBox.pieceBytes <= mostPrefetches*kernel.ChunkBytes*b.workgroup() {
			b.accesses.prefetched[i] = inBox.pieceBytes / size
		}
	}
	if b.accesses.prefetched[0] == 0 {
		b.accesses.sectors[0] = max(b.accesses.sectors[0], b.sectorsIfEvicted())
	}
}

// sectorsIfEvicted returns the sectors of A that a box's steps fetch, if each step evicts
// what the one before left in the core's cache. It returns 0 if they all fit there.
func (b *thinBox) sectorsIfEvicted() float64 {
	stepRows := b.rowsInFlight * b.rowThreads
	inStep := footprintOf(A, b.common.Factors[0].Size, b.extents(func(axis int) int {
		if axis == b.m {
			return stepRows
		}
		return b.extent(axis)
	}))
	if inStep.blocks(cacheLineBytes)*cacheLineBytes*float64(b.resident()) <= coreCacheBytes {
		return 0
	}
	return inStep.sectors() * float64(space.CeilDiv(b.boxRows(), stepRows))
}

// isStreamed reports whether a factor is a fair share of the traffic, and lies forward from each box's first element.
func (b *thinBox) isStreamed(factor int) bool {
	const fairShare = 4
	f, out := &b.common.Factors[factor-A], &b.common.Out
	return space.Times(f.Elements, fairShare*f.Size) >= space.Times(out.Elements, out.Size) &&
		!slices.ContainsFunc(b.Axes, func(a space.Axis) bool { return a.Strides[factor] < 0 })
}

// prefetchesOf returns the chunks of a factor that each thread prefetches.
func (b *thinBox) prefetchesOf(factor int) int {
	return space.CeilDiv(b.accesses.prefetched[factor-A]*b.common.Factors[factor-A].Size, kernel.ChunkBytes*b.workgroup())
}

// shareUnaligned returns the share of stretches that start within a sector.
func (b *thinBox) shareUnaligned() float64 {
	size := b.Operands[Out].DType.Size()
	bits := kernel.SectorBytes | b.Operands[Out].Offset*size | b.stretch()*size
	for axis := range b.cut {
		bits |= b.Axes[axis].Strides[Out] * size
	}
	return 1 - float64(bits&-bits)/kernel.SectorBytes
}
