package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/tensor"
)

// Einsum evaluates an equation as numpy.einsum does, by one loop over every letter. For one operand, b is nil.
func Einsum(equation string, a, b *tensor.Array, out Output) (*Result, error) {
	if b == nil {
		return Contract(equation, []*tensor.Array{a}, out)
	}
	return Contract(equation, []*tensor.Array{a, b}, out)
}

// Contract is [Einsum] for any number of operands. Its bounds allow for the rounding of each partial result.
func Contract(equation string, operands []*tensor.Array, out Output) (*Result, error) {
	var grids []grid
	var shapes []tensor.Shape
	for _, a := range operands {
		g, err := gridOf(Of(a))
		if err != nil {
			return nil, err
		}
		grids, shapes = append(grids, g), append(shapes, g.shape)
	}
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	bad := fmt.Errorf("%w: %q does not suit the shapes %v", tensor.ErrShape, equation, shapes)
	terms := strings.Split(left, ",")
	if len(terms) != len(grids) {
		return nil, bad
	}
	// The axes of the ellipsis are named by the last digits.
	const digits = "012345"
	dots, sizes := "", map[rune]int{}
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
	all := slices.Sorted(slices.Values([]rune(strings.Join(terms, ""))))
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
	how := summing{integer: true, grain: 1, compensated: len(grids) == 1}
	for _, g := range grids {
		how.integer, how.grain = how.integer && g.integer, how.grain*g.grain()
	}
	partials := max(len(grids)-2, 0)
	if partials > 0 && (!how.integer || out.DType.IsFloat()) {
		how = summing{}
	}
	return collect(result.shape, how, 1, out, func(totals []total) {
		for _, at := range coordinates(loops) {
			others := 1.0
			for i, g := range grids[1:] {
				others *= g.at(pick(terms[i+1], at))
			}
			totals[result.index(pick(right, at))].add(grids[0].at(pick(terms[0], at)), others)
		}
		for i := 0; i < len(totals) && partials > 0 && !how.integer; i++ {
			totals[i].allowForPartials(partials, operands)
		}
	})
}

// allowForPartials widens the bound by that of so many further sums, each rounded to the narrowest of the operands' types.
func (t *total) allowForPartials(count int, operands []*tensor.Array) {
	const sumUnits = 8 // of a sum's bound, for each unit of size
	rounding, lost := ulp, 0.0
	for _, a := range operands {
		switch a.DType() {
		case tensor.F16:
			rounding, lost = max(rounding, 0x1p-11), 0x1p-25 // its least step
		case tensor.BF16:
			rounding = 0x1p-8
		}
	}
	each := t.size*(rounding+ulp*(sumUnits+float64(t.terms)/sumUnits)) + lost*float64(t.terms)
	t.size += float64(count) * each / (sumUnits * ulp)
}
