package expr

import (
	"context"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

// Graph makes values, and evaluates them on a stream. It takes the values of any graph of the same engine.
type Graph struct {
	stream *engine.Stream
	// dry runs nothing. Calling an operation on it finds the result's shape and type, or the error, by that operation's own rules.
	dry       *engine.Stream
	maxInputs int // of one formula, on this device
}

// On returns a graph for a stream. It is cheap, and needs no closing.
func On(s *engine.Stream) *Graph {
	g := &Graph{stream: s}
	g.dry = s.Engine().NewStream(context.Background(), func(s *settings.Stream) {
		s.Dry = true
		s.Target = func(t *launch.Target) *launch.Target {
			const others = 2 // the output, and a reduction's report
			g.maxInputs = min(t.Buffers-others, formula.MaxInputs)
			return t
		}
	})
	return g
}

// Of returns the value of a tensor, which may be any view. The tensor must live until the value is evaluated.
func (g *Graph) Of(t *engine.Tensor) Value { return g.From(t, nil) }

// From is [Graph.Of] for the results of a call that can fail, whose error the value then carries:
//
//	x := g.From(engine.Upload(s, data, 8, 256))
//	gain := g.From(weights.Get("norm.weight"))
func (g *Graph) From(t *engine.Tensor, err error) Value {
	n := &node{graph: g, name: "Of", step: leaf{t}, dtype: t.DType(), layout: t.Layout()}
	switch {
	case err != nil:
		n.name = "From"
		return n.fail(err)
	case t.DType() == 0:
		return n.fail(fault.New(engine.ErrArgument, "the tensor is nil"))
	}
	return Value{n}
}

// Range returns 0, 1, … count-1, as i32. Scale and shift it for any other range.
func (g *Graph) Range(count int) Value {
	return operate("Range", g, func(s *engine.Stream, _ []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
		return ops.Range(s, count, options...)
	})
}

// Full returns one value throughout a shape, converted as by [Value.Cast]. Inside a fused run it takes no memory.
func (g *Graph) Full(dtype tensor.DType, value Value, shape ...int) Value {
	return apply("Full", g, []Value{value}, func(n *node) error {
		n.step = identity
		return n.dense(dtype, value.Shape())
	}).Broadcast(shape...)
}

// Eval queues the work for a value, and returns it as a new, dense tensor that belongs to the stream.
func (g *Graph) Eval(v Value) (*engine.Tensor, error) {
	results, err := g.EvalAll(v)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// EvalAll is [Graph.Eval] for several values, whose common steps run once.
func (g *Graph) EvalAll(values ...Value) ([]*engine.Tensor, error) {
	return g.evaluate(values, nil)
}

// Store queues the work for a value, and writes it to any view that can be written. The value broadcasts
// to the view's shape, and converts as by [Value.Cast]. It may be made from the view's own elements.
func (g *Graph) Store(to *engine.Tensor, v Value) error {
	stored := apply("Store", g, []Value{v}, func(n *node) error {
		if to.DType() == 0 {
			return fault.New(engine.ErrArgument, "the tensor is nil")
		}
		n.step = identity
		return n.rehearse(func(s *engine.Stream, in []*engine.Tensor, _ ...ops.Option) (*engine.Tensor, error) {
			return ops.Copy(s, in[0], ops.Into(to))
		})
	})
	if stored.Err() == nil && v.DType() == to.DType() && v.node.layout.Count() == to.Layout().Count() {
		stored = v.Reshape(to.Shape()...) // so that its last step writes there itself
	}
	_, err := g.evaluate([]Value{stored}, to)
	return err
}

// Read evaluates a value, waits, and returns its elements in row-major order, as [engine.Read] does.
func Read[T tensor.Element](g *Graph, v Value) ([]T, error) {
	t, err := g.Eval(v)
	if err != nil {
		return nil, err
	}
	defer t.Release()
	return engine.Read[T](g.stream, t)
}
