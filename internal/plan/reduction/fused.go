package reduction

import (
	"math"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Fused reduces a formula of its inputs, which count from X, over any number of inner axes.
type Fused struct {
	Reduce
	Formula *formula.Formula
}

func (f Fused) inputs() kernel.Inputs { return kernel.InputsUpTo(f.Formula.InputCount()) }

// position returns the operand, with no memory, whose place is an element's among its result's terms.
func (f Fused) position() int { return X + len(f.inputs()) }

// Plan implements plan.Problem.
func (f Fused) Plan(b *steps.Builder, s space.Space) error {
	if s.Inner().Count() == 0 {
		return f.Reduce.Plan(b, s.Pick(Out))
	}
	if err := b.Afford(f.cost(s)); err != nil {
		return err
	}
	f.Reduce = f.within(s, s.Inner().Count(), f.largestTerm())
	if countsPositions(f.Operator) {
		s = s.Without(f.position())
		for axis, stride := len(s.Axes)-1, 1; axis >= 0; axis-- {
			if a := &s.Axes[axis]; a.Inner {
				a.Strides[f.position()], stride = stride, stride*a.Size
			}
		}
	}
	return fusedPlanner{Builder: b, Fused: f}.plan(s)
}

func (f Fused) largestTerm() int { return epilogue.Magnitude(f.Formula.DType()) }

func (f Fused) cost(s space.Space) int { return space.Times(s.Count(), kernel.ElementCost(f.Formula)) }

// fusedPlanner is the state of the recursion that takes a Fused down to dispatches. Each level has its own copy.
type fusedPlanner struct {
	*steps.Builder
	Fused
	likeness
	parted bool // the terms have been cut so as to fill the device
}

func (pl fusedPlanner) plan(s space.Space) error {
	limits := pl.Target.Limits
	limits.Loop = math.MaxInt // one loop takes all the inner axes, and run bounds that
	return kernel.Splitter[terms, tiling]{
		Choose: func(piece space.Space) (*fusedChoice, error) {
			return fusedKernels.Choose(pl.Builder, terms{pl.Fused, piece.WithInner(), pl.likeness}, fusedClass)
		},
		Load:  func(c *fusedChoice) space.Load { return c.Work.load(c.Groups) },
		Visit: pl.run,
		Inner: pl.cutToFit,
	}.Split(s.WithInner(), &limits)
}

// cutToFit takes a piece with an inner axis that is too long for one binding or one submission.
func (pl fusedPlanner) cutToFit(s space.Space) error {
	limits := pl.Target.Limits
	limits.Loop = math.MaxInt
	load := func(s space.Space) space.Load { return space.Load{Cost: pl.cost(s)} }
	axis := s.Overflow(&limits, load)
	length := space.Half(s.Axes[axis].Size)
	for length > 1 && s.Cut(axis, 0, length).Overflow(&limits, load) == axis {
		length = space.Half(length)
	}
	return pl.inParts(s, axis, length)
}

// run adds the chosen kernel's dispatch, or cuts the terms into parts if that pays or the loop is too long.
func (pl fusedPlanner) run(c *fusedChoice) error {
	pl.Name(fusedClass, c.Name())
	w := c.Work
	parts := space.CeilDiv(w.tilesEach(), pl.longestLoop())
	if !pl.parted {
		parts = max(parts, w.partsToFill, c.Force.Parts)
	}
	outermost := len(w.Free().Axes)
	size := w.Axes[outermost].Size
	if parts == 1 || size == 1 {
		return pl.dispatch(c)
	}
	length := space.CeilDiv(size, parts)
	if aligned := kernel.PartLength(size, parts); outermost == len(w.Axes)-1 && aligned < size {
		length = aligned
	}
	pl.parted = parts <= size
	return pl.inParts(w.Space, outermost, length)
}

// keepsDigits is the most terms for a running f32 state.
const keepsDigits = 4096

// longestLoop returns the most tiles for one thread.
func (pl fusedPlanner) longestLoop() int {
	return max(min(pl.Target.Limits.Loop/(1+kernel.Quad*pl.Formula.Loops()), keepsDigits), 1)
}

func (pl fusedPlanner) inParts(s space.Space, axis, length int) error {
	part := pl
	part.isPart = true
	if axis == len(s.Axes)-1 {
		part.uncutTerms = s.Last().Size
	}
	cut, s := s.Take(axis)
	s.Axes = append(s.Axes, cut)
	part.Reduce = Bare(Narrowed(pl.Operator, s.Cut(len(s.Axes)-1, 0, length).Inner().Count(), pl.largestTerm()))
	planPart := func(s space.Space) error {
		part.keepsPartAxis = s.Axes[0].Size == 1
		return part.plan(s)
	}
	merge := planner{Builder: pl.Builder, Reduce: pl.Reduce} // with no span: the states hold their positions
	// A CPU driver merges a few states sooner than it would compile and start a kernel to share them out.
	merge.parted = pl.Target.CPU && space.CeilDiv(cut.Size, length) <= keepsDigits
	return pl.InParts(s, steps.Parts{
		Length: length, DType: StateType(part.Operator), Inputs: append(pl.inputs(), pl.position()),
		Whole: pl.plan, Part: planPart, Merge: merge.plan,
	})
}

func (pl fusedPlanner) dispatch(c *fusedChoice) error {
	w := c.Work
	d := pl.Start(c.Specialized, w.load(c.Groups))
	d.Bind(w.Space, Out)
	d.BindReport(w.Space, pl.Epilogue.Failure(w.Space))
	for _, input := range pl.inputs() {
		d.Bind(w.Space, input)
	}
	push := &shaders.ReduceFormulaPush{
		Items: uint32(w.counted.Free().Count()), Tiles: uint32(w.counted.Inner().Count()),
		Width: int32(w.width), Height: int32(w.height), Starts: d.At,
	}
	push.Starts[pl.position()] = int32(w.Operands[pl.position()].Offset)
	steps.Set(d, &push.Alpha, pl.Epilogue.Alpha)
	kernel.SetLiterals(d, pl.Formula)
	d.Table(w.counted.Axes, w.operands(), push.Axes[:])
	return d.Add(shaders.Words(push), w.Space)
}
