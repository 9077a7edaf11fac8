package ops

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/attention"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Attention returns softmax(scale × q @ kᵀ + mask) @ v, in one pass that never stores the scores.
//
// q is [..., queries, width], k is [..., keys, width] and v is [..., keys, columns], all floats; the
// width and the columns are at most 256. The leading axes broadcast, so for grouped heads give q the
// axes [..., groups, heads] and k and v [..., groups, 1]. The result is [..., queries, columns], in
// the promoted type. A query that sees no key gives zeros.
//
// The scale is 1/√width unless [Scale] gives another. The number of keys never makes a new pipeline.
//
// Options: [Into], [OutType], [Mask], [Causal], [KeyLengths], [Scale].
func Attention(s *engine.Stream, q, k, v *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	const allowed = outputOptions | optMask | optCausal | optKeyLengths | optScale
	c := call{stream: s, name: attentionName}
	if err := cmp.Or(c.apply(options, allowed), isOperand("q", q), isOperand("k", k), isOperand("v", v)); err != nil {
		return nil, c.fail(err)
	}
	scale := c.multiplier
	if !c.has(optScale) {
		scale = 1 / math.Sqrt(float64(q.Layout().Size(columnAxis)))
	}
	return c.run(attentionCache.get(attentionKey{
		problem: attention.Bind(&c.scalars, scale),
		q:       c.take(attention.Q, q),
		k:       c.take(attention.K, k),
		v:       c.take(attention.V, v),
		mask:    c.take(attention.Mask, c.mask),
		lengths: c.take(attention.Lengths, c.keyLengths),
		causal:  c.has(optCausal),
		out:     c.output(tensor.Promote(q.DType(), tensor.Promote(k.DType(), v.DType()))),
	}))
}

const attentionName = "attention"

type attentionKey struct {
	problem                attention.Attention
	q, k, v, mask, lengths described
	causal                 bool
	out                    output
}

var attentionCache = newCache[attentionKey]()

func (k attentionKey) checkTypes() error {
	names := [...]string{"q", "k", "v", "the mask", "the output"}
	for i, t := range [...]described{k.q, k.k, k.v, k.mask, k.out.described} {
		if t.present() && !t.dtype.IsFloat() {
			return fault.New(tensor.ErrType, "%s is %v; it must be f32, f16 or bf16", names[i], t.dtype)
		}
	}
	if k.lengths.present() && k.lengths.dtype != tensor.I32 {
		return fault.New(tensor.ErrType, "the key lengths are %v; they must be i32", k.lengths.dtype)
	}
	return nil
}

// batch checks the shapes, and returns the leading axes.
func (k attentionKey) batch() (batch tensor.Shape, err error) {
	queries, keys, values := k.q.layout, k.k.layout, k.v.layout
	shapes := fmt.Sprintf("q is %v, k is %v and v is %v", queries.Shape(), keys.Shape(), values.Shape())
	switch width := queries.Size(columnAxis); {
	case min(queries.Rank(), keys.Rank(), values.Rank()) < matrixRank:
		return nil, fault.New(tensor.ErrShape, "%s, but each needs at least two axes", shapes)
	case keys.Size(columnAxis) != width:
		return nil, fault.New(tensor.ErrShape, "the widths of q and k differ: %s", shapes)
	case keys.Size(rowAxis) != values.Size(rowAxis):
		return nil, fault.New(tensor.ErrShape, "the numbers of keys and values differ: %s", shapes)
	case width == 0:
		return nil, fault.New(tensor.ErrShape, "the width is 0: %s", shapes)
	case max(width, values.Size(columnAxis)) > attention.MaxWidth:
		return nil, fault.New(engine.ErrLimit, "%s, but the last axes may be at most %d wide", shapes, attention.MaxWidth)
	case max(queries.Size(rowAxis), keys.Size(rowAxis)) > attention.MaxLength:
		return nil, fault.New(engine.ErrLimit, "%s, but the most queries or keys is %d", shapes, attention.MaxLength)
	}
	for _, l := range []tensor.Layout{queries, keys, values} {
		if batch, err = tensor.Broadcast(batch, l.Shape()[:l.Rank()-matrixRank]); err != nil {
			return nil, fmt.Errorf("the leading axes differ: %s: %w", shapes, err)
		}
	}
	if _, err := k.mask.layout.Broadcast(slices.Concat(batch, []int{queries.Size(rowAxis), keys.Size(rowAxis)})...); err != nil {
		return nil, fmt.Errorf("the mask does not fit the scores: %w", err)
	}
	lengths := k.lengths.layout
	for axis, size := range lengths.Shape() {
		if axis >= len(batch) || size != 1 && size != batch[axis] {
			return nil, fault.New(tensor.ErrShape, "the key lengths, %v, do not fit the first of the leading axes, %v", lengths.Shape(), batch)
		}
	}
	return batch, nil
}

func (k attentionKey) prepare() (*prepared, error) {
	if err := k.checkTypes(); err != nil {
		return nil, err
	}
	batch, err := k.batch()
	if err != nil {
		return nil, err
	}
	queryCount, columnCount := k.q.layout.Size(rowAxis), k.v.layout.Size(columnAxis)
	out, err := k.out.shaped(slices.Concat(batch, []int{queryCount, columnCount}))
	if err != nil {
		return nil, err
	}

	s := space.Over(slices.Concat(batch, []int{queryCount, k.q.layout.Size(columnAxis), columnCount, k.k.layout.Size(rowAxis)})...)
	queries, width, columns, keys := &s.Axes[len(batch)], &s.Axes[len(batch)+1], &s.Axes[len(batch)+2], &s.Axes[len(batch)+3]
	width.Inner, columns.Inner, keys.Inner = true, true, true
	place := func(operand int, t described, own ...*space.Axis) {
		t.place(&s, operand)
		for axis := range batch {
			s.Axes[axis].Strides[operand] = t.step(axis - len(batch) - len(own))
		}
		for i, a := range own {
			a.Strides[operand] = t.step(i - len(own))
		}
	}
	place(attention.Out, out, queries, columns)
	place(attention.Q, k.q, queries, width)
	place(attention.K, k.k, keys, width)
	place(attention.V, k.v, keys, columns)
	place(attention.Mask, k.mask, queries, keys)
	k.lengths.place(&s, attention.Lengths)
	for axis := range k.lengths.layout.Rank() {
		s.Axes[axis].Strides[attention.Lengths] = k.lengths.step(axis)
	}
	if k.causal {
		s.Operands[attention.Position].Offset, queries.Strides[attention.Position] = 1-queryCount, 1
	}
	return newPrepared(attentionName, k.problem, s, out), nil
}
