package expr

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
)

// Attending holds the options of [Value.Attention], which are those of [ops.Attention]. A zero field means none.
type Attending struct {
	Mask, KeyLengths Value
	Causal           bool
	Scale            float64 // 0 for 1/√width
}

// Attention is [ops.Attention], with v as the queries.
func (v Value) Attention(keys, values Value, how Attending) Value {
	operands := []Value{v, keys, values}
	var optional []func(*engine.Tensor) ops.Option // for the further operands
	if how.Mask.node != nil {
		operands, optional = append(operands, how.Mask), append(optional, ops.Mask)
	}
	if how.KeyLengths.node != nil {
		operands, optional = append(operands, how.KeyLengths), append(optional, ops.KeyLengths)
	}
	return operate("Attention", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		for i, t := range in[len(in)-len(optional):] {
			options = append(options, optional[i](t))
		}
		if how.Causal {
			options = append(options, ops.Causal())
		}
		if how.Scale != 0 {
			options = append(options, ops.Scale(how.Scale))
		}
		return ops.Attention(s, in[0], in[1], in[2], options...)
	}, operands...)
}
