package space

import (
	"math/bits"

	"github.com/vktensor/vktensor/internal/launch"
)

// Grid folds a number of workgroups into two dimensions.
func Grid(groups int, limits *launch.Limits) [3]uint32 {
	rows := max(CeilDiv(groups, limits.Groups[0]), 1)
	return [3]uint32{uint32(CeilDiv(groups, rows)), uint32(rows), 1}
}

// Reciprocal returns what divide, in axes.glsl, needs to divide by d.
func Reciprocal(d int) uint32 {
	shift := bits.Len(uint(d - 1))
	return uint32((1<<shift-uint64(d))<<32/uint64(d) + 1)
}

// Table writes the axis table that axes.glsl describes into push, and what is
// left over into spill. axes are outermost first. It reports whether it used spill.
func Table(axes []Axis, operands int, push, spill []uint32) bool {
	words := make([]uint32, 0, len(axes)*(operands+2))
	for i := len(axes) - 1; i >= 0; i-- {
		for _, stride := range axes[i].Strides[:operands] {
			words = append(words, uint32(stride))
		}
		if i > 0 { // nothing divides by the outermost size
			words = append(words, uint32(axes[i].Size), Reciprocal(axes[i].Size))
		}
	}
	return copy(spill, words[copy(push, words):]) > 0
}

// WideTable writes the form of that table which has the same number of words for every axis.
func WideTable(axes []Axis, table []uint32) {
	const operands, rowWords = 6, 8
	for i, a := range axes {
		row := table[(len(axes)-1-i)*rowWords:]
		for operand, stride := range a.Strides[:operands] {
			row[operand] = uint32(stride)
		}
		row[operands], row[operands+1] = uint32(a.Size), Reciprocal(a.Size)
	}
}
