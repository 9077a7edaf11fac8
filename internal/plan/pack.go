package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// packing is the form into which a factor is copied before a product. The zero value leaves it alone.
type packing struct {
	dtype  tensor.DType
	alongK bool
	parts  bool // three bf16 parts of each element, side by side along k
}

// worthPacking is how many times each element must be used for a copy to cost less than it saves.
const worthPacking = 512

// packing decides which factors to copy into aligned scratch memory: those that
// the kernel cannot read as they are, and those that it would read slowly many times.
func (g gemm) packing(c *choice[gemm]) (forms [2]packing) {
	run, matrixType := c.steering["vector"], tensor.DType(c.steering["matrix"])
	if run == 0 {
		return forms
	}
	for i := range forms {
		operand, form := A+i, packing{g.dtype(A + i), g.alongK(A + i), false}
		own, uses := g.Space.Axes[g.ownAxis(operand)].Size, g.Space.Axes[g.ownAxis(B-i)].Size
		reused := uses >= worthPacking && own*g.k().Size >= 1<<16
		wanted := reused && !g.Space.Aligned(operand, g.fastAxis(operand), run)
		switch {
		case matrixType == tensor.I8: // hardware transposes fragments only of 16-bit types
			wanted, form.alongK = wanted || reused && !form.alongK, true
		case reused && own >= 128 && g.k().Size >= 1024:
			// Across k, a slab's lines are whole cache lines: a fifth faster on tensor cores.
			wanted, form.alongK = wanted || form.alongK && matrixType != 0 && uses >= 8*worthPacking, false
		}
		if mode := c.steering["pack"]; mode != 0 {
			wanted, form.alongK = mode > 1, mode == 2
		}
		if own == 1 || g.k().Size == 1 { // a single line can lie only one way
			form.alongK = g.alongK(operand)
		}
		wanted = wanted && !g.packed
		if matrixType != 0 {
			form.parts = min(g.dtype(A), g.dtype(B)) == tensor.F32
			if matrixType != tensor.I8 {
				form.dtype = matrixType
			}
			fast := g.Space.Axes[g.fastAxis(operand)]
			wanted = wanted || form.parts || form.dtype != g.dtype(operand) || fast.Size > 1 && fast.Strides[operand] != 1
		}
		if wanted {
			forms[i] = form
		}
	}
	return forms
}

func (b *builder) packAndRun(g gemm, forms [2]packing) error {
	source := g
	for i, form := range forms {
		if form == (packing{}) {
			continue
		}
		packed, err := b.pack(source, A+i, form)
		if err != nil {
			return err
		}
		g.Space = g.Space.Without(A + i)
		g.Space.Adopt(A+i, packed, A+i)
		if zero := []*int{&g.ZeroA, &g.ZeroB}[i]; form.dtype.IsFloat() {
			*zero = 0
		}
	}
	if forms[0].parts {
		g.Space.Axes[g.kAxis()].Size *= 3
	}
	g.packed = true
	return b.product(g.Product, g.Space)
}

// pack copies a factor, without expanding its broadcast batch axes, and returns g's space with the copy in its place.
func (b *builder) pack(g gemm, operand int, form packing) (space.Space, error) {
	// a·b ≈ low(a)·high(b) + high(a)·low(b) + high(a)·high(b), with the small terms first.
	// Only the last term sees infinities and NaN, so that none meets a low part of zero.
	parts := []Operation{Copy}
	if form.parts {
		parts = [][]Operation{{lowPart, finiteHighPart, highPart}, {finiteHighPart, lowPart, highPart}}[operand-A]
	}
	order := []int{g.ownAxis(operand), g.kAxis()}
	if form.alongK {
		slices.Reverse(order)
	}
	for axis, a := range slices.Backward(g.batch()) {
		if a.Strides[operand] != 0 {
			order = append(order, axis)
		}
	}
	to, stride := g.Space.Without(operand), 1
	for i, axis := range order {
		to.Axes[axis].Strides[operand] = stride
		if stride *= to.Axes[axis].Size; axis == g.kAxis() {
			stride *= len(parts)
		}
		if i == 0 {
			stride = space.RoundUp(stride, 64/form.dtype.Size())
		}
	}
	to.Operands[operand] = b.take(form.dtype, stride)

	var zero Quantization
	if form.dtype.IsFloat() && !g.dtype(operand).IsFloat() {
		zero = Quantization{1, []int{g.ZeroA, g.ZeroB}[operand-A]}
	}
	for i, part := range parts {
		s := pair(to.Cut(g.kAxis(), i*g.k().Size, g.k().Size), operand, g.Space, operand).Keep(isWritten)
		if err := b.helper(func() error { return Elementwise{Operation: part, QA: zero}.plan(b, s) }); err != nil {
			return to, err
		}
	}
	return to, nil
}
