package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// arithmetic is that in which terms are added.
type arithmetic uint8

const (
	realSums    arithmetic = iota
	integerSums            // in i32: they fit, or are meant to wrap
	// wideSums become real values, and must not wrap. As long a stretch of terms as cannot
	// pass i32 runs on the usual kernels. Beyond that, sums have 128 bits.
	wideSums
)

// dtype returns the type that holds a sum.
func (a arithmetic) dtype() tensor.DType {
	return [...]tensor.DType{realSums: tensor.F32, integerSums: tensor.I32, wideSums: space.Quad}[a]
}

// planner is the state of the recursion that takes a product down to dispatches. Each level has its own copy.
type planner struct {
	*steps.Builder
	sums   arithmetic
	kernel Kernel // chosen before the factors were packed or the sum was split, or nil
	packed bool
	parted bool
}

// sumsOf returns the arithmetic that is enough for so many terms.
func (pl planner) sumsOf(p Product, s space.Space, terms int) arithmetic {
	if pl.sums == wideSums && terms <= p.termsInI32(s) {
		return integerSums
	}
	return pl.sums
}

func (pl planner) plan(p Product, s space.Space) error {
	defer pl.GiveBack(pl.Mark())
	s = s.WithInner()
	pl.sums = pl.sumsOf(p, s, s.Inner().Count())
	if len(s.Inner().Axes) > 1 {
		return pl.joinInnerAxes(p, s)
	}
	if err := pl.Afford(fold(p, pl.sums, s).cost()); err != nil {
		return err
	}
	if pl.sums == wideSums && p.termsInI32(s) > 0 {
		return pl.inParts(p, s, space.FloorPow2(p.termsInI32(s)))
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
	if pl.sums == wideSums {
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
	if pl.sums != wideSums {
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
	partSums := pl.sumsOf(p, s, length)
	part, parts := p, pl
	part.epilogue = epilogue.Bare(pl.sums != realSums)
	// Parts that are cut only to fit in i32 may still be too few to fill the device.
	parts.parted = partSums == pl.sums
	return pl.InParts(s, steps.Parts{
		Length: length, DType: partSums.dtype(), Inputs: factors[:],
		Whole: func(s space.Space) error { return pl.plan(p, s) },
		Part:  func(s space.Space) error { return parts.plan(part, s) },
		Merge: func(s space.Space) error { return pl.addUp(p.epilogue, s) },
	})
}

// addUp plans the sum of A alone.
func (pl planner) addUp(e epilogue.Affine, s space.Space) error {
	return planner{Builder: pl.Builder, sums: pl.sums}.plan(Product{epilogue: e}, s)
}

// joinInnerAxes plans a product whose inner axes do not merge into one.
func (pl planner) joinInnerAxes(p Product, s space.Space) error {
	// An axis along which only one factor varies is summed in that factor first.
	for axis, a := range slices.Backward(s.Axes) {
		for _, factor := range factors {
			if a.Inner && a.Strides[other(factor)] == 0 && s.Operands[factor].Present() {
				return pl.sumFactor(p, s, factor, axis)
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

// sumFactor replaces a factor by its sum along one inner axis.
func (pl planner) sumFactor(p Product, s space.Space, factor, axis int) error {
	dtype := pl.sumsOf(Product{}, s.Pick(space.None, factor), s.Axes[axis].Size).dtype()
	summed := pl.Scratch(s.Cut(axis, 0, 1), factor, dtype, func(a space.Axis) bool { return a.Size > 1 && a.Strides[factor] != 0 })
	sum := space.Pair(summed, factor, s, factor)
	for i := range sum.Axes {
		sum.Axes[i].Size, sum.Axes[i].Inner = s.Axes[i].Size, i == axis
	}
	sum = sum.Keep(func(a space.Axis) bool { return a.Inner || a.Strides[Out] != 0 })
	if err := pl.addUp(epilogue.Bare(pl.sums != realSums), sum); err != nil {
		return err
	}
	return pl.plan(p, summed)
}
