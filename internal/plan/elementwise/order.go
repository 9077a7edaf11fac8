package elementwise

import (
	"cmp"
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/space"
)

// orderOf returns the axes from that along which an operand's elements lie closest. Those along which it is broadcast come last.
func (p piece) orderOf(operand int) []int {
	order := make([]int, len(p.Axes))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	distance := func(axis int) int { return cmp.Or(space.Abs(p.Axes[axis].Strides[operand]), math.MaxInt) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	return order
}

// turnedInput returns an input whose axes are in another order than the output's: the one that departs from it soonest.
func (p piece) turnedInput() (input int, found bool) {
	soonest := math.MaxInt
	for _, candidate := range p.inputs {
		order := slices.DeleteFunc(p.orderOf(candidate), func(axis int) bool { return p.Axes[axis].Strides[candidate] == 0 })
		for i, axis := range order {
			if axis != slices.Max(order[i:]) && i < soonest {
				input, found, soonest = candidate, true, i
			}
		}
	}
	return input, found
}
