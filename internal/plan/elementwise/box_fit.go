package elementwise

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// fitting is the search for the best box.
type fitting struct {
	piece
	input            int // whose order the reading follows
	threads, steps   int
	writing, reading []int // axes, innermost first
}

// isTurned reports whether an input is read in that order.
func (f fitting) isTurned(input int) bool {
	first := f.Axes[f.reading[0]]
	return input == f.input || space.Abs(first.Strides[input]) == 1 && space.Abs(f.Last().Strides[input]) > 1
}

// best tries boxes that hold stretches of many lengths in each of the two orders.
func (f fitting) best() (best box, found bool) {
	least, room := math.Inf(1), f.threads*f.steps
	for written := 1; written <= room; written += space.CeilDiv(written, 5) {
		for read := 1; read <= room; read += space.CeilDiv(read, 5) {
			b, volume := f.boxOf(written, read)
			if volume > room {
				break
			}
			if cost := f.cost(&b, volume); cost < least {
				best, found, least = b, true, cost
			}
		}
	}
	return best, found
}

// boxOf returns the least box that holds about so many elements in each order, cutting axes evenly.
func (f fitting) boxOf(written, read int) (b box, volume int) {
	cover := func(order []int, elements int) {
		for _, axis := range order {
			size := f.Axes[axis].Size
			b.extents[axis] = max(b.extents[axis], space.EvenLength(size, elements))
			elements = max(elements/size, 1)
		}
	}
	cover(f.writing, written)
	cover(f.reading, read)
	b.x, b.y, volume = space.None, space.None, 1
	for axis, a := range slices.Backward(f.Axes) {
		volume *= b.extents[axis]
		switch isCut := b.extents[axis] > 1 && b.extents[axis] < a.Size; {
		case isCut && b.x == space.None:
			b.x = axis
		case isCut:
			b.y = axis
		}
	}
	return b, volume
}

// cost chooses a box's steps, and estimates its time for each element. It is infinite if the kernel cannot take the box.
func (f fitting) cost(b *box, volume int) float64 {
	rank, boxes := 0, 1
	for axis, a := range f.Axes {
		boxes *= space.CeilDiv(a.Size, b.extents[axis])
		if b.extents[axis] > 1 {
			rank++
		}
	}
	if rank > boxRank || max(b.extentOf(b.x), b.extentOf(b.y)) > longestCut {
		return math.Inf(1)
	}
	var writing, reading float64
	b.write, writing = f.bestStepper(b, volume, f.writing, Out)
	b.read, reading = f.bestStepper(b, volume, f.reading, f.input)
	// A part of a sector costs more to write than to read, and the other input is usually read as the output is written.
	const writeWeight = 3
	// Narrow elements are bound by instructions, of which an empty slot takes as many as a full one.
	slots, slotWeight := float64(boxes)*float64(f.threads*f.steps)/float64(f.Count()), 2.5
	if f.Operands[Out].DType.Size() == kernel.WordBytes {
		slotWeight = 0.4
	}
	return writeWeight*writing + reading + slotWeight*slots
}

// bestStepper returns the axis for a walk's steps, and the sectors that it then touches in vain for each one that it needs.
func (f fitting) bestStepper(b *box, volume int, order []int, operand int) (best stepper, waste float64) {
	const subgroup = 32
	sector := float64(kernel.SectorBytes) / float64(f.Operands[operand].DType.Size())
	waste = math.Inf(1)
	for axis := range f.Axes {
		extent := b.extents[axis]
		s := stepper{axis, space.CeilDiv(extent, f.steps)}
		if extent > longestStepped || volume/extent*s.threads > f.threads {
			continue
		}
		inBox, inThreads := f.stretch(b.extents, order), b.extents
		inThreads[axis] = s.threads
		atOnce := min(f.stretch(inThreads, order), subgroup)
		if w := sector/float64(inBox) + sector/float64(atOnce)/2; w < waste {
			best, waste = s, w
		}
	}
	return best, waste
}

// stretch returns how many elements follow one another in a box, for an operand of that order.
func (f fitting) stretch(extents [tensor.MaxRank]int, order []int) int {
	elements := 1
	for _, axis := range order {
		elements *= extents[axis]
		if extents[axis] < f.Axes[axis].Size {
			break
		}
	}
	return elements
}

// cells lays a box out in the output's order. An odd stride along the reading's first axis spreads that over the banks, if there is room.
func (f fitting) cells(b box, room int) (strides [tensor.MaxRank]int) {
	for _, pad := range []int{1, 0} {
		cells := 1
		for _, axis := range f.writing {
			if axis == f.reading[0] {
				cells |= pad
			}
			strides[axis] = cells
			cells *= b.extents[axis]
		}
		if cells <= room {
			break
		}
	}
	return strides
}
