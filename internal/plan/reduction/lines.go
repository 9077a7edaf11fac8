package reduction

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// lines is one dispatch's worth of a Reduce. Its axes are any batch axes, the one along
// which a thread's results lie, and that of the terms.
type lines struct {
	Reduce
	space.Space
	shape kernel.Shape
}

// walk is how a kernel shares out lines.
type walk struct {
	lines
	groups space.Space // the free axes, of which the last counts groups of results
	hints  kernel.Hints
}

type (
	setup  = kernel.Setup[walk]
	choice = kernel.Choice[lines, walk]
)

// Each kernel has the name, and each class too, of the product's that reads memory in the
// same way: profiles and scripts use those names for sums.
var kernels kernel.Table[lines, walk]

// Kernels returns those that can be forced or tuned.
func Kernels() []launch.Candidate { return kernels.All() }

func linesOf(r Reduce, s space.Space) lines {
	s = s.WithInner()
	terms := s.Last()
	results, batch := s.Free().TakeBest(X, space.AnyAxis)
	s.Axes = append(batch.Axes, results, terms)

	l := lines{Reduce: r, Space: s}
	if r.Operator == WideSum && s.Operands[X].DType != space.Quad {
		l.Operator = LongSum // one dispatch adds fewer than 2³¹ terms
	}
	isTiny := terms.Size <= kernel.TinyRow || max(terms.Size, results.Size) <= kernel.TinySide
	switch {
	case terms.Size == 0:
		l.shape = kernel.Empty
	case isTiny:
		l.shape = kernel.TinyEven
	case terms.Closer(X, results):
		l.shape = kernel.VectorAlong
	default:
		l.shape = kernel.VectorAcross
	}
	return l
}

func (l lines) class() string {
	if isFloatSum(l.Operator) {
		return l.shape.Class(tensor.F32)
	}
	return l.shape.Class(tensor.I32)
}

func (l lines) resultAxis() int     { return len(l.Axes) - 2 }
func (l lines) termAxis() int       { return len(l.Axes) - 1 }
func (l lines) results() space.Axis { return l.Axes[l.resultAxis()] }
func (l lines) terms() space.Axis   { return l.Axes[l.termAxis()] }

// constants returns those of reduce.glsl, for a kernel whose runs lie along an axis.
func (l lines) constants(threads, quads, axis int) shaders.ReduceConstants {
	c := shaders.ReduceConstants{
		AffineConstants: l.Epilogue.Constants(l.Space, isWhole(l.Operator)),
		AccessX:         kernel.Loads(l.Space, X, axis, kernel.Quad*quads),
	}
	c.Threads, c.Quads, c.Operands = threads, quads, epilogue.Operands(l.Space)
	c.Operator, c.Checked = l.Operator, l.Epilogue.Checked
	c.TypeX, c.FromStates = kernel.WordsOf(l.Space, X)
	c.TypeOut, c.ToStates = kernel.WordsOf(l.Space, Out)
	return c
}

// inGroups returns the setup for groups of so many results, of which a workgroup takes perWorkgroup.
func (l lines) inGroups(c shaders.Constants, results, perWorkgroup int, hints kernel.Hints) setup {
	groups := l.Free().Cut(l.resultAxis(), 0, space.CeilDiv(l.results().Size, results))
	return setup{Constants: c, Groups: space.CeilDiv(groups.Count(), perWorkgroup), Work: walk{l, groups, hints}}
}

// cost counts each term and each result as one element moved.
func cost(s space.Space) int {
	return space.Times(s.Free().Count(), space.Times(s.Last().Size+1, space.ElementCost))
}

func load(c *choice) space.Load {
	return space.Load{Groups: c.Groups, Indices: c.Work.Free().Count(), Cost: cost(c.Work.Space)}
}

func dispatch(b *steps.Builder, c *choice, span int) error {
	w, d := c.Work, b.Start(c.Specialized, load(c))
	for operand := range epilogue.MaxOperands {
		if operand == Second && !w.Operands[Second].Present() {
			d.BindReport(w.Space, w.Epilogue.Failure(w.Space))
		} else {
			d.Bind(w.Space, operand)
		}
	}
	push := &shaders.ReducePush{
		Items: uint32(w.groups.Count()), Width: int32(w.results().Size),
		Terms: int32(w.terms().Size), Stride: int32(w.terms().Strides[X]), Span: uint32(span),
		OutAt: d.At[Out], XAt: d.At[X], SecondAt: d.At[Second], CAt: d.At[epilogue.C],
	}
	w.Epilogue.Parameters(d, w.Space, &push.Alpha, &push.Beta)
	d.Table(w.groups.Axes, epilogue.Operands(w.Space), push.Axes[:])
	return d.Add(shaders.Words(push), w.Space)
}
