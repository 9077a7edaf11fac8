package elementwise

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// sheet is a piece as one matrix. Each of its rows is in one piece in the output, and they follow a turned input's order.
type sheet struct {
	rows, columns space.Space
	input         int
	stretch       int // rows that follow one another in that input
}

// sheet shares the axes between rows and columns so as to leave long stretches in both directions.
func (p piece) sheet() (best sheet, found bool) {
	input, turns := p.turnedInput()
	if !turns {
		return best, false
	}
	order, least := p.orderOf(input), math.Inf(1)
	for first := len(p.Axes) - 1; first > order[0]; first-- {
		s := sheet{rows: p.Space, columns: p.Space, input: input, stretch: 1}
		s.rows.Axes, s.columns.Axes = nil, p.Axes[first:]
		if !s.columns.Flat(Out) {
			break
		}
		for _, axis := range order {
			if a := p.Axes[axis]; axis < first {
				s.rows.Axes = slices.Insert(s.rows.Axes, 0, a)
				if space.Abs(a.Strides[input]) == s.stretch {
					s.stretch *= a.Size
				}
			}
		}
		// The ends of a row are stored an element at a time, and so cost more than those of a stretch.
		const endOfRow = 3
		if ends := endOfRow/float64(s.columns.Count()) + 1/float64(s.stretch); ends < least {
			best, found, least = s, true, ends
		}
	}
	return best, found
}

// isRoomy reports whether the ends of its rows and stretches are a small part of them.
func (s sheet) isRoomy(run int) bool {
	const shortestRow = 64
	width := s.columns.Count()
	isEven := !s.lags(run) && width%run == 0
	return s.fillsSectors() && (width >= shortestRow || isEven && width >= shortestRow/2)
}

// fillsSectors reports whether a tile reads the whole of each sector of the input: its stretches are that long, or follow one another.
// Boxes are quicker for short stretches of words.
func (s sheet) fillsSectors() bool {
	size := s.rows.Operands[s.input].DType.Size()
	isInterleaved := space.Abs(s.columns.Last().Strides[s.input]) == s.stretch
	return s.stretch*size >= kernel.SectorBytes || isInterleaved && s.stretch > fewInterleaved && size < kernel.WordBytes
}

// lags reports whether any row starts within a run of the output.
func (s sheet) lags(run int) bool {
	return s.rows.Operands[Out].Offset%run != 0 || slices.ContainsFunc(s.rows.Axes, func(a space.Axis) bool { return a.Strides[Out]%run != 0 })
}

// loads returns how an input's runs along the rows can be loaded.
func (s sheet) loads(input, run int) shaders.Access {
	operands := s.rows.Operands
	drifts := slices.ContainsFunc(s.rows.Axes, func(a space.Axis) bool { return (a.Strides[input]-a.Strides[Out])%run != 0 })
	switch {
	case !operands[input].Present():
		return shaders.Strided
	case s.columns.Flat(input) && !drifts && (operands[input].Offset-operands[Out].Offset)%run == 0:
		return shaders.Aligned
	case !slices.ContainsFunc(s.columns.Axes, space.Moves(input)):
		return shaders.Repeated
	}
	return shaders.Strided
}

// liesAcross reports whether an input is better read across the rows.
func (s sheet) liesAcross(input int) bool {
	innermostRow := s.rows.Last()
	return input == s.input || innermostRow.Strides[input] != 0 && innermostRow.Closer(input, s.columns.Last())
}
