package elementwise

import (
	"slices"

	"github.com/vktensor/vktensor/internal/space"
)

// tour is a piece's axes in the order in which workgroups go through them, outermost first, and what that costs in memory traffic.
type tour struct {
	space.Space
}

// inside returns the part of the tour that one coordinate of an axis spans.
func (o tour) inside(axis int) tour {
	o.Axes = o.Axes[axis+1:]
	return o
}

// bytesOf returns how much of an operand the tour meets.
func (o tour) bytesOf(operand int) int {
	if !o.Operands[operand].Present() {
		return 0
	}
	return o.Keep(space.Moves(operand)).Count() * space.SizeOf(o.Operands[operand].DType)
}

// wear returns how far the tour pushes earlier reads out of the cache, in bytes of output.
func (o tour) wear() int {
	const perByteRead = 6 // an H100 keeps an input through 16 MiB of stores, but only through about 4 MiB of loads
	wear := o.bytesOf(Out)
	for input := A; input < len(o.Operands); input++ {
		wear += perByteRead * o.bytesOf(input)
	}
	return wear
}

// traffic returns the bytes that go to or from memory, where the cache keeps an input through so much wear.
func (o tour) traffic(reach int) (total float64) {
	for operand := range o.Operands {
		bytes := float64(o.bytesOf(operand))
		for axis, a := range o.Axes {
			if bytes > 0 && a.Strides[operand] == 0 && o.inside(axis).wear() > reach {
				bytes *= float64(a.Size)
			}
		}
		total += bytes
	}
	return total
}

// longestWithin returns the longest stretch of at most so much wear, as an axis and a length along it. The lengths cut that axis evenly.
func (o tour) longestWithin(wear int) (axis, length int) {
	for axis < len(o.Axes)-1 && o.inside(axis).wear() > wear {
		axis++
	}
	stretch := o
	stretch.Axes = slices.Clone(o.Axes[axis:])
	for pieces := 2; stretch.Axes[0].Size > 1 && stretch.wear() > wear; pieces += 1 + pieces/8 {
		stretch.Axes[0].Size = space.CeilDiv(o.Axes[axis].Size, pieces)
	}
	return axis, stretch.Axes[0].Size
}
