package ops

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/gather"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Gather returns the slices of x along an axis that the integer indices name: the
// axis is replaced by all the axes of indices. As in numpy.take, a negative index counts from
// the end. One out of range is [ErrIndex], at the stream's next wait or read.
//
// If x has one of [tensor.BlockTypes], its slices are expanded to f32, or to the float type that an option gives.
// The axis must not be the one along which the blocks lie.
//
// Options: [SkipOutOfRange]; [Into], which must otherwise have x's type; for blocks, [OutType].
func Gather(s *engine.Stream, x, indices *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: gatherName}
	allowed, dtype := optInto|optSkip, x.DType()
	if dtype.IsBlocks() {
		allowed, dtype = allowed|optOutType, tensor.F32
	}
	if err := cmp.Or(c.apply(options, allowed), notNil("x", x), isOperand("indices", indices)); err != nil {
		return nil, c.fail(err)
	}
	return c.run(gatherCache.get(gatherKey{
		x:       c.take(gather.Table, x),
		indices: c.take(gather.Indices, indices),
		axis:    axis,
		gather:  gather.Gather{SkipsOutOfRange: c.has(optSkip)},
		out:     c.output(dtype),
	}))
}

const gatherName = "gather"

type gatherKey struct {
	x, indices described
	axis       int
	gather     gather.Gather
	out        output
}

var gatherCache = newCache[gatherKey]()

func (k gatherKey) prepare() (*prepared, error) {
	x, indices := k.x.layout, k.indices.layout
	axis, err := x.Axis(k.axis)
	if err != nil {
		return nil, err
	}
	if k.indices.dtype.IsFloat() {
		return nil, fault.New(tensor.ErrType, "the indices are %v, not integers", k.indices.dtype)
	}
	shape := slices.Replace(x.Shape(), axis, axis+1, indices.Shape()...)
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	switch isBlocks := k.x.dtype.IsBlocks(); {
	case isBlocks && !out.dtype.IsFloat(), !isBlocks && out.dtype != k.x.dtype:
		return nil, fault.New(tensor.ErrType, "x is %v, but the output is %v", k.x.dtype, out.dtype)
	case isBlocks && x.Count() > 0 && x.Size(axis) != 1 && x.Stride(axis) == 1:
		return nil, fault.New(tensor.ErrShape, "the %v blocks of x lie along axis %d, which cannot be gathered; expand them with Copy first", k.x.dtype, axis)
	}

	s := space.Over(shape...)
	out.broadcast(&s, gather.Out)
	k.x.place(&s, gather.Table)
	k.indices.place(&s, gather.Indices)
	for i := range s.Axes {
		switch strides := &s.Axes[i].Strides; {
		case i < axis:
			strides[gather.Table] = x.Stride(i)
		case i < axis+indices.Rank():
			strides[gather.Indices] = indices.Stride(i - axis)
		default:
			strides[gather.Table] = x.Stride(i - len(shape))
		}
	}
	entries := space.Axis{Size: x.Size(axis), Inner: true}
	entries.Strides[gather.Table] = x.Stride(axis)
	s.Axes = append(s.Axes, entries)
	return newPrepared(gatherName, k.gather, s, out), nil
}

// entryNumbers returns, as i32, the entry that each index names along an axis of so many, or -1 for one out of range.
func (c *call) entryNumbers(indices *engine.Tensor, entries int) (*engine.Tensor, error) {
	return c.run(entryCache.get(entryKey{c.name, c.take(gather.Indices, indices), entries, gather.Gather{SkipsOutOfRange: c.has(optSkip)}}))
}

type entryKey struct {
	name    string
	indices described
	entries int
	gather  gather.Gather
}

var entryCache = newCache[entryKey]()

func (k entryKey) prepare() (*prepared, error) {
	shape := k.indices.layout.Shape()
	out, err := output{described: described{dtype: tensor.I32}}.shaped(shape)
	if err != nil {
		return nil, err
	}
	s := space.Over(shape...)
	out.broadcast(&s, gather.Out)
	k.indices.broadcast(&s, gather.Indices)
	s.Axes = append(s.Axes, space.Axis{Size: k.entries, Inner: true})
	return newPrepared(k.name, k.gather, s, out), nil
}

type expandKey struct {
	name string
	x    described
	out  output
}

var expandCache = newCache[expandKey]()

// expand is Copy and Cast for a tensor of blocks.
func (c *call) expand(x *engine.Tensor, options []Option) (*engine.Tensor, error) {
	if err := c.apply(options, outputOptions); err != nil {
		return nil, c.fail(err)
	}
	return c.run(expandCache.get(expandKey{c.name, c.take(gather.Table, x), c.output(tensor.F32)}))
}

func (k expandKey) prepare() (*prepared, error) {
	out, err := k.out.shaped(k.x.layout.Shape())
	if err != nil {
		return nil, err
	}
	if !out.dtype.IsFloat() {
		return nil, fault.New(tensor.ErrType, "%v blocks expand to f32, f16 or bf16, not to %v", k.x.dtype, out.dtype)
	}
	s := space.Over(k.x.layout.Shape()...)
	out.broadcast(&s, gather.Out)
	k.x.broadcast(&s, gather.Table)
	return newPrepared(k.name, gather.Gather{}, s, out), nil
}
