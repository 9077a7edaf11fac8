package bench

import (
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// operations are what a case can run. All but the first three work along the last axis; B is a norm's gain.
var operations = []string{"mul", "matmul", "copy", "sum", "softmax", "layernorm", "rmsnorm"}

// operands are a case's data, on the host and on the device, as the operation sees them.
type operands struct {
	Case
	host   [2]*tensor.Array
	device [2]*engine.Tensor
	out    *engine.Tensor
}

func (c Case) upload(s *engine.Stream) (*operands, error) {
	o := &operands{Case: c}
	for i, shape := range c.shapes() {
		stored, err := sample.Uniform(uint64(i+1), c.DType, shape...)
		if err != nil {
			return nil, err
		}
		if o.host[i], err = viewOf(c, i, stored); err == nil {
			o.device[i], err = engine.UploadArray(s, o.host[i]) // which keeps the strides
		}
		if err != nil {
			return nil, err
		}
	}
	var err error
	o.out, err = o.run(s, ops.Option{})
	return o, err
}

// view returns the order in which the operation sees the axes of an operand as stored.
func (c Case) view(operand int) []int {
	axes := slices.Clone([][]int{c.APerm, c.BPerm}[operand])
	if axes == nil {
		for axis := range c.shapes()[operand] {
			axes = append(axes, axis)
		}
	}
	if []bool{c.TransposeA, c.TransposeB}[operand] {
		slices.Reverse(axes[max(len(axes)-2, 0):])
	}
	return axes
}

// shapes returns those of the operands that the case has, as stored.
func (c Case) shapes() []tensor.Shape {
	if c.B == nil {
		return []tensor.Shape{c.A}
	}
	return []tensor.Shape{c.A, c.B}
}

// viewOf returns an operand as the operation sees it, from the start of an array's memory.
func viewOf(c Case, operand int, memory *tensor.Array) (*tensor.Array, error) {
	l, err := tensor.Dense(c.shapes()[operand]...)
	if err == nil {
		l, err = l.Permute(c.view(operand)...)
	}
	if err != nil {
		return nil, err
	}
	return memory.View(l)
}

func (o *operands) run(s *engine.Stream, into ops.Option) (*engine.Tensor, error) {
	return o.Queue(s, o.device[0], o.device[1], into)
}

// Queue queues the case's operation on operands that are already permuted and transposed.
func (c Case) Queue(s *engine.Stream, a, b *engine.Tensor, into ops.Option) (*engine.Tensor, error) {
	switch c.Op {
	case "mul":
		return ops.Mul(s, a, b, into)
	case "copy":
		return ops.Copy(s, a, into)
	case "sum":
		return ops.Sum(s, a, []int{-1}, into)
	case "softmax":
		return ops.Softmax(s, a, -1, into)
	case "layernorm":
		return ops.LayerNorm(s, a, b, nil, into)
	case "rmsnorm":
		return ops.RMSNorm(s, a, b, into)
	}
	if c.Fast {
		return ops.MatMul(s, a, b, into, ops.FastF32())
	}
	return ops.MatMul(s, a, b, into)
}

// reference computes the operation on parts of the operands.
func (o *operands) reference(a, b *tensor.Array) (*reference.Result, error) {
	const epsilon = 1e-5
	out := reference.Output{DType: o.out.DType()}
	switch o.Op {
	case "mul":
		return reference.Mul(reference.Of(a), reference.Of(b), 1, out)
	case "copy":
		return reference.Cast(reference.Of(a), out)
	case "sum":
		return reference.Sum(a, []int{-1}, 1, out)
	case "softmax":
		return reference.Softmax(a, -1, out)
	case "layernorm":
		return reference.LayerNorm(a, b, nil, epsilon, out)
	case "rmsnorm":
		return reference.RMSNorm(a, b, epsilon, out)
	}
	return reference.MatMul(reference.Product{A: reference.Of(a), B: reference.Of(b), Alpha: 1, Fast: o.Fast}, out)
}

// traffic counts each input and the output once.
func (o *operands) traffic() (bytes, flops float64) {
	for _, t := range []*engine.Tensor{o.device[0], o.device[1], o.out} {
		bytes += float64(t.Layout().Count() * t.DType().Size())
	}
	flops = float64(max(o.out.Layout().Count(), o.device[0].Layout().Count()))
	if o.Op == "matmul" {
		flops = 2 * float64(o.out.Layout().Count()) * float64(o.device[0].Layout().Size(-1))
	}
	return bytes, flops
}
