package steps

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Parts is a way to cut the last inner axis of a space into parts. They become one more
// free axis, whose results go to a temporary, and are then merged in a fixed order.
type Parts struct {
	Length int
	DType  tensor.DType // of a part's result
	Inputs []int        // the operands that the parts read; the rest wait for the merge

	Whole func(space.Space) error // plans some of the outputs from the start
	Part  func(space.Space) error
	Merge func(space.Space) error // its input is the parts' results, along its inner axis
}

const partAxis = 0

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

	all := s.Simplify().Free()
	all.Axes = slices.Concat([]space.Axis{parts}, all.Axes, s.Inner().Axes)
	results := b.partResults(all.Pick(append([]int{space.Out}, p.Inputs...)...), p.DType, inner.Size%p.Length != 0)
	if err := results.WholePieces(partAxis, inner.Size, p.Length, p.Part); err != nil {
		return err
	}

	merge := all.Without(p.Inputs...)
	merge.Adopt(space.In, results, space.Out)
	merge = merge.Free()
	merge.Axes[partAxis].Inner = true
	return b.Helper(func() error { return p.Merge(merge) })
}

// partResults returns s with a new buffer for its output. A shorter last part has a dispatch of its own,
// which runs beside the others only if their bindings do not meet, so then the parts lie apart.
func (b *Builder) partResults(s space.Space, dtype tensor.DType, lastIsShorter bool) space.Space {
	mark, apart := b.Mark(), launch.BaseAlignment/space.SizeOf(dtype)
	s = b.Scratch(s, space.Out, dtype, space.IsFree)
	if parts := &s.Axes[partAxis]; lastIsShorter && parts.Strides[space.Out] > apart {
		b.GiveBack(mark)
		parts.Strides[space.Out] = space.RoundUp(parts.Strides[space.Out], apart)
		s.Operands[space.Out] = b.Take(dtype, parts.Size*parts.Strides[space.Out])
	}
	return s
}
