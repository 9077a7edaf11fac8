package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// lie is how a factor lies in memory, as a kernel that loads slabs of it sees that.
type lie struct {
	alongK bool           // neighbouring threads should lie along k
	access shaders.Access // of a run in their direction: never Repeated
	piece  int            // elements in that direction that follow one another
}

// alongK reports whether a factor's elements lie closer along k than across it.
func (g Gemm) alongK(factor int) bool { return g.k().Closer(factor, g.Axes[g.ownAxis(factor)]) }

// lieOf returns how a factor lies, for runs of so many elements.
func (g Gemm) lieOf(factor, run int) lie {
	merged := func(r role) []space.Axis { return space.Space{Axes: g.axes(r)}.Pick(space.None, factor).Merge().Axes }
	own, sum := merged(ownRole(factor)), merged(ofSum)
	line, k := own[len(own)-1], sum[len(sum)-1]
	alongK := k.Closer(space.In, line)
	// Threads across so short a piece would each reach into a sector of their own.
	if isScrap := line.Size*g.dtype(factor).Size() < kernel.SectorBytes; isScrap && len(own) > 1 {
		alongK = alongK || k.Closer(space.In, own[len(own)-2])
	}
	along, across := own, sum
	if alongK {
		along, across = sum, own
	}
	s := space.Space{Axes: slices.Concat(merged(ofBatch), across, along)}
	s.Operands[space.In] = g.Operands[factor]
	l := lie{alongK: alongK, access: kernel.Loads(s, space.In, len(s.Axes)-1, run), piece: s.Last().Size}
	if runsStraddle := len(along) > 1 && l.piece%run != 0; runsStraddle || l.access == shaders.Repeated {
		l.access = shaders.Strided
	}
	if s.Last().Strides[space.In] != 1 {
		l.piece = 1
	}
	return l
}
