package reduction

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// rowPass is one pass of a kernel of rows.glsl over rows, which it takes in pieces.
type rowPass struct {
	stage     shaders.Stage
	merges    bool // what it summarizes are summaries
	operation RowOperation
	// space ends with the row. Where Out holds summaries, its stride there is from one piece to the next.
	space          space.Space
	length         int // of a piece
	lanes, spacing int
	anyWidth       bool // the pipeline counts on nothing of the rows' width and alignment
	lastWeight     float64
}

// leastRowThreads gives short rows a workgroup of several. Every device allows it.
const leastRowThreads = 128

// summarize plans the pass, and returns the space whose X holds a summary of each of its pieces.
func (p rowPass) summarize(b *steps.Builder) (space.Space, error) {
	row, pieces := len(p.space.Axes)-1, space.CeilDiv(p.space.Last().Size, p.length)
	summaries := b.Scratch(p.space.Pick().Cut(row, 0, pieces), X, space.Quad, space.AnyAxis)
	p.space = p.space.Pick(space.None, X)
	p.space.Adopt(Out, summaries, X)
	return summaries, p.plan(b)
}

// pieces returns the space whose inner axis is one piece. Its last piece may pass the end of the row.
func (p rowPass) pieces() space.Space {
	s, row := p.space.Free(), p.space.Last()
	if p.stage != shaders.WholeRows {
		pieces := row.Pieces(p.length)
		pieces.Strides[pieceStart] = p.length
		if p.stage == shaders.SummarizePieces {
			pieces.Strides[Out], row.Strides[Out] = row.Strides[Out], 0
		}
		s.Axes, row.Size = append(s.Axes, pieces), p.length
	}
	if p.spacing > 1 { // neighbouring threads step along the last of these axes
		at := neighbourAxis(p.space)
		s.Axes = slices.Concat(s.Axes[:at], s.Axes[at+1:], s.Axes[at:at+1])
	}
	s.Axes = append(s.Axes, row)
	return s
}

// pieceAxis returns the axis that counts pieces, or space.None.
func pieceAxis(s space.Space) int { return slices.IndexFunc(s.Axes, space.Moves(pieceStart)) }

// reach returns how much of each row a dispatch over some pieces covers.
func (p rowPass) reach(s space.Space) int {
	if p.stage == shaders.WholeRows {
		return p.length
	}
	return min(s.Axes[pieceAxis(s)].Size*p.length, p.space.Last().Size-s.Operands[pieceStart].Offset)
}

func (p rowPass) threads() int { return max(p.lanes*p.spacing, leastRowThreads) }

// operands returns how many the axis table needs.
func (p rowPass) operands() int {
	if p.stage == shaders.WholeRows {
		return Bias + 1
	}
	return pieceStart + 1
}

func (p rowPass) constants(t *launch.Target, s space.Space) shaders.Constants {
	common := shaders.RowsConstants{LanesConstants: kernel.Lanes(t), Operation: p.operation, Lanes: p.lanes, Spacing: p.spacing}
	common.Threads, common.Quads, common.Operands = p.threads(), 1, p.operands()
	common.TypeOut = shaders.F32 // of a summary's words
	if p.merges {
		return shaders.RowsMerge{RowsConstants: common, Rank: len(s.Axes)}
	}
	common.Quads = min(kernel.QuadsInChunk(s.Operands[X]), kernel.QuadsToCover(p.length))
	if p.anyWidth {
		common.Quads = briefQuads
	}
	row, run := len(s.Axes)-1, kernel.Quad*common.Quads
	c := shaders.Rows{RowsConstants: common, Stage: p.stage, Turns: space.CeilDiv(p.length, run*p.lanes), Step: 1, Rank: len(s.Axes)}
	// Unaligned runs are stored element by element, which is faster where neighbouring lanes store neighbours.
	unaligned := s.Last().Strides[Out] == 1 && kernel.Stores(s, row, run) != shaders.Aligned
	interleaved := p.anyWidth || unaligned && p.lanes > 1
	loads := func(operand int) shaders.Access {
		if interleaved {
			return shaders.Strided
		}
		return kernel.Loads(s, operand, row, run)
	}
	if interleaved {
		c.Step = p.lanes
	} else {
		c.WholeRuns = p.length%run == 0 && p.space.Last().Size%run == 0
	}
	c.TypeX, c.AccessX = kernel.TypeOf(s, X), loads(X)
	if p.stage != shaders.SummarizePieces {
		if c.TypeOut = kernel.TypeOf(s, Out); !interleaved {
			c.AccessOut = kernel.Stores(s, row, run)
		}
		c.TypeGain, c.AccessGain = kernel.TypeOf(s, Gain), loads(Gain)
		c.TypeBias, c.AccessBias = kernel.TypeOf(s, Bias), loads(Bias)
	}
	return c
}

func (p rowPass) load(s space.Space) space.Load {
	items := s.Free().Count()
	return space.Load{
		Groups:  space.CeilDiv(items, p.threads()/p.lanes),
		Indices: max(items, p.reach(s)-p.length),
		Cost:    space.Times(s.Count(), space.ElementCost),
	}
}

func (p rowPass) plan(b *steps.Builder) error {
	return p.pieces().Split(&b.Target.Limits, p.load, func(s space.Space) error { return p.dispatch(b, s) }, nil)
}

func (p rowPass) dispatch(b *steps.Builder, s space.Space) error {
	specialized, err := b.Target.Kernel(p.constants(b.Target, s))
	if err != nil {
		return err
	}
	d, reach := b.Start(specialized, p.load(s)), p.reach(s)
	// What runs along the row is bound only as far as the row goes.
	trimmed := s.Cut(len(s.Axes)-1, 0, reach)
	if axis := pieceAxis(s); axis != space.None {
		trimmed.Axes[axis].Size = 1
	}
	buffers, _ := specialized.Buffers()
	for operand := range buffers {
		if s.Last().Strides[operand] != 0 {
			d.Bind(trimmed, operand)
		} else {
			d.Bind(s, operand)
		}
	}
	push := &shaders.RowsPush{
		Items: uint32(s.Free().Count()), Width: int32(reach), Piece: int32(p.length), LastWeight: 1,
		OutAt: d.At[Out], XAt: d.At[X], GainAt: d.At[Gain], BiasAt: d.At[Bias], SummaryAt: d.At[rowSummary],
	}
	if !p.merges {
		steps.Set(d, &push.RootEpsilon, scalar.RootEpsilon)
	}
	if reachesEnd := s.Operands[pieceStart].Offset+reach == p.space.Last().Size; reachesEnd {
		push.LastWeight = float32(p.lastWeight)
	}
	d.Table(s.Axes, p.operands(), push.Axes[:])
	return d.Add(shaders.Words(push), s)
}
