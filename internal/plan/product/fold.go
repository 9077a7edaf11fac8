package product

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
)

// fold gives m and n one axis each, for the kernels whose threads work by themselves.
// Simplify has already merged the axes that strides allow.
func fold(p Product, sums reduction.Operator, s space.Space) Gemm {
	return arrange(p, sums, s, func(free space.Space, factor int) (space.Axis, space.Space) {
		return free.TakeBest(factor, func(a space.Axis) bool { return a.Strides[other(factor)] == 0 })
	})
}

// span gives m every axis along which B is broadcast, and n likewise, for the kernels that work in tiles.
// A factor is then read for one large matrix, whatever the strides.
func span(p Product, sums reduction.Operator, s space.Space, order launch.LineOrder) Gemm {
	g := arrange(p, sums, s, func(free space.Space, factor int) (space.Axis, space.Space) {
		return takeInnermost(free, factor, order)
	})
	g.inTiles, g.spans = true, true
	return g
}

// interleave has neighbouring matrices run together if the largest operand holds them in short, alternating pieces.
// Otherwise each of them would read or write a part of the same sectors, too far apart in time for the cache to help.
// An operand that stays in the cache gains nothing for the further pipeline, so it is left alone unless that is forced.
func (g Gemm) interleave(isForced bool) Gemm {
	const longestPieceBytes = 2 * cacheLineBytes
	largest := slices.MaxFunc([]int{Out, A, B}, func(a, b int) int { return cmp.Compare(g.bytesOf(a), g.bytesOf(b)) })
	if g.bytesOf(largest) <= cachedBytes && !isForced {
		return g
	}
	nearest, step, withinMatrix := space.None, longestPieceBytes/space.SizeOf(g.dtype(largest)), 0
	for axis, a := range g.Axes {
		switch stride := space.Abs(a.Strides[largest]); {
		case a.Size == 1 || stride == 0:
		case g.roleOf(axis) != ofBatch:
			withinMatrix = max(withinMatrix, stride)
		case stride < step:
			nearest, step = axis, stride
		}
	}
	if nearest == space.None || step > withinMatrix {
		return g
	}
	a, rest := g.Take(nearest)
	g.Axes, g.interleaved = slices.Insert(rest.Axes, g.mAxis()-1, a), a.Size
	return g
}

// takeInnermost takes, of a factor's own axes, the one along which the output's elements lie closest.
// But for LinesAsInOutput, one along which the factor is contiguous comes first, unless the output is too.
func takeInnermost(free space.Space, factor int, order launch.LineOrder) (space.Axis, space.Space) {
	best := space.None
	for axis, a := range free.Axes {
		outranked := best != space.None && free.Axes[best].Strides[factor] == 1 && a.Strides[Out] != 1
		if a.Strides[other(factor)] == 0 && (!outranked || order == launch.LinesAsInOutput) {
			best = axis
		}
	}
	return free.Take(best)
}

// arrange puts last the axes that take picks for m and n, and the innermost of the sum.
func arrange(p Product, sums reduction.Operator, s space.Space, take func(free space.Space, factor int) (space.Axis, space.Space)) Gemm {
	s = s.WithInner()
	sum := s.Inner().Axes
	m, rest := take(s.Free(), A)
	n, rest := take(rest, B)
	s.Axes = slices.Concat(rest.Axes, sum[:len(sum)-1], []space.Axis{m, n, s.Last()})
	g := Gemm{Product: p, Space: s, integer: sums != reduction.RealSum}
	// Kernels store along n.
	if outputLiesAlongM := m.Size > 1 && m.Strides[Out] < n.Strides[Out]; outputLiesAlongM || n.Size == 1 {
		return g.transposed()
	}
	return g
}
