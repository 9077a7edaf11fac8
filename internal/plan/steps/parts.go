package steps

import (
	"slices"

	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Parts is a way to cut the one inner axis of a space into parts. They become one more
// free axis, whose results go to a temporary, and are then merged in a fixed order.
type Parts struct {
	Length int
	DType  tensor.DType // of a part's result
	Inputs []int        // the operands that the parts read; the rest wait for the merge

	Whole func(space.Space) error // plans some of the outputs from the start
	Part  func(space.Space) error
	Merge func(space.Space) error // its input is the parts' results, along its inner axis
}

// InParts plans s in parts.
func (b *Builder) InParts(s space.Space, p Parts) error {
	defer b.GiveBack(b.Mark())
	inner := s.Last()
	parts, outputs := inner.Pieces(p.Length), s.Free().Count()
	mostOutputs := b.Target.Limits.Range / space.SizeOf(p.DType) / parts.Size // which bounds the temporary
	if outputs > max(mostOutputs, 1) {
		outermost := slices.IndexFunc(s.Axes, func(a space.Axis) bool { return a.Size > 1 })
		return s.Halves(outermost, p.Whole)
	}

	const partAxis = 0
	all := s.Simplify().Free()
	all.Axes = slices.Concat([]space.Axis{parts}, all.Axes, []space.Axis{inner})
	results := b.Scratch(all.Pick(append([]int{space.Out}, p.Inputs...)...), space.Out, p.DType, space.IsFree)
	if err := results.WholePieces(partAxis, inner.Size, p.Length, p.Part); err != nil {
		return err
	}

	merge := all.Without(p.Inputs...)
	merge.Adopt(space.In, results, space.Out)
	merge = merge.Free()
	merge.Axes[partAxis].Inner = true
	return b.Helper(func() error { return p.Merge(merge) })
}
