package pairing_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/pairing"
)

func bracketed(t *pairing.Tree) string {
	if t.IsOperand() {
		return fmt.Sprint(t.Operand)
	}
	return "(" + bracketed(t.Sides[0]) + " " + bracketed(t.Sides[1]) + ")"
}

func TestChainOfMatrices(t *testing.T) {
	// 30×35, 35×15, 15×5, 5×10, 10×20 and 20×25: the best order takes 15,125 multiply-adds, and that from the left 40,500.
	tree := pairing.Cheapest([][]int{{0, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6}, {6, 1}}, []int{30, 25, 35, 15, 5, 10, 20}, 2)
	require.Equal(t, "((0 (1 2)) ((3 4) 5))", bracketed(tree))
	require.Equal(t, []int{0, 1}, tree.Axes)
	require.Equal(t, "ab,cb->ac", tree.Equation())
}

func TestNoOrderKeepsWithinTheRank(t *testing.T) {
	// Each operand shares one axis with each of the other five, so any pair keeps eight.
	terms, axis := make([][]int, 6), 0
	var sizes []int
	for i := range terms {
		for j := range i {
			terms[i], terms[j], sizes = append(terms[i], axis), append(terms[j], axis), append(sizes, 2)
			axis++
		}
	}
	require.Nil(t, pairing.Cheapest(terms, sizes, 0))
}
