package expr

import (
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/ops"
)

// call is one of package ops's operations, on a node's operands.
type call func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error)

type (
	// operation is a call, whose operands must be in memory.
	operation struct{ run call }
	// pair is a call with a second result, which takes no options.
	pair func(s *engine.Stream, x *engine.Tensor) (first, second *engine.Tensor, err error)
	// secondResult is that of its operand, a pair.
	secondResult struct{}
)

func (operation) isStep()    {}
func (pair) isStep()         {}
func (secondResult) isStep() {}

// rehearse gives the node the type and shape of a call's result.
func (n *node) rehearse(run call) error {
	if n.graph == nil {
		return fault.New(engine.ErrArgument, "it has no operand from a Graph")
	}
	in := make([]*engine.Tensor, len(n.operands))
	for i, operand := range n.operands {
		var err error
		if operand.dtype.IsBlocks() {
			in[i], err = operand.blocks()
		} else {
			in[i], err = engine.Zeros(n.graph.dry, operand.dtype, operand.layout.Shape()...)
		}
		if err != nil {
			return err
		}
	}
	out, err := run(n.graph.dry, in)
	if err != nil {
		return err
	}
	return n.dense(out.DType(), out.Shape())
}

func operate(name string, g *Graph, run call, operands ...Value) Value {
	return apply(name, g, operands, func(n *node) error {
		n.step = operation{run}
		return n.rehearse(run)
	})
}

// Softmax is [ops.Softmax].
func (v Value) Softmax(axis int) Value {
	return operate("Softmax", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.Softmax(s, in[0], axis, options...)
	}, v)
}

// LayerNorm is [ops.LayerNorm]. For no gain and no bias, give Float(1) and Float(0).
func (v Value) LayerNorm(gain, bias Value, epsilon float64) Value {
	return operate("LayerNorm", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.LayerNorm(s, in[0], in[1], in[2], append(options, ops.Epsilon(epsilon))...)
	}, v, gain, bias)
}

// RMSNorm is [ops.RMSNorm].
func (v Value) RMSNorm(gain Value, epsilon float64) Value {
	return operate("RMSNorm", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.RMSNorm(s, in[0], in[1], append(options, ops.Epsilon(epsilon))...)
	}, v, gain)
}

// CumSum is [ops.CumSum].
func (v Value) CumSum(axis int) Value {
	return operate("CumSum", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.CumSum(s, in[0], axis, options...)
	}, v)
}

// Gather is [ops.Gather]. A negative index counts from the end. One out of range is [ops.ErrIndex] when the
// stream is next read, unless the option [ops.SkipOutOfRange] is given. No other option applies.
func (v Value) Gather(indices Value, axis int, options ...ops.Option) Value {
	return operate("Gather", nil, indexing(options, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.Gather(s, in[0], in[1], axis, options...)
	}), v, indices)
}

// ScatterAdd is [ops.ScatterAdd]. Its indices and options are those of [Value.Gather].
func (v Value) ScatterAdd(indices, values Value, axis int, options ...ops.Option) Value {
	return operate("ScatterAdd", nil, indexing(options, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.ScatterAdd(s, in[0], in[1], in[2], axis, options...)
	}), v, indices, values)
}

// indexing gives a call the user's options, which must leave its output to the evaluation.
func indexing(given []ops.Option, run call) call {
	if len(given) == 0 {
		return run
	}
	given = slices.Clone(given)
	isRefused := func(o ops.Option) bool { return o != ops.Option{} && o != ops.SkipOutOfRange() }
	return func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		if slices.ContainsFunc(given, isRefused) {
			return nil, fault.New(ops.ErrOption, "the only option that applies is SkipOutOfRange")
		}
		return run(s, in, slices.Concat(given, options)...)
	}
}

// Pad is [ops.Pad].
func (v Value) Pad(border ops.Border, widths ...ops.Width) Value {
	widths = slices.Clone(widths)
	return operate("Pad", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.Pad(s, in[0], widths, border, options...)
	}, v)
}

// Concat is [ops.Concat].
func Concat(axis int, parts ...Value) Value {
	return operate("Concat", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.Concat(s, in, axis, options...)
	}, parts...)
}

// TopK returns the k largest elements along an axis, in descending order, and their indices, as [ops.TopKAlong] does.
func (v Value) TopK(k, axis int) (values, indices Value) {
	return v.sorted("TopK", k, axis, ops.Option{})
}

// BottomK is [Value.TopK] for the smallest, in ascending order.
func (v Value) BottomK(k, axis int) (values, indices Value) {
	return v.sorted("BottomK", k, axis, ops.Smallest())
}

func (v Value) sorted(name string, k, axis int, order ops.Option) (values, indices Value) {
	both := pair(func(s *engine.Stream, x *engine.Tensor) (_, _ *engine.Tensor, _ error) {
		return ops.TopKAlong(s, x, k, axis, order)
	})
	var second *engine.Tensor
	values = apply(name, nil, []Value{v}, func(n *node) error {
		n.step = both
		return n.rehearse(func(s *engine.Stream, in []*engine.Tensor, _ ...ops.Option) (first *engine.Tensor, err error) {
			first, second, err = both(s, in[0])
			return first, err
		})
	})
	return values, apply(name, nil, []Value{values}, func(n *node) error {
		n.step = secondResult{}
		return n.dense(second.DType(), second.Shape())
	})
}
