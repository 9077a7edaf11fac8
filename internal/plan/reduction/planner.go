package reduction

import (
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
)

// planner is the state of the recursion that takes a Reduce down to dispatches. Each level has its own copy.
type planner struct {
	*steps.Builder
	Reduce
	span   int                        // elements that each term stands for
	kernel kernel.Kernel[lines, walk] // chosen before the terms were cut into parts, or nil
	parted bool
}

func (pl planner) plan(s space.Space) error {
	defer pl.GiveBack(pl.Mark())
	s = s.WithInner()
	largest := epilogue.Magnitude(s.Operands[X].DType)
	pl.Operator = Narrowed(pl.Operator, s.Inner().Count(), largest)
	if len(s.Inner().Axes) > 1 {
		reduced, err := OneAxis(pl.Builder, pl.Operator, s, X, len(s.Axes)-1)
		if err != nil {
			return err
		}
		return pl.plan(reduced)
	}
	if err := pl.Afford(cost(s)); err != nil {
		return err
	}
	if pl.Operator == WideSum && TermsInI32(largest) > 0 {
		return pl.inParts(s, space.FloorPow2(TermsInI32(largest)))
	}
	return kernel.Splitter[lines, walk]{
		Choose: pl.choose,
		Load:   load,
		Visit:  pl.run,
		Inner:  func(piece space.Space) error { return pl.inParts(piece, piece.LongestInner(&pl.Target.Limits)) },
	}.Split(s, &pl.Target.Limits)
}

func (pl planner) choose(piece space.Space) (*choice, error) {
	l := linesOf(pl.Reduce, piece)
	if c, err := kernel.Try(pl.Builder, pl.kernel, l); c != nil || err != nil {
		return c, err
	}
	return kernels.Choose(pl.Builder, l, l.class())
}

// run adds the chosen kernel's dispatch, or cuts the terms into parts if that pays.
func (pl planner) run(c *choice) error {
	l := c.Work.lines
	pl.Name(l.class(), c.Name())
	pl.kernel = c.Kernel
	terms := l.terms().Size
	parts := c.Work.hints.PartsOrForced(pl.Target, c.Groups, terms, c.Force.Parts)
	if length := kernel.PartLength(terms, parts); length < terms && !pl.parted {
		return pl.inParts(l.Space, length)
	}
	return dispatch(pl.Builder, c, pl.span)
}

func (pl planner) inParts(s space.Space, length int) error {
	part := pl
	part.Reduce = Bare(Narrowed(pl.Operator, length, epilogue.Magnitude(s.Operands[X].DType)))
	planPart := func(s space.Space) error {
		// Parts that are cut only to fit in i32 may be too few to fill the device. So is a shorter last one, which runs alone.
		part.parted = part.Operator == pl.Operator && s.Last().Size == length
		return part.plan(s)
	}
	merge := planner{Builder: pl.Builder, Reduce: pl.Reduce, span: pl.span * length}
	return pl.InParts(s, steps.Parts{
		Length: length, DType: StateType(part.Operator), Inputs: []int{X},
		Whole: pl.plan, Part: planPart, Merge: merge.plan,
	})
}
