package ops

import (
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// label names an axis in an equation: a letter, or -1, -2 and so on for the axes of the ellipsis, from its end.
type label int

// ellipsis holds the place of "..." until ranks are known.
const ellipsis label = 0

func (l label) String() string {
	if l < 0 {
		return "the ellipsis"
	}
	return "'" + string(rune(l)) + "'"
}

// parseTerm reads the labels of equation[from:to].
func parseTerm(equation string, from, to int) ([]label, error) {
	var labels []label
	for at := from; at < to; at++ {
		switch c := equation[at]; {
		case c == ' ':
		case c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
			labels = append(labels, label(c))
		case strings.HasPrefix(equation[at:to], "...") && !slices.Contains(labels, ellipsis):
			labels, at = append(labels, ellipsis), at+2
		default:
			return nil, fault.New(ErrEquation, "%q has %q at position %d, where a letter or one \"...\" should be", equation, []rune(equation[at:])[0], at+1)
		}
	}
	return labels, nil
}

// expand replaces the ellipsis, if there is one, by so many axes.
func expand(labels []label, axes int) []label {
	at := slices.Index(labels, ellipsis)
	if at < 0 {
		return labels
	}
	covered := make([]label, axes)
	for i := range covered {
		covered[i] = label(i - axes)
	}
	return slices.Replace(labels, at, at+1, covered...)
}

// parseEquation returns a label for each axis of each operand, and of the result.
func parseEquation(equation string, shapes []tensor.Shape) (inputs [][]label, output []label, err error) {
	left, _, explicit := strings.Cut(equation, "->")
	terms := strings.Split(left, ",")
	from, widest := 0, 0
	for _, term := range terms {
		labels, err := parseTerm(equation, from, from+len(term))
		if err != nil {
			return nil, nil, err
		}
		inputs, from = append(inputs, labels), from+len(term)+1
	}
	if len(terms) != len(shapes) {
		return nil, nil, fault.New(ErrEquation, "%q has %d operands, but %d were given", equation, len(terms), len(shapes))
	}
	for i, labels := range inputs {
		covered := max(len(shapes[i])-len(labels)+1, 0)
		if slices.Contains(labels, ellipsis) {
			widest = max(widest, covered)
		}
		if inputs[i] = expand(labels, covered); len(inputs[i]) != len(shapes[i]) {
			return nil, nil, fault.New(tensor.ErrShape, "%q names %d axes, but operand %d has shape %v", strings.TrimSpace(terms[i]), len(inputs[i]), i+1, shapes[i])
		}
	}
	all := slices.Sorted(slices.Values(slices.Concat(inputs...)))
	if !explicit { // the ellipsis, then the letters that stand once, in order
		output = []label{ellipsis}
		for i, l := range all {
			if l > 0 && slices.Index(all, l) == i && !slices.Contains(all[i+1:], l) {
				output = append(output, l)
			}
		}
	} else if output, err = parseTerm(equation, len(left)+2, len(equation)); err != nil {
		return nil, nil, err
	}
	if widest > 0 && !slices.Contains(output, ellipsis) {
		return nil, nil, fault.New(ErrEquation, "%q has no \"...\" in its output, but the inputs' covers %d axes", equation, widest)
	}
	output = expand(output, widest)
	for i, l := range output {
		if !slices.Contains(all, l) {
			return nil, nil, fault.New(ErrEquation, "%q has %v in its output, but in no input", equation, l)
		}
		if slices.Index(output, l) != i {
			return nil, nil, fault.New(ErrEquation, "%q repeats %v in its output", equation, l)
		}
	}
	return inputs, output, nil
}

// measuredEquation has a number for each label, those of the output first.
type measuredEquation struct {
	terms   [][]int // the numbers of each operand's axes
	sizes   tensor.Shape
	outputs int
}

func measureEquation(equation string, shapes []tensor.Shape) (measuredEquation, error) {
	terms, labels, err := parseEquation(equation, shapes)
	if err != nil {
		return measuredEquation{}, err
	}
	e := measuredEquation{terms: make([][]int, len(terms)), sizes: slices.Repeat([]int{1}, len(labels)), outputs: len(labels)}
	for i, term := range terms {
		for axis, name := range term {
			if !slices.Contains(labels, name) {
				labels, e.sizes = append(labels, name), append(e.sizes, 1)
			}
			number, size := slices.Index(labels, name), shapes[i][axis]
			// Size 1 broadcasts between operands, but not along a diagonal.
			earlier := shapes[i][slices.Index(term, name)]
			if earlier == size && e.sizes[number] != 1 && size != 1 {
				earlier = e.sizes[number]
			}
			if earlier != size {
				return e, fault.New(tensor.ErrShape, "sizes differ for %v in %q (%d != %d), at axis %d of operand %d, %v",
					name, equation, earlier, size, axis, i+1, shapes[i])
			}
			if e.terms[i] = append(e.terms[i], number); size != 1 {
				e.sizes[number] = size
			}
		}
	}
	return e, nil
}
