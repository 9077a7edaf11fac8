package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// packing is the form in which a factor can be copied to aligned scratch memory before a product.
type packing struct {
	factor  int
	dtype   tensor.DType
	inParts bool         // the bf16 parts of each f32, side by side along k
	choices cost.Choices // without NoCopy if the kernel cannot read the factor as it is
	copy    cost.Copy    // the one chosen
	loads   Loads
}

func (g Gemm) packing(factor int, loads Loads) packing {
	form := packing{factor: factor, dtype: g.dtype(factor), inParts: loads.DType != 0 && g.hasFactor(tensor.F32), loads: loads}
	if loads.Copies != [2]cost.Copy{} {
		form.choices[cost.NoCopy], form.choices[loads.Copies[factor-A]] = true, true
		return form
	}
	if loads.DType.IsFloat() { // the kernel turns u8 into i8 by itself
		form.dtype = loads.DType
	}
	isOneLine, alongK := g.count(ownRole(factor)) == 1 || g.terms() == 1, g.alongK(factor) // one line can lie only one way
	form.choices = cost.Choices{
		cost.NoCopy:     !form.inParts && form.dtype == g.dtype(factor),
		cost.CopyAlong:  !isOneLine || alongK,
		cost.CopyAcross: !isOneLine && loads.DType != tensor.I8 || isOneLine && !alongK,
	}
	return form
}

// allowedCopies returns the copies that may be made of the chosen kernel's i-th factor.
func (pl planner) allowedCopies(c *choice, i int) cost.Choices {
	if c.Work.Loads == (Loads{}) {
		return cost.Only(cost.NoCopy)
	}
	choices := c.Work.Gemm.packing(factors[i], c.Work.Loads).choices
	switch forced := c.Force.Packing; {
	case pl.packed || forced == launch.PackIfNeeded || c.Work.Gemm.hasWindows(factors[i]):
		return cost.Only(choices.First())
	case forced == launch.PackAlongK && choices[cost.CopyAlong]:
		return cost.Only(cost.CopyAlong)
	case forced == launch.PackAcrossK && choices[cost.CopyAcross]:
		return cost.Only(cost.CopyAcross)
	case forced != launch.PackIfItPays:
		choices[cost.NoCopy] = false
	}
	return choices
}

// hasWindows reports whether a factor's elements overlap, as sliding windows do, so that a copy would be larger than its memory.
func (g Gemm) hasWindows(factor int) bool {
	return g.Keep(space.Moves(factor)).Count() > g.reach(factor)
}

// reach returns the elements from a factor's lowest to its highest.
func (g Gemm) reach(factor int) int {
	reach := 1
	for _, a := range g.Axes {
		reach += (a.Size - 1) * space.Abs(a.Strides[factor])
	}
	return reach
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

// packAndPlan makes the copies, and plans their product.
func (pl planner) packAndPlan(g Gemm, loads Loads, copies [2]cost.Copy) error {
	p, s := g.Product, g.Space
	for i, factor := range factors {
		form := g.packing(factor, loads)
		if form.copy = copies[i]; form.copy == cost.NoCopy {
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
	s.Axes[g.kAxis()].Size *= len(g.packing(A, loads).parts())
	pl.packed = true
	return pl.plan(p, s)
}

// layOut returns g's space with room for a factor's copy in its place.
func (pl planner) layOut(g Gemm, form packing) space.Space {
	packed, elements := g.packed(form)
	packed.Operands[form.factor] = pl.Take(form.dtype, elements)
	return packed.Space
}

// packed returns g with the strides of a factor's copy, and the elements that it takes. Its broadcast batch axes are not expanded.
func (g Gemm) packed(form packing) (Gemm, int) {
	const lineBytes = 64 // at whose multiples each line starts, unless it is shorter or is read an element at a time
	innermostFirst := []role{ownRole(form.factor), ofSum, ofBatch}
	if form.copy == cost.CopyAlong {
		slices.Reverse(innermostFirst[:2])
	}
	if form.loads.Interleaved {
		innermostFirst = []role{ofBatch, ownRole(form.factor), ofSum}
	}
	packed, stride := g, 1
	packed.Space = g.Without(form.factor)
	for _, r := range innermostFirst {
		for axis, a := range slices.Backward(g.Axes) {
			if g.roleOf(axis) == r && (r != ofBatch || a.Strides[form.factor] != 0) {
				packed.Axes[axis].Strides[form.factor] = stride
				stride *= a.Size
			}
		}
		if r == ofSum {
			stride *= len(form.parts())
		}
		if r == innermostFirst[0] && form.loads.Run > 1 {
			stride = space.RoundUp(stride, max(min(lineBytes/form.dtype.Size(), space.CeilPow2(stride)), form.loads.Run))
		}
	}
	packed.Operands[form.factor] = space.Operand{Slot: launch.Scratch, DType: form.dtype}
	return packed, stride
}

// afterCopy returns the product as it would be with the one copy of a factor that suits an untiled kernel.
func (w Tiling) afterCopy(factor int) Gemm {
	form := w.Gemm.packing(factor, w.Loads)
	form.copy = w.Loads.Copies[factor-A]
	packed, _ := w.Gemm.packed(form)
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
