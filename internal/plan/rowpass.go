package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// rowStage is what a pass does. All but the last are numbered as in rows.comp.
type rowStage uint8

const (
	wholeRows rowStage = iota
	summarizePieces
	finishPieces
	mergeSummaries
)

// rowPass is one pass of a kernel of rows.glsl over rows, which it takes in pieces.
type rowPass struct {
	stage     rowStage
	operation RowOperation
	// space ends with the row. Where Out holds summaries, its stride there is from one piece to the next.
	space          space.Space
	length         int // of a piece
	lanes, spacing int
	rootEpsilon    float64
	lastWeight     float64
}

// leastRowThreads gives short rows a workgroup of several. Every device allows it.
const leastRowThreads = 128

// pieces returns the space whose inner axis is one piece, and the axis that counts pieces, or -1.
// Its last piece may pass the end of the row.
func (p rowPass) pieces() (s space.Space, pieceAxis int) {
	s, row := free(p.space), p.space.Last()
	if p.stage != wholeRows {
		pieces := space.Axis{Size: space.CeilDiv(row.Size, p.length)}
		for i, stride := range row.Strides {
			pieces.Strides[i] = stride * p.length
		}
		pieces.Strides[pieceStart] = p.length
		if p.stage != finishPieces {
			pieces.Strides[Out], row.Strides[Out] = row.Strides[Out], 0
		}
		s.Axes, row.Size = append(s.Axes, pieces), p.length
	}
	if p.spacing > 1 { // neighbouring threads step along the last of these axes
		at := neighbourAxis(p.space)
		s.Axes = slices.Concat(s.Axes[:at], s.Axes[at+1:], s.Axes[at:at+1])
	}
	s.Axes = append(s.Axes, row)
	return s, slices.IndexFunc(s.Axes, func(a space.Axis) bool { return a.Strides[pieceStart] != 0 })
}

func (p rowPass) threads() int { return max(p.lanes*p.spacing, leastRowThreads) }

// operands returns how many the axis table needs.
func (p rowPass) operands() int {
	if p.stage == wholeRows {
		return Bias + 1
	}
	return pieceStart + 1
}

func (p rowPass) kernel(b *builder, s space.Space) (*launch.Kernel, error) {
	c := launch.Constants{
		"THREADS": p.threads(), "LANES": p.lanes, "SPACING": p.spacing, "SUBGROUP": subgroup(b.target),
		"OPERATION": int(p.operation), "OPERANDS": p.operands(), "RANK": len(s.Axes),
	}
	if p.stage == mergeSummaries {
		return b.kernel(b.target.Build("rows_merge"), c)
	}
	o, row := &s.Operands, len(s.Axes)-1
	quads := min(quadsOf(o[A]), ceilPow2(space.CeilDiv(p.length, 4)))
	run := 4 * quads
	c["STAGE"], c["QUADS"], c["TURNS"] = int(p.stage), quads, space.CeilDiv(p.length, run*p.lanes)
	// Unaligned runs are stored element by element, which is faster where neighbouring lanes store neighbours.
	unaligned := s.Last().Strides[Out] == 1 && outAccess(s, row, run) != aligned
	interleaved := unaligned && p.lanes > 1
	inputAccess := func(operand int) int {
		if interleaved {
			return strided
		}
		return access(s, operand, row, run)
	}
	if interleaved {
		c["STEP"] = p.lanes
	} else {
		c["WHOLE_RUNS"] = launch.Flag(p.length%run == 0 && p.space.Last().Size%run == 0)
	}
	c["TYPE_X"], c["ACCESS_X"] = int(o[A].DType), inputAccess(A)
	if p.stage != summarizePieces {
		c["TYPE_OUT"], c["ACCESS_OUT"] = int(o[Out].DType), outAccess(s, row, run)
		c["TYPE_GAIN"], c["ACCESS_GAIN"] = int(o[Gain].DType), inputAccess(Gain)
		c["TYPE_BIAS"], c["ACCESS_BIAS"] = int(o[Bias].DType), inputAccess(Bias)
	}
	return b.kernel(b.target.Build("rows"), c)
}

func (b *builder) rowPass(p rowPass) error {
	all, pieceAxis := p.pieces()
	// reach returns how much of each row a dispatch covers.
	reach := func(s space.Space) int {
		if pieceAxis < 0 {
			return p.length
		}
		return min(s.Axes[pieceAxis].Size*p.length, p.space.Last().Size-s.Operands[pieceStart].Offset)
	}
	load := func(s space.Space) space.Load {
		items := free(s).Count()
		return space.Load{Groups: space.CeilDiv(items, p.threads()/p.lanes), Indices: max(items, reach(s)-p.length), Cost: cost(s.Count(), elementCost)}
	}
	return all.Split(&b.target.Limits, load, func(s space.Space) error {
		kernel, err := p.kernel(b, s)
		if err != nil {
			return err
		}
		d := &dispatch{kernel: kernel, groups: load(s).Groups, cost: load(s).Cost}
		// What runs along the row is bound only as far as the row goes.
		trimmed := s.Cut(len(s.Axes)-1, 0, reach(s))
		if pieceAxis >= 0 {
			trimmed.Axes[pieceAxis].Size = 1
		}
		buffers, _ := kernel.Buffers()
		for operand := range buffers {
			if s.Last().Strides[operand] != 0 {
				b.bindOne(d, trimmed, operand)
			} else {
				b.bindOne(d, s, operand)
			}
		}
		push := &shaders.RowsPush{
			Items: uint32(free(s).Count()), Width: int32(reach(s)), Piece: int32(p.length), RootEpsilon: float32(p.rootEpsilon), LastWeight: 1,
			OutAt: d.at[Out], XAt: d.at[A], GainAt: d.at[Gain], BiasAt: d.at[Bias], SummaryAt: d.at[rowSummary],
		}
		if reachesEnd := s.Operands[pieceStart].Offset+reach(s) == p.space.Last().Size; reachesEnd {
			push.LastWeight = float32(p.lastWeight)
		}
		d.table(s.Axes, p.operands(), push.Axes[:])
		return b.add(d, shaders.Words(push), s)
	}, nil)
}
