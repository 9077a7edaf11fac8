package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// packing is the form in which a factor is copied to aligned scratch memory before a product.
type packing struct {
	wanted  bool
	factor  int
	dtype   tensor.DType
	alongK  bool
	inParts bool // the bf16 parts of each f32, side by side along k
}

// packing decides whether to copy a factor: if the kernel cannot read it as it is, or would read it slowly many times.
func (pl planner) packing(c *choice, factor int) packing {
	g, loads := c.Work.Gemm, c.Work.Loads
	if loads == (Loads{}) {
		return packing{}
	}
	form := packing{factor: factor, dtype: g.dtype(factor)}
	form.wanted, form.alongK = g.worthPacking(factor, loads)
	if forced := c.Force.Packing; forced != launch.PackIfItPays {
		form.wanted, form.alongK = forced != launch.PackIfNeeded, forced == launch.PackAlongK
	}
	if isOneLine := g.Axes[g.ownAxis(factor)].Size == 1 || g.k().Size == 1; isOneLine { // it can lie only one way
		form.alongK = g.alongK(factor)
	}
	if pl.packed {
		form.wanted = false
	}
	if loads.DType == 0 {
		return form
	}

	form.inParts = g.hasFactor(tensor.F32)
	if loads.DType.IsFloat() { // the kernel turns u8 into i8 by itself
		form.dtype = loads.DType
	}
	fast := g.Axes[g.fastAxis(factor)]
	hasGaps := fast.Size > 1 && fast.Strides[factor] != 1
	form.wanted = form.wanted || form.inParts || form.dtype != g.dtype(factor) || hasGaps
	return form
}

// worthPacking reports whether a copy would cost less than it saves, and which way a copy should lie.
func (g Gemm) worthPacking(factor int, loads Loads) (pays, alongK bool) {
	const (
		usesToPay        = 512 // of each element
		usesToPayTurning = 8 * usesToPay
		leastElements    = 1 << 16
		// From these sizes, a slab's lines across k are whole cache lines: a fifth faster on tensor cores.
		longLine, longSum = 128, 1024
	)
	own, uses, k := g.Axes[g.ownAxis(factor)].Size, g.Axes[g.ownAxis(other(factor))].Size, g.k().Size
	reused := uses >= usesToPay && own*k >= leastElements
	misaligned := !g.inRuns(factor, loads.Run)
	switch {
	case loads.DType == tensor.I8: // hardware transposes fragments only of 16-bit types
		return reused && (misaligned || !g.alongK(factor)), true
	case reused && own >= longLine && k >= longSum:
		worthTurning := g.alongK(factor) && loads.DType != 0 && uses >= usesToPayTurning
		return misaligned || worthTurning, false
	}
	return reused && misaligned, g.alongK(factor)
}

// parts returns the functions whose results stand side by side in the copy.
//
// a·b ≈ low(a)·high(b) + high(a)·low(b) + high(a)·high(b), with the small terms first.
// Only the last term sees infinities and NaN, so that none meets a low part of zero.
func (form packing) parts() []function.ID {
	switch {
	case !form.inParts:
		return []function.ID{function.Copy}
	case form.factor == A:
		return []function.ID{function.LowPart, function.FiniteHighPart, function.HighPart}
	}
	return []function.ID{function.FiniteHighPart, function.LowPart, function.HighPart}
}

// packAndPlan copies the factors that are wanted, and plans the product of the copies.
func (pl planner) packAndPlan(g Gemm, a, b packing) error {
	p, s := g.Product, g.Space
	for _, form := range []packing{a, b} {
		if !form.wanted {
			continue
		}
		packed := pl.layOut(g, form)
		if err := pl.pack(g, packed, form); err != nil {
			return err
		}
		s = s.Without(form.factor)
		s.Adopt(form.factor, packed, form.factor)
		if form.dtype.IsFloat() { // the copy has had it taken off
			*p.zero(form.factor) = scalar.Zero
		}
	}
	s.Axes[g.kAxis()].Size *= len(a.parts())
	pl.packed = true
	return pl.plan(p, s)
}

// layOut returns g's space with room for a factor's copy in its place. Its broadcast batch axes are not expanded.
func (pl planner) layOut(g Gemm, form packing) space.Space {
	const lineBytes = 64 // at whose multiples each line starts
	innermostFirst := []int{g.ownAxis(form.factor), g.kAxis()}
	if form.alongK {
		slices.Reverse(innermostFirst)
	}
	for axis, a := range slices.Backward(g.batch()) {
		if a.Strides[form.factor] != 0 {
			innermostFirst = append(innermostFirst, axis)
		}
	}
	packed, stride := g.Without(form.factor), 1
	for _, axis := range innermostFirst {
		packed.Axes[axis].Strides[form.factor] = stride
		stride *= packed.Axes[axis].Size
		if axis == g.kAxis() {
			stride *= len(form.parts())
		}
		if axis == innermostFirst[0] {
			stride = space.RoundUp(stride, lineBytes/form.dtype.Size())
		}
	}
	packed.Operands[form.factor] = pl.Take(form.dtype, stride)
	return packed
}

// pack fills a factor's copy.
func (pl planner) pack(g Gemm, packed space.Space, form packing) error {
	k := g.k().Size
	for i, part := range form.parts() {
		to := packed.Cut(g.kAxis(), i*k, k)
		s := space.Pair(to, form.factor, g.Space, form.factor).Keep(space.Moves(Out))
		if err := elementwise.Convert(pl.Builder, s, part, *g.zero(form.factor)); err != nil {
			return err
		}
	}
	return nil
}
