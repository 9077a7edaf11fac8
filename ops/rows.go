package ops

import (
	"fmt"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/tensor"
)

// Softmax returns exp(x - max) / Σ exp(x - max) along an axis of a float tensor.
// An entry of -Inf is masked, and gives 0; so does every entry of a wholly masked row.
// A row that holds NaN or +Inf gives NaN throughout.
//
// Options: [Into], [OutType].
func Softmax(s *engine.Stream, x *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	c := call{key: key{name: "softmax", operation: uint8(plan.Softmax), number: axis}}
	return c.run(s, c.begin(x, options, outputOptions), prepareRows)
}

// LayerNorm returns (x - mean) / √(variance + ε) × gain + bias along the last axis of
// a float tensor. gain and bias broadcast to x, and either may be nil. It is right for any
// finite row, however large its mean, and a constant row gives exactly the bias.
//
// Options: [Into], [OutType], [Epsilon].
func LayerNorm(s *engine.Stream, x, gain, bias *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	return norm(s, "layernorm", plan.LayerNorm, x, gain, bias, options)
}

// RMSNorm returns x / √(mean(x²) + ε) × gain along the last axis of a float tensor.
// gain broadcasts to x, and may be nil. It takes the options of [LayerNorm].
func RMSNorm(s *engine.Stream, x, gain *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	return norm(s, "rmsnorm", plan.RMSNorm, x, gain, nil, options)
}

func norm(s *engine.Stream, name string, op plan.RowOperation, x, gain, bias *engine.Tensor, options []Option) (*engine.Tensor, error) {
	c := call{key: key{name: name, operation: uint8(op), number: -1}}
	c.set(plan.Gain, gain)
	c.set(plan.Bias, bias)
	return c.run(s, c.begin(x, options, outputOptions|optEpsilon), prepareRows)
}

func prepareRows(k key) (*prepared, error) {
	x := k.tensors[plan.A]
	axis, err := x.layout.Axis(k.number)
	if err != nil {
		return nil, err
	}
	shape := x.layout.Shape()
	if err := k.output(shape, x.dtype); err != nil {
		return nil, err
	}
	for _, slot := range []int{plan.A, plan.Gain, plan.Bias, plan.Out} {
		t, name := k.tensors[slot], []string{plan.Out: "the output", plan.A: "x", plan.Gain: "gain", plan.Bias: "bias"}[slot]
		if t.dtype != 0 && !t.dtype.IsFloat() {
			return nil, fault.New(tensor.ErrType, "%s is %v; it must be f32, f16 or bf16", name, t.dtype)
		}
		if _, err := t.layout.Broadcast(shape...); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	s := k.over(shape, plan.Out, plan.A, plan.Gain, plan.Bias)
	s.Axes[axis].Inner = true
	return k.finished(plan.Rows{Space: s, Operation: plan.RowOperation(k.operation), Epsilon: k.epsilon}, s, 1, plan.A), nil
}
