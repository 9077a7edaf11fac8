package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// A product's operands, after Out, A and B.
const (
	C = iota + 3
	AScale
	BScale
)

// Product is Out = Finish(Alpha × AScale × BScale × Σ (A - ZeroA)(B - ZeroB) + Beta × C),
// summed over the inner axes. Without B it is a plain sum.
type Product struct {
	Space        space.Space
	Alpha, Beta  float64
	ZeroA, ZeroB int
	Finish       Finish
	Fast         bool // f32 may be split into bf16 parts

	integer    bool   // the sums are in integers
	neverWraps bool   // and become real values, but may pass i32: see wide.go
	kernel     string // chosen before the operands were packed or the sum was split
	packed     bool
	parted     bool
}

func (p Product) walk() space.Space { return p.Space }

func (p Product) plan(b *builder, s space.Space) error {
	p.joinScales()
	p.integer = !s.Operands[A].DType.IsFloat() && !s.Operands[B].DType.IsFloat()
	p.neverWraps = p.integer && !p.exact()
	if s.Keep(isInner).Count() == 0 { // the factors are empty, and their scales may be too
		p.integer, p.neverWraps = p.exact(), false
		s = free(s).Without(A, B, AScale, BScale)
		s.Axes = append(s.Axes, space.Axis{Inner: true})
	}
	return b.product(p, s)
}

// exact reports whether the epilogue is in integers too, modulo 2³².
func (p Product) exact() bool {
	o := &p.Space.Operands
	integerOperands := !o[Out].DType.IsFloat() && !o[C].DType.IsFloat() && !o[AScale].Present() && !o[BScale].Present()
	return p.integer && integerOperands && isInt32(p.Alpha) && isInt32(p.Beta) && p.Finish.keepsIntegers()
}

// narrowSumType returns the type in which all but the wide kernel add.
func (p Product) narrowSumType() tensor.DType {
	if p.integer {
		return tensor.I32
	}
	return tensor.F32
}

// sumType returns the type that holds a sum of so many terms of s's factors.
func (p Product) sumType(s space.Space, terms int) tensor.DType {
	if p.needsWide(s, terms) {
		return space.Quad
	}
	return p.narrowSumType()
}

// bare returns the same sum with no epilogue.
func (p Product) bare() Product {
	p.Alpha, p.Beta, p.Finish = 1, 0, Finish{}
	return p
}

// overSums returns the product that adds up finished sums, and applies p's epilogue.
func (p Product) overSums() Product {
	return Product{Alpha: p.Alpha, Beta: p.Beta, Finish: p.Finish, integer: p.integer, neverWraps: p.neverWraps}
}

func (b *builder) product(p Product, s space.Space) error {
	defer b.giveBack(b.held)
	s = withInner(s)
	p.neverWraps = p.needsWide(s, s.Keep(isInner).Count())
	if len(s.Keep(isInner).Axes) > 1 {
		return b.reduceInnerAxes(p, s)
	}
	if err := b.afford(fold(p, s).cost()); err != nil {
		return err
	}
	if p.neverWraps && p.termsInI32(s) > 0 {
		return b.splitSum(p, s, floorPow2(p.termsInI32(s)))
	}
	pick := func(piece space.Space) (*choice[gemm], error) { return b.chooseGemm(fold(p, piece)) }
	load := func(piece space.Space, c *choice[gemm]) space.Load {
		return space.Load{Groups: c.groups, Indices: free(piece).Count(), Cost: c.problem.cost()}
	}
	return split(b, s, pick, load, b.runGemm, func(piece space.Space) error {
		k := len(piece.Axes) - 1
		length := space.Half(piece.Last().Size)
		for length > 1 && piece.Cut(k, 0, length).Overflow(&b.target.Limits, func(space.Space) space.Load { return space.Load{} }) == k {
			length = space.Half(length)
		}
		return b.splitSum(p, piece, length)
	})
}

// runGemm adds the chosen kernel's dispatch, after packing its operands or splitting its sum if that pays.
func (b *builder) runGemm(c *choice[gemm]) error {
	defer b.giveBack(b.held)
	g := c.problem
	class, _ := g.classify(b.target)
	b.name(class, c.name)
	g.kernel = c.name
	if forms := g.packing(c); forms != [2]packing{} {
		return b.packAndRun(g, forms)
	}
	if length := g.partLength(b.target, c); length < g.k().Size {
		return b.splitSum(g.Product, g.Space, length)
	}
	return b.addGemm(c)
}

// splitSum cuts the inner axis into parts of the given length, which become one
// more batch axis, and then adds up the parts in a fixed order.
func (b *builder) splitSum(p Product, s space.Space, length int) error {
	defer b.giveBack(b.held)
	k, total := len(s.Axes)-1, s.Last().Size
	parts, outputs := space.CeilDiv(total, length), free(s).Count()
	sumType := p.sumType(s, length)
	if outputs > 1 && outputs > b.target.Limits.Range/space.SizeOf(sumType)/parts { // bound the temporary
		axis := slices.IndexFunc(s.Axes, func(a space.Axis) bool { return a.Size > 1 })
		size := s.Axes[axis].Size
		if err := b.product(p, s.Cut(axis, 0, space.Half(size))); err != nil {
			return err
		}
		return b.product(p, s.Cut(axis, space.Half(size), size-space.Half(size)))
	}

	partAxis := space.Axis{Size: parts}
	partAxis.Strides[A], partAxis.Strides[B] = length*s.Last().Strides[A], length*s.Last().Strides[B]
	all := s.Simplify().Keep(isFree)
	all.Axes = slices.Concat([]space.Axis{partAxis}, all.Axes, s.Axes[k:])
	sums := b.scratch(all.Pick(Out, A, B), Out, sumType, isFree)
	k = len(sums.Axes) - 1
	part := p.bare()
	// Parts that are cut only to fit in i32 may be too few to fill the device.
	part.parted = !p.neverWraps || sumType == space.Quad
	if err := b.product(part, sums.Cut(0, 0, total/length).Cut(k, 0, length)); err != nil {
		return err
	}
	if rest := total % length; rest > 0 {
		if err := b.product(part, sums.Cut(0, total/length, 1).Cut(k, 0, rest)); err != nil {
			return err
		}
	}

	final := all.Without(A, B)
	final.Adopt(A, sums, Out)
	final = free(final)
	final.Axes[0].Inner = true
	return b.helper(func() error { return b.product(p.overSums(), final) })
}

// reduceInnerAxes plans a product whose inner axes do not merge into one.
func (b *builder) reduceInnerAxes(p Product, s space.Space) error {
	// An axis along which only one factor varies is summed in that factor first.
	for axis, a := range slices.Backward(s.Axes) {
		for _, operand := range []int{A, B} {
			if a.Inner && a.Strides[A+B-operand] == 0 && s.Operands[operand].Present() {
				return b.sumFactor(p, s, operand, axis)
			}
		}
	}
	// Otherwise strides cannot express the contraction, and a factor is copied.
	for _, operand := range []int{A, B} {
		if len(s.Keep(isInner).Pick(-1, operand).Merge().Axes) > 1 {
			dense := b.scratch(s, operand, s.Operands[operand].DType, func(a space.Axis) bool { return a.Strides[operand] != 0 })
			if err := b.helper(func() error { return b.copy(pair(dense, operand, s, operand).Keep(isWritten)) }); err != nil {
				return err
			}
			s = dense
		}
	}
	return b.product(p, s.Merge())
}

// sumFactor replaces a factor by its sum along one inner axis.
func (b *builder) sumFactor(p Product, s space.Space, operand, axis int) error {
	summed := s.Cut(axis, 0, 1)
	alone := Product{Alpha: 1, integer: p.integer, neverWraps: p.neverWraps}
	sumType := alone.sumType(s.Pick(-1, operand), s.Axes[axis].Size)
	summed = b.scratch(summed, operand, sumType, func(a space.Axis) bool { return a.Size > 1 && a.Strides[operand] != 0 })
	sum := pair(summed, operand, s, operand)
	for i := range sum.Axes {
		sum.Axes[i].Size, sum.Axes[i].Inner = s.Axes[i].Size, i == axis
	}
	sum = sum.Keep(func(a space.Axis) bool { return a.Inner || isWritten(a) })
	if err := b.product(alone, sum); err != nil {
		return err
	}
	return b.product(p, summed)
}
