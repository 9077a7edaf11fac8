package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/tensor"
)

// Einsum evaluates an equation as numpy.einsum does, by one loop over every letter. For one operand, b is nil.
func Einsum(equation string, a, b *tensor.Array, out Output) (*Result, error) {
	x, err := gridOf(Of(a))
	y := one
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	if b == nil {
		left += ","
	} else if err == nil {
		y, err = gridOf(Of(b))
	}
	if err != nil {
		return nil, err
	}
	bad := fmt.Errorf("%w: %q does not suit shapes %v and %v", tensor.ErrShape, equation, x.shape, y.shape)
	terms := strings.Split(left, ",")
	if len(terms) != 2 {
		return nil, bad
	}
	// The axes of the ellipsis are named by the last digits.
	const digits = "012345"
	grids, dots, sizes := []grid{x, y}, "", map[rune]int{}
	for i, g := range grids {
		if extra := len(g.shape) - len(terms[i]) + 3; strings.Contains(terms[i], "...") && extra >= 0 {
			terms[i] = strings.Replace(terms[i], "...", digits[6-extra:], 1)
			dots = digits[6-max(extra, len(dots)):]
		}
		if len(terms[i]) != len(g.shape) {
			return nil, bad
		}
		for axis, letter := range terms[i] {
			if known, ok := sizes[letter]; !ok || known == 1 {
				sizes[letter] = g.shape[axis]
			} else if g.shape[axis] != known && g.shape[axis] != 1 {
				return nil, bad
			}
		}
	}
	all := slices.Sorted(slices.Values([]rune(terms[0] + terms[1])))
	if !explicit {
		right = "..."
		for _, letter := range all {
			if letter >= 'A' && strings.Count(string(all), string(letter)) == 1 {
				right += string(letter)
			}
		}
	}
	right, all = strings.Replace(right, "...", dots, 1), slices.Compact(all)
	if strings.ContainsFunc(right, func(letter rune) bool { return !slices.Contains(all, letter) }) {
		return nil, bad
	}
	pick := func(term string, from []int) []int {
		picked := make([]int, 0, len(term))
		for _, letter := range term {
			picked = append(picked, from[slices.Index(all, letter)])
		}
		return picked
	}
	loops := make(tensor.Shape, len(all))
	for i, letter := range all {
		loops[i] = sizes[letter]
	}
	result := grid{shape: pick(right, loops)}
	return collect(result.shape, summingOf(x, y), 1, out, func(totals []total) {
		for _, at := range coordinates(loops) {
			totals[result.index(pick(right, at))].add(x.at(pick(terms[0], at)), y.at(pick(terms[1], at)))
		}
	})
}
