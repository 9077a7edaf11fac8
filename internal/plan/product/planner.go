package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
)

// planner is the state of the recursion that takes a product down to dispatches. Each level has its own copy.
type planner struct {
	*steps.Builder
	sums   reduction.Operator
	kernel Kernel // chosen before the factors were packed or the sum was split, or nil
	packed bool
	parted bool
}

func (pl planner) plan(p Product, s space.Space) error {
	defer pl.GiveBack(pl.Mark())
	s = s.WithInner()
	pl.sums = reduction.Narrowed(pl.sums, s.Inner().Count(), p.largestTerm(s))
	if len(s.Inner().Axes) > 1 {
		return pl.joinInnerAxes(p, s)
	}
	if err := pl.Afford(fold(p, pl.sums, s).cost()); err != nil {
		return err
	}
	if terms := reduction.TermsInI32(p.largestTerm(s)); pl.sums == reduction.WideSum && terms > 0 {
		return pl.inParts(p, s, space.FloorPow2(terms))
	}
	return kernel.Splitter[Classified, Tiling]{
		Choose: func(piece space.Space) (*choice, error) { return pl.choose(fold(p, pl.sums, piece)) },
		Load:   load,
		Visit:  pl.run,
		Inner:  func(piece space.Space) error { return pl.inParts(p, piece, piece.LongestInner(&pl.Target.Limits)) },
	}.Split(s, &pl.Target.Limits)
}

func (pl planner) choose(g Gemm) (*choice, error) {
	problem := Classified{g, g.classify(pl.Target)}
	if pl.sums == reduction.WideSum {
		return kernel.Try(pl.Builder, wideKernel, problem)
	}
	if c, err := kernel.Try(pl.Builder, pl.kernel, problem); c != nil || err != nil {
		return c, err
	}
	return kernels.Choose(pl.Builder, problem, problem.Class.String())
}

// run adds the chosen kernel's dispatch, after packing its factors or splitting its sum if that pays.
func (pl planner) run(c *choice) error {
	defer pl.GiveBack(pl.Mark())
	g := c.Work.Gemm
	pl.Name(g.classify(pl.Target).String(), c.Name())
	if pl.sums != reduction.WideSum {
		pl.kernel = c.Kernel
	}
	if a, b := pl.packing(c, A), pl.packing(c, B); a.wanted || b.wanted {
		return pl.packAndPlan(g, a, b)
	}
	terms := g.k().Size
	if length := c.Work.Hints.PartLength(pl.Target, c.Groups, terms, c.Force); length < terms && !pl.parted {
		return pl.inParts(g.Product, g.Space, length)
	}
	return dispatch(pl.Builder, c)
}

// inParts cuts the sum into parts of the given length, and then adds them up.
func (pl planner) inParts(p Product, s space.Space, length int) error {
	bare := reduction.Bare(reduction.Narrowed(pl.sums, length, p.largestTerm(s)))
	part, parts := p, pl
	part.epilogue = bare.Epilogue
	// Parts that are cut only to fit in i32 may still be too few to fill the device.
	parts.parted = bare.Operator == pl.sums
	merge := reduction.Reduce{Operator: pl.sums, Epilogue: p.epilogue}
	return pl.InParts(s, steps.Parts{
		Length: length, DType: reduction.StateType(bare.Operator), Inputs: factors[:],
		Whole: func(s space.Space) error { return pl.plan(p, s) },
		Part:  func(s space.Space) error { return parts.plan(part, s) },
		Merge: func(s space.Space) error { return merge.Plan(pl.Builder, s) },
	})
}

// joinInnerAxes plans a product whose inner axes do not merge into one.
func (pl planner) joinInnerAxes(p Product, s space.Space) error {
	// An axis along which only one factor varies is summed in that factor first.
	for axis, a := range slices.Backward(s.Axes) {
		for _, factor := range factors {
			if a.Inner && a.Strides[other(factor)] == 0 {
				summed, err := reduction.OneAxis(pl.Builder, pl.sums, s, factor, axis)
				if err != nil {
					return err
				}
				return pl.plan(p, summed)
			}
		}
	}
	// Otherwise strides cannot express the contraction, and a factor is copied.
	for _, factor := range factors {
		if ownAxes := s.Inner().Pick(space.None, factor).Merge().Axes; len(ownAxes) > 1 {
			dense := pl.Scratch(s, factor, s.Operands[factor].DType, space.Moves(factor))
			if err := elementwise.Copy(pl.Builder, dense, factor, s, factor); err != nil {
				return err
			}
			s = dense
		}
	}
	return pl.plan(p, s.Merge())
}
