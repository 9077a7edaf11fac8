package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/gather"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Blocked is a product whose B has blocks along k, and whose A is in aligned octets along k. B's positions count bytes.
type Blocked struct {
	Gemm     // with one axis for m, and one for n
	Spanning Gemm
	Format   tensor.DType
}

// BlockKernel is one way to run it.
type BlockKernel = kernel.Kernel[Blocked, Tiling]

type blockChoice = kernel.Choice[Blocked, Tiling]

var blockKernels kernel.Table[Blocked, Tiling]

// BlockKernels returns those that can be forced.
func BlockKernels() []launch.Candidate { return blockKernels.All() }

// blocksClass returns the name under which a profile can choose a kernel.
func blocksClass(g Gemm) string {
	const mostVectors, few = 2, 32
	switch rows := g.Keep(func(a space.Axis) bool { return !a.Inner && a.Strides[B] == 0 }).Count(); {
	case rows <= mostVectors:
		return kernel.BlocksVector.Class(g.dtype(A))
	case rows <= few:
		return kernel.BlocksFew.Class(g.dtype(A))
	}
	return kernel.BlocksMany.Class(g.dtype(A))
}

// planBlocks plans a product of floats by blocks, which has one inner axis.
func (p Product) planBlocks(b *steps.Builder, s space.Space) error {
	defer b.GiveBack(b.Mark())
	k := len(s.Axes) - 1
	if axis := s.BlockAxis(B); axis != k {
		return p.acrossBlocks(b, s, axis)
	}
	// A is small beside the work, so the kernels have one way to read it.
	if !s.Aligned(A, k, kernel.Octet) {
		dense := b.Scratch(s, A, s.Operands[A].DType, func(a space.Axis) bool { return a.Inner || a.Strides[A] != 0 })
		if err := elementwise.Copy(b, dense, A, s, A); err != nil {
			return err
		}
		s = dense
	}
	return blockPlanner{Builder: b, format: s.Operands[B].DType}.plan(p, s.InBlocks(B, k))
}

// acrossBlocks plans a product whose blocks lie across the sum, which no kernel takes. It expands a bounded piece of them at a time.
func (p Product) acrossBlocks(b *steps.Builder, s space.Space, axis int) error {
	const mostExpanded = 1 << 23
	length, bytes := s.Operands[B].DType.Block()
	along, s := s.Take(axis)
	s.Axes = append(slices.Clip(s.Axes), along)
	firstByte := s.Operands[B].Offset
	s.Operands[B].Offset = 0 // so that cuts count it in elements

	var plan func(space.Space) error
	plan = func(piece space.Space) error {
		defer b.GiveBack(b.Mark())
		last := len(piece.Axes) - 1
		if piece.Keep(space.Moves(B)).Count() > mostExpanded {
			isCuttable := func(a space.Axis) bool { return !a.Inner && a.Size > 1 && a.Strides[B] != 0 }
			if outer := slices.IndexFunc(piece.Axes[:last], isCuttable); outer != space.None {
				return piece.Halves(outer, plan)
			}
			if size := piece.Last().Size; size > length {
				half := size / length / 2 * length
				if err := plan(piece.Cut(last, 0, half)); err != nil {
					return err
				}
				return plan(piece.Cut(last, half, size-half))
			}
		}
		piece.Operands[B].Offset = firstByte + piece.Operands[B].Offset/length*bytes
		dense := b.Scratch(piece, B, piece.Operands[A].DType, space.Moves(B))
		expansion := space.Pair(dense, B, piece, B).Keep(space.Moves(Out))
		for i := range expansion.Axes {
			expansion.Axes[i].Inner = false
		}
		if err := b.Helper(func() error { return gather.Gather{}.Plan(b, expansion) }); err != nil {
			return err
		}
		return p.Plan(b, dense)
	}
	return plan(s)
}

// blockPlanner takes a product whose inner axis counts blocks down to dispatches. Each level of the recursion has its own copy.
type blockPlanner struct {
	*steps.Builder
	format tensor.DType
	kernel BlockKernel // chosen before the sum was split, or nil
}

func (pl blockPlanner) plan(p Product, s space.Space) error {
	s = s.WithInner()
	if err := pl.Afford(pl.inElements(span(p, reduction.RealSum, s, launch.LinesAsInFactor)).cost()); err != nil {
		return err
	}
	length, _ := pl.format.Block()
	limits := pl.Target.Limits
	limits.Loop = max(min(limits.Loop/(length/kernel.Unit), limits.Index/length), 1) // the kernels step by units, but count terms
	return kernel.Splitter[Blocked, Tiling]{
		Choose: func(piece space.Space) (*blockChoice, error) { return pl.choose(p, piece) },
		Load:   load[Blocked],
		Visit:  pl.run,
		Inner:  func(piece space.Space) error { return pl.inParts(p, piece, piece.LongestInner(&limits)) },
	}.Split(s, &limits)
}

// inElements returns g as the kernels see it: with the blocks as B, and with k counting terms.
func (pl blockPlanner) inElements(g Gemm) Gemm {
	if g.dtype(B) != tensor.U8 {
		g = g.transposed()
	}
	length, bytes := pl.format.Block()
	blocks := g.k().Size
	g.Space = g.Cut(g.kAxis(), 0, blocks*length)
	g.Axes[g.kAxis()].Strides[A], g.Operands[A].Further = 1, 0
	g.Axes[g.kAxis()].Strides[B], g.Operands[B].Further = 0, blocks*bytes-1
	return g
}

// inBlocks undoes inElements.
func (pl blockPlanner) inBlocks(g Gemm) space.Space {
	length, bytes := pl.format.Block()
	s := g.Cut(g.kAxis(), 0, g.k().Size/length)
	s.Axes[g.kAxis()].Strides[A], s.Operands[A].Further = length, length-1
	s.Axes[g.kAxis()].Strides[B], s.Operands[B].Further = bytes, bytes-1
	return s
}

func (pl blockPlanner) choose(p Product, s space.Space) (*blockChoice, error) {
	problem := Blocked{pl.inElements(fold(p, reduction.RealSum, s)), pl.inElements(span(p, reduction.RealSum, s, launch.LinesAsInFactor)), pl.format}
	if c, err := kernel.Try(pl.Builder, pl.kernel, problem); c != nil || err != nil {
		return c, err
	}
	return blockKernels.Choose(pl.Builder, problem, blocksClass(problem.Gemm))
}

// run adds the chosen kernel's dispatch, after splitting its sum if that pays.
func (pl blockPlanner) run(c *blockChoice) error {
	const partAlignment = 256 // terms: whole blocks, and whole slabs
	g := c.Work.Gemm
	pl.Name(blocksClass(g), c.Name())
	parts := c.Work.Hints.PartsOrForced(pl.Target, c.Groups, g.terms(), c.Force.Parts)
	if terms := space.RoundUp(space.CeilDiv(g.terms(), parts), partAlignment); terms < g.terms() && pl.kernel == nil {
		length, _ := pl.format.Block()
		pl.kernel = c.Kernel
		return pl.inParts(g.Product, pl.inBlocks(g), terms/length)
	}
	return dispatch(pl.Builder, c)
}

// inParts cuts the sum into parts of so many blocks, and then adds them up.
func (pl blockPlanner) inParts(p Product, s space.Space, blocks int) error {
	bare, part := reduction.Bare(reduction.RealSum), p
	part.epilogue = bare.Epilogue
	merge := reduction.Reduce{Operator: reduction.RealSum, Epilogue: p.epilogue}
	return pl.InParts(s, steps.Parts{
		Length: blocks, DType: reduction.StateType(bare.Operator), Inputs: factors[:],
		Whole: func(s space.Space) error { return pl.plan(p, s) },
		Part:  func(s space.Space) error { return pl.plan(part, s) },
		Merge: func(s space.Space) error { return merge.Plan(pl.Builder, s) },
	})
}
