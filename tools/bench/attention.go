package bench

import (
	"errors"
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// The operation attention takes q, k and v as a, b and c.

func (c *Case) checkAttention() error {
	switch isAttention := c.Op == "attention"; {
	case !isAttention && c.Causal:
		return errors.New("--causal is for attention")
	case isAttention && c.C == nil:
		c.C, c.CType = c.B, c.BType
	}
	return nil
}

func (c Case) queueAttention(s *engine.Stream, in [maxOperands]*engine.Tensor, into ops.Option) (*engine.Tensor, error) {
	if c.Causal {
		return ops.Attention(s, in[0], in[1], in[2], into, ops.Causal())
	}
	return ops.Attention(s, in[0], in[1], in[2], into)
}

// attentionRanges returns the part of an operand on which those ranges of the output depend.
func attentionRanges(operand int, ranges []tensor.Range) []tensor.Range {
	batch, queries, columns := ranges[:len(ranges)-2], ranges[len(ranges)-2], ranges[len(ranges)-1]
	return slices.Concat(batch, [maxOperands][]tensor.Range{{queries, tensor.All()}, {tensor.All(), tensor.All()}, {tensor.All(), columns}}[operand])
}

// attentionReference takes parts of the operands. Their queries are a sample, so a mask says which keys each sees.
func (o *operands) attentionReference(in [maxOperands]*tensor.Array, ranges []tensor.Range) (*reference.Result, error) {
	a := reference.Attending{Q: in[0], K: in[1], V: in[2], Scale: 1 / math.Sqrt(float64(in[0].Layout().Size(-1)))}
	if o.Causal {
		queries, keys := o.out.Layout().Size(-2), in[1].Layout().Size(-2)
		all, _ := tensor.Dense(queries) // it is the size of an axis
		sample, err := all.Slice(ranges[len(ranges)-2])
		if err != nil {
			return nil, err
		}
		mask := make([]float32, sample.Count()*keys)
		for i := range mask {
			if query := sample.Offset() + i/keys*sample.Stride(0); i%keys > keys-queries+query {
				mask[i] = float32(math.Inf(-1))
			}
		}
		if a.Mask, err = tensor.FromSlice(mask, sample.Count(), keys); err != nil {
			return nil, err
		}
	}
	return reference.Attention(a, reference.Output{DType: o.out.DType()})
}

// attentionFlops counts the two products, over the keys that are seen.
func (o *operands) attentionFlops() float64 {
	out, keys := o.out.Layout(), o.device[1].Layout()
	seen := float64(keys.Size(-2))
	if o.Causal {
		queries := float64(out.Size(-2))
		seeing := min(queries, seen)
		seen = (seen - (seeing-1)/2) * seeing / queries
	}
	return 2 * float64(out.Count()/out.Size(-1)) * seen * float64(keys.Size(-1)+out.Size(-1))
}
