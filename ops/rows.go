package ops

import (
	"fmt"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Softmax returns exp(x - max) / Σ exp(x - max) along an axis of a float tensor.
// An entry of -Inf is masked, and gives 0; so does every entry of a wholly masked row.
// A row that holds NaN or +Inf gives NaN throughout.
//
// Options: [Into], [OutType].
func Softmax(s *engine.Stream, x *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: "softmax"}
	if err := c.apply(options, outputOptions); err != nil {
		return nil, c.fail(err)
	}
	return c.rows(reduction.Softmax, axis, x, nil, nil)
}

// LayerNorm returns (x - mean) / √(variance + ε) × gain + bias along the last axis of
// a float tensor. gain and bias broadcast to x, and either may be nil. It is right for any
// finite row, however large its mean, and a constant row gives exactly the bias.
//
// Options: [Into], [OutType], [Epsilon].
func LayerNorm(s *engine.Stream, x, gain, bias *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	return norm(s, "layernorm", reduction.LayerNorm, x, gain, bias, options)
}

// RMSNorm returns x / √(mean(x²) + ε) × gain along the last axis of a float tensor.
// gain broadcasts to x, and may be nil. It takes the options of [LayerNorm].
func RMSNorm(s *engine.Stream, x, gain *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	return norm(s, "rmsnorm", reduction.RMSNorm, x, gain, nil, options)
}

func norm(s *engine.Stream, name string, op reduction.RowOperation, x, gain, bias *engine.Tensor, options []Option) (*engine.Tensor, error) {
	const lastAxis = -1
	c := call{stream: s, name: name}
	if err := c.apply(options, outputOptions|optEpsilon); err != nil {
		return nil, c.fail(err)
	}
	return c.rows(op, lastAxis, x, gain, bias)
}

type rowsKey struct {
	name          string
	operation     reduction.RowOperation
	axis          int
	x, gain, bias described
	out           output
}

var rowsCache = newCache[rowsKey]()

func (c *call) rows(op reduction.RowOperation, axis int, x, gain, bias *engine.Tensor) (*engine.Tensor, error) {
	if err := isOperand("x", x); err != nil {
		return nil, c.fail(err)
	}
	reduction.BindEpsilon(&c.scalars, c.epsilon)
	return c.run(rowsCache.get(rowsKey{
		name:      c.name,
		operation: op,
		axis:      axis,
		x:         c.take(reduction.X, x),
		gain:      c.take(reduction.Gain, gain),
		bias:      c.take(reduction.Bias, bias),
		out:       c.output(x.DType()),
	}))
}

func (k rowsKey) prepare() (*prepared, error) {
	axis, err := k.x.layout.Axis(k.axis)
	if err != nil {
		return nil, err
	}
	shape := k.x.layout.Shape()
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	s := space.Over(shape...)
	for _, t := range []struct {
		described
		name    string
		operand int
	}{{k.x, "x", reduction.X}, {k.gain, "gain", reduction.Gain}, {k.bias, "bias", reduction.Bias}, {out, "the output", reduction.Out}} {
		if t.present() && !t.dtype.IsFloat() {
			return nil, fault.New(tensor.ErrType, "%s is %v; it must be f32, f16 or bf16", t.name, t.dtype)
		}
		if _, err := t.layout.Broadcast(shape...); err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		t.broadcast(&s, t.operand)
	}
	s.Axes[axis].Inner = true
	return newPrepared(k.name, reduction.Rows{Operation: k.operation}, s, out, reduction.X), nil
}
