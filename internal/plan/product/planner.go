package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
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
	kernel Kernel           // chosen before the factors were packed or the sum was split, or nil
	order  launch.LineOrder // likewise
	packed bool             // the copies that pay have been made
	parted bool             // and so have the parts
}

func (pl planner) plan(p Product, s space.Space) error {
	defer pl.GiveBack(pl.Mark())
	s = s.WithInner()
	pl.sums = reduction.Narrowed(pl.sums, s.Inner().Count(), p.largestTerm(s))
	if inner := s.Inner(); len(inner.Axes) > 1 {
		if axis, factor := loneAxis(s); axis != space.None {
			summed, err := reduction.OneAxis(pl.Builder, pl.sums, s, factor, axis)
			if err != nil {
				return err
			}
			return pl.plan(p, summed)
		}
		if pl.sums == reduction.WideSum || p.fast || inner.Count() > pl.Target.Limits.Loop {
			return pl.joinInnerAxes(p, s)
		}
	}
	if err := pl.Afford(span(p, pl.sums, s, pl.order).cost()); err != nil {
		return err
	}
	if terms := reduction.TermsInI32(p.largestTerm(s)); pl.sums == reduction.WideSum && terms > 0 {
		return pl.inParts(p, s, space.FloorPow2(terms))
	}
	if p.epilogue.Checked { // which the merge does, here of one part
		return pl.inParts(p, s, s.Inner().Count())
	}
	return kernel.Splitter[Classified, Tiling]{
		Choose: func(piece space.Space) (*choice, error) { return pl.choose(p, piece) },
		Load:   load[Classified],
		Visit:  pl.run,
		Inner: func(piece space.Space) error {
			if len(piece.Inner().Axes) > 1 {
				return pl.joinInnerAxes(p, piece)
			}
			return pl.inParts(p, piece, piece.LongestInner(&pl.Target.Limits))
		},
	}.Split(s, &pl.Target.Limits)
}

// choose returns the kernel, and the order of the lines, with the best estimate.
func (pl planner) choose(p Product, s space.Space) (*choice, error) {
	inOrder := func(order launch.LineOrder) Gemm { return span(p, pl.sums, s, order).interleave(pl.Force().Interleave) }
	folded, spanning := fold(p, pl.sums, s), inOrder(pl.order)
	c, err := pl.chooseInOrder(folded, spanning, pl.order)
	if c == nil || pl.kernel != nil || pl.order != launch.LinesAsPays || !isEstimated(pl.Target, &c.Work.demand) {
		return c, err
	}
	reordered := inOrder(launch.LinesAsInOutput)
	if slices.Equal(reordered.Axes, spanning.Axes) {
		return c, nil
	}
	rival, err := pl.chooseInOrder(folded, reordered, launch.LinesAsInOutput)
	if rival != nil && isEstimated(pl.Target, &rival.Work.demand) && pl.estimate(rival).Time < pl.estimate(c).Time {
		return rival, nil
	}
	return c, err
}

func (pl planner) chooseInOrder(folded, spanning Gemm, order launch.LineOrder) (*choice, error) {
	problem := classified(pl.Target, folded, spanning)
	c, err := pl.chooseFor(problem)
	if c != nil {
		c.Work.class, c.Work.order = problem.Class, order
	}
	return c, err
}

func (pl planner) chooseFor(problem Classified) (*choice, error) {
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
	pl.Name(c.Work.class.String(), c.Name())
	if pl.sums != reduction.WideSum {
		pl.kernel, pl.order = c.Kernel, c.Work.order
	}
	strategy := pl.strategy(c)
	switch length := kernel.PartLength(g.terms(), strategy.Parts); {
	case strategy.Copies != [2]cost.Copy{}:
		return pl.packAndPlan(g, c.Work.Loads, strategy.Copies)
	case length < g.terms() && strategy.Head > 0:
		return pl.headAndTail(g, strategy.Head*c.Kernel.Info().Tile.M, length)
	case length < g.terms():
		pl.packed = true
		return pl.inParts(g.Product, g.Space, length)
	}
	return dispatch(pl.Builder, c)
}

// headAndTail plans the first rows with whole sums, and the rest with parts of the given length, to fill the last wave of workgroups.
func (pl planner) headAndTail(g Gemm, rows, length int) error {
	pl.packed = true
	whole := pl
	whole.parted = true
	if err := whole.plan(g.Product, g.Cut(g.mAxis(), 0, rows)); err != nil {
		return err
	}
	return pl.inParts(g.Product, g.Cut(g.mAxis(), rows, g.m().Size-rows), length)
}

// inParts cuts the sum into parts of the given length, and then adds them up.
func (pl planner) inParts(p Product, s space.Space, length int) error {
	s = s.WithInner()
	outermost, s := s.Take(len(s.Free().Axes))
	stepTerms := s.Inner().Count()
	s.Axes = append(s.Axes, outermost)
	length = max(length/stepTerms, 1)
	bare := reduction.Bare(reduction.Narrowed(pl.sums, length*stepTerms, p.largestTerm(s)))
	part, parts := p, pl
	part.epilogue = bare.Epilogue
	// Parts that are cut only to fit in i32 may still be too few to fill the device.
	parts.parted = bare.Operator == pl.sums && length < outermost.Size
	merge := reduction.Reduce{Operator: pl.sums, Epilogue: p.epilogue}
	return pl.InParts(s, steps.Parts{
		Length: length, DType: reduction.StateType(bare.Operator), Inputs: factors[:],
		Whole: func(s space.Space) error { return pl.plan(p, s) },
		Part:  func(s space.Space) error { return parts.plan(part, s) },
		Merge: func(s space.Space) error { return merge.Plan(pl.Builder, s) },
	})
}

// loneAxis returns an inner axis along which only one factor varies, or None. It can be summed in that factor first.
func loneAxis(s space.Space) (axis, factor int) {
	for axis, a := range slices.Backward(s.Axes) {
		for _, factor := range factors {
			if a.Inner && a.Strides[other(factor)] == 0 {
				return axis, factor
			}
		}
	}
	return space.None, space.None
}

// joinInnerAxes copies the factors in which the inner axes do not merge, for a sum that must be cut at any term.
func (pl planner) joinInnerAxes(p Product, s space.Space) error {
	defer pl.GiveBack(pl.Mark())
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
