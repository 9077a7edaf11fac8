// Package pairing finds the order in which to multiply the operands of an einsum equation.
package pairing

import (
	"math"
	"math/bits"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// MaxOperands keeps the search, which takes 3ⁿ steps, to milliseconds.
const MaxOperands = 12

// Tree is an operand, or the product of two trees.
type Tree struct {
	Axes    []int // the numbers of its axes, in order
	Operand int
	Sides   [2]*Tree
}

// IsOperand reports whether the tree has no sides.
func (t *Tree) IsOperand() bool { return t.Sides[0] == nil }

// Equation returns that of the product of the two sides.
func (t *Tree) Equation() string {
	all := slices.Concat(t.Sides[0].Axes, t.Sides[1].Axes)
	letters := func(axes []int) (text string) {
		for _, axis := range axes {
			text += string(rune('a' + slices.Index(all, axis)))
		}
		return text
	}
	return letters(t.Sides[0].Axes) + "," + letters(t.Sides[1].Axes) + "->" + letters(t.Axes)
}

// axisSet and operandSet have a bit for each. An equation has at most 58 axes.
type (
	axisSet    uint64
	operandSet uint
)

func (s axisSet) list() (axes []int) {
	for ; s != 0; s &= s - 1 {
		axes = append(axes, bits.TrailingZeros64(uint64(s)))
	}
	return axes
}

// search holds, for each set of operands, the best way to multiply them.
type search struct {
	terms [][]int
	sizes []int
	kept  []axisSet // by their product
	cost  []float64
	left  []operandSet // of its last step
}

// Cheapest returns the tree with the fewest multiply-adds in which no result has more than tensor.MaxRank axes, or nil.
// terms holds each operand's axes, as indices into sizes. The first so many of those are the output's.
func Cheapest(terms [][]int, sizes []int, outputs int) *Tree {
	all := operandSet(1)<<len(terms) - 1
	touched := make([]axisSet, all+1)
	for set := operandSet(1); set <= all; set++ {
		touched[set] = touched[set&(set-1)]
		for _, axis := range terms[bits.TrailingZeros(uint(set))] {
			touched[set] |= 1 << axis
		}
	}
	s := search{terms, sizes, slices.Clone(touched), make([]float64, all+1), make([]operandSet, all+1)}
	for set := operandSet(1); set <= all; set++ {
		if set&(set-1) != 0 {
			s.kept[set] &= touched[all&^set] | (1<<outputs - 1)
			s.solve(set)
		}
	}
	if math.IsInf(s.cost[all], 1) {
		return nil
	}
	return s.tree(all)
}

// solve tries every last step. The smaller sets are solved already.
func (s *search) solve(set operandSet) {
	s.cost[set] = math.Inf(1)
	if bits.OnesCount64(uint64(s.kept[set])) > tensor.MaxRank {
		return
	}
	for left := (set - 1) & set; left != 0; left = (left - 1) & set {
		right, step := set&^left, 1.0
		if left > right {
			continue
		}
		for axes := s.kept[left] | s.kept[right]; axes != 0; axes &= axes - 1 {
			step *= float64(s.sizes[bits.TrailingZeros64(uint64(axes))])
		}
		if cost := s.cost[left] + s.cost[right] + step; cost < s.cost[set] {
			s.cost[set], s.left[set] = cost, left
		}
	}
}

func (s *search) tree(set operandSet) *Tree {
	if set&(set-1) == 0 {
		operand := bits.TrailingZeros(uint(set))
		return &Tree{Axes: s.terms[operand], Operand: operand}
	}
	return &Tree{Axes: s.kept[set].list(), Sides: [2]*Tree{s.tree(s.left[set]), s.tree(set &^ s.left[set])}}
}
