package plan

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// RowOperation is what is done to each row, numbered as in rows.glsl.
type RowOperation uint8

// The row operations.
const (
	Softmax RowOperation = iota
	LayerNorm
	RMSNorm
)

// A norm's operands, after Out and A. The last has no memory: its position is that of a piece in its row.
const (
	Gain = iota + 2
	Bias
	rowSummary
	pieceStart
)

// Rows applies an operation to A along the one inner axis.
type Rows struct {
	Space     space.Space
	Operation RowOperation
	Epsilon   float64
}

const (
	// usualValues is how many elements of a row a thread takes where there are threads enough.
	usualValues = 16
	// mostValues is what a thread can hold in registers without slowing the others.
	mostValues = 32
	// pieceThreads is the workgroup for a row in pieces: large enough that summaries cost little.
	pieceThreads = 256
	// neighbourBytes of neighbouring rows are read together, where those lie closer than a row's own elements.
	neighbourBytes = 64
)

func (r Rows) walk() space.Space { return r.Space }

func (r Rows) plan(b *builder, s space.Space) error {
	if s.Count() == 0 {
		return nil
	}
	s = withInner(s)
	width, threads := s.Last().Size, min(floorPow2(b.target.Threads), 1024)
	spacing := laneSpacing(s)
	if width <= min(threads/spacing*mostValues, longestPiece(s, &b.target.Limits)) {
		b.name("rows", "rows")
		return b.rowPass(r.elementPass(wholeRows, s, width, spacing, threads))
	}
	b.name("rows", "passes")
	return r.inPieces(b, s, spacing, min(threads, pieceThreads))
}

// neighbourAxis returns the axis along which rows of A lie side by side, or -1.
func neighbourAxis(s space.Space) int {
	return slices.IndexFunc(s.Axes, func(a space.Axis) bool { return !a.Inner && a.Strides[A] == 1 })
}

// laneSpacing returns how many neighbouring threads take neighbouring rows, not parts of one.
func laneSpacing(s space.Space) int {
	axis := neighbourAxis(s)
	if axis < 0 {
		return 1
	}
	return min(neighbourBytes/s.Operands[A].DType.Size(), ceilPow2(s.Axes[axis].Size))
}

// longestPiece returns the most elements of a row that one dispatch can take.
func longestPiece(s space.Space, limits *launch.Limits) int {
	const alignmentSlack = 2 * launch.BaseAlignment
	longest := min(limits.Loop, limits.Cost/elementCost)
	for i, o := range s.Operands {
		if step := space.Abs(s.Last().Strides[i]) * space.SizeOf(o.DType); step > 0 {
			longest = min(longest, 1+(limits.Range-alignmentSlack)/step)
		}
	}
	return longest
}

// inPieces takes rows of any length and stride. It reads them twice: to summarize each
// piece, and to finish it once the summaries are merged.
func (r Rows) inPieces(b *builder, s space.Space, spacing, threads int) error {
	defer b.giveBack(b.held)
	row, width := len(s.Axes)-1, s.Last().Size
	values := usualValues
	if b.target.CPU { // barriers are slow there
		values = mostValues
	}
	length := min(threads/spacing*values, floorPow2(longestPiece(s, &b.target.Limits)))
	// summarize runs a pass, and returns the space whose A holds a summary of each of its pieces.
	summarize := func(p rowPass) (space.Space, error) {
		pieces := space.CeilDiv(p.space.Last().Size, p.length)
		summaries := b.scratch(p.space.Pick().Cut(row, 0, pieces), A, space.Quad, anyAxis)
		p.space = p.space.Pick(-1, A)
		p.space.Adopt(Out, summaries, A)
		return summaries, b.rowPass(p)
	}

	summaries, err := summarize(r.elementPass(summarizePieces, s, length, spacing, threads))
	for covered := length; err == nil && covered < width; {
		count := summaries.Last().Size
		group := min(threads, floorPow2(longestPiece(summaries, &b.target.Limits)))
		pass := r.mergePass(summaries, min(group, count))
		pass.lastWeight = float64(width-(count-1)*covered) / float64(covered)
		summaries, err = summarize(pass)
		covered *= group
	}
	if err != nil {
		return err
	}
	s = s.Without(rowSummary)
	s.Adopt(rowSummary, summaries, A)
	s.Axes[row].Strides[rowSummary] = 0
	return b.rowPass(r.elementPass(finishPieces, s, length, spacing, threads))
}

// elementPass returns a pass of rows.comp, with at most so many threads to a workgroup.
func (r Rows) elementPass(stage rowStage, s space.Space, length, spacing, threads int) rowPass {
	lanes := min(ceilPow2(space.CeilDiv(length, usualValues)), threads/spacing)
	if spacing > 1 && length <= mostValues {
		lanes = 1
	}
	return rowPass{
		stage: stage, operation: r.Operation, rootEpsilon: math.Sqrt(r.Epsilon),
		space: s, length: length, lanes: lanes, spacing: spacing,
	}
}

func (r Rows) mergePass(summaries space.Space, length int) rowPass {
	return rowPass{stage: mergeSummaries, operation: r.Operation, space: summaries, length: length, lanes: ceilPow2(length), spacing: 1}
}
