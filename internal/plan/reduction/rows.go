package reduction

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// RowOperation is what is done to each row.
type RowOperation = shaders.RowOperation

// The row operations.
const (
	Softmax   = shaders.Softmax
	LayerNorm = shaders.LayerNorm
	RMSNorm   = shaders.RmsNorm
)

// A norm's further operands. The last has no memory: its position is that of a piece in its row.
const (
	Gain = X + 1 + iota
	Bias
	rowSummary
	pieceStart
)

// Rows reduces each row of X, along the one inner axis, to a summary, and then scales the row by that.
type Rows struct{ Operation RowOperation }

// BindEpsilon stores a norm's ε in v.
func BindEpsilon(v *scalar.Values, epsilon float64) {
	v.SetReal(scalar.RootEpsilon, math.Sqrt(epsilon))
}

const (
	// usualValues is how many elements of a row a thread takes where there are threads enough.
	usualValues = 16
	// mostValues is what a thread can hold in registers without slowing the others.
	mostValues = 32
	// mostRowThreads is the largest workgroup for a whole row.
	mostRowThreads = 1024
	// pieceThreads is the workgroup for a row in pieces: large enough that summaries cost little.
	pieceThreads = 256
	// neighbourBytes of neighbouring rows are read together, where those lie closer than a row's own elements.
	neighbourBytes = 64
)

// Plan implements plan.Problem.
func (r Rows) Plan(b *steps.Builder, s space.Space) error {
	if s.Count() == 0 {
		return nil
	}
	s = s.WithInner()
	width, threads := s.Last().Size, min(space.FloorPow2(b.Target.Threads), mostRowThreads)
	spacing := laneSpacing(s)
	if width <= min(threads/spacing*mostValues, longestPiece(s, &b.Target.Limits)) {
		b.Name("rows", "rows")
		pass := r.elementPass(shaders.WholeRows, s, width, spacing, threads)
		if spacing == 1 && isBrief(b.Target, s) {
			pass.lanes, pass.anyWidth = briefLanes, true
		}
		return pass.plan(b)
	}
	b.Name("rows", "passes")
	return r.inPieces(b, s, spacing, min(threads, pieceThreads))
}

// Few short rows take little longer than their launch however they are run, so all widths share a pipeline.
const briefLanes, briefQuads = 32, 2

func isBrief(t *launch.Target, s space.Space) bool {
	const rowsToCore = 32
	return !t.CPU && s.Last().Size <= briefLanes*briefQuads*kernel.Quad && s.Free().Count() <= rowsToCore*t.Cores
}

// neighbourAxis returns the axis along which rows of X lie side by side, or space.None.
func neighbourAxis(s space.Space) int {
	return slices.IndexFunc(s.Axes, func(a space.Axis) bool { return !a.Inner && a.Strides[X] == 1 })
}

// laneSpacing returns how many neighbouring threads take neighbouring rows, not parts of one.
func laneSpacing(s space.Space) int {
	axis := neighbourAxis(s)
	if axis == space.None {
		return 1
	}
	return min(neighbourBytes/s.Operands[X].DType.Size(), space.CeilPow2(s.Axes[axis].Size))
}

// longestPiece returns the most elements of a row that one dispatch can take.
func longestPiece(s space.Space, limits *launch.Limits) int {
	const alignmentSlack = 2 * launch.BaseAlignment
	longest := min(limits.Loop, limits.Cost/space.ElementCost)
	for i, o := range s.Operands {
		if step := space.Abs(s.Last().Strides[i]) * space.SizeOf(o.DType); step > 0 {
			longest = min(longest, 1+(limits.Range-alignmentSlack)/step)
		}
	}
	return longest
}

// inPieces takes rows of any length and stride. It reads them twice: to summarize each
// piece, and to finish it once the summaries are merged.
func (r Rows) inPieces(b *steps.Builder, s space.Space, spacing, threads int) error {
	defer b.GiveBack(b.Mark())
	row, width, limits := len(s.Axes)-1, s.Last().Size, &b.Target.Limits
	values := usualValues
	if b.Target.CPU { // barriers are slow there
		values = mostValues
	}
	length := min(threads/spacing*values, space.FloorPow2(longestPiece(s, limits)))
	summaries, err := r.elementPass(shaders.SummarizePieces, s, length, spacing, threads).summarize(b)
	for covered := length; err == nil && covered < width; {
		count := summaries.Last().Size
		group := min(threads, space.FloorPow2(longestPiece(summaries, limits)))
		pass := r.mergePass(summaries, min(group, count))
		pass.lastWeight = float64(width-(count-1)*covered) / float64(covered)
		summaries, err = pass.summarize(b)
		covered *= group
	}
	if err != nil {
		return err
	}
	s = s.Without(rowSummary)
	s.Adopt(rowSummary, summaries, X)
	s.Axes[row].Strides[rowSummary] = 0
	return r.elementPass(shaders.FinishPieces, s, length, spacing, threads).plan(b)
}

// elementPass returns a pass of rows.comp, with at most so many threads to a workgroup.
func (r Rows) elementPass(stage shaders.Stage, s space.Space, length, spacing, threads int) rowPass {
	lanes := min(space.CeilPow2(space.CeilDiv(length, usualValues)), threads/spacing)
	if spacing > 1 && length <= mostValues {
		lanes = 1
	}
	return rowPass{stage: stage, operation: r.Operation, space: s, length: length, lanes: lanes, spacing: spacing}
}

func (r Rows) mergePass(summaries space.Space, length int) rowPass {
	return rowPass{
		stage: shaders.SummarizePieces, merges: true, operation: r.Operation,
		space: summaries, length: length, lanes: space.CeilPow2(length), spacing: 1,
	}
}
