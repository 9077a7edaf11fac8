package bench

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// operations are what a case can run. Those from sum on work along the last axis; B is a norm's gain.
var operations = []string{"mul", "matmul", "blocks", "attention", "copy", "eval", "reduce", "sum", "softmax", "layernorm", "rmsnorm"}

const maxOperands = 3

// operands are a case's data, on the host and on the device, as the operation sees them.
type operands struct {
	Case
	host   [maxOperands]*tensor.Array
	device [maxOperands]*engine.Tensor
	out    *engine.Tensor
}

func (c Case) upload(s *engine.Stream) (*operands, error) {
	o := &operands{Case: c}
	for i, shape := range c.shapes() {
		if c.typeOf(i).IsBlocks() {
			if err := o.uploadBlocks(s); err != nil {
				return nil, err
			}
			continue
		}
		stored, err := sample.Uniform(uint64(i+1), c.typeOf(i), shape...)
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
	o.out, err = o.Queue(s, o.device, nil)
	return o, err
}

// view returns the order in which the operation sees the axes of an operand as stored.
func (c Case) view(operand int) []int {
	axes := slices.Clone([][]int{c.APerm, c.BPerm, nil}[operand])
	if c.Op == "attention" && operand > 0 { // v lies as k does
		axes = slices.Clone(c.BPerm)
	}
	if axes == nil {
		for axis := range c.shapes()[operand] {
			axes = append(axes, axis)
		}
	}
	if []bool{c.TransposeA, c.TransposeB, false}[operand] {
		slices.Reverse(axes[max(len(axes)-2, 0):])
	}
	return axes
}

// shapes returns those of the operands that the case has, as stored.
func (c Case) shapes() []tensor.Shape {
	return slices.DeleteFunc([]tensor.Shape{c.A, c.B, c.C}, func(s tensor.Shape) bool { return s == nil })
}

func (c Case) typeOf(operand int) tensor.DType {
	return cmp.Or([]tensor.DType{c.DType, c.BType, c.CType}[operand], c.DType)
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

// Queue queues the case's operation on operands that are already permuted and transposed. out may be nil.
func (c Case) Queue(s *engine.Stream, in [maxOperands]*engine.Tensor, out *engine.Tensor) (*engine.Tensor, error) {
	if c.isFormula() {
		return c.queueFormula(s, in, out)
	}
	a, b, into := in[0], in[1], ops.Option{}
	if out != nil {
		into = ops.Into(out)
	}
	switch c.Op {
	case "mul":
		return ops.Mul(s, a, b, into)
	case "attention":
		return c.queueAttention(s, in, into)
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

// reference computes those ranges of the output, from the parts of the operands on which they depend.
func (o *operands) reference(in [maxOperands]*tensor.Array, ranges []tensor.Range) (*reference.Result, error) {
	const epsilon = 1e-5
	if o.isFormula() {
		return o.formulaReference(in)
	}
	a, b, out := in[0], in[1], reference.Output{DType: o.out.DType()}
	switch o.Op {
	case "mul":
		return reference.Mul(reference.Of(a), reference.Of(b), 1, out)
	case "attention":
		return o.attentionReference(in, ranges)
	case "blocks":
		return reference.MatMulWithBlocks(reference.Product{A: reference.Of(a), B: reference.Of(b), Alpha: 1}, nil, out)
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
	for _, t := range append(o.device[:], o.out) {
		length, size := t.DType().Block()
		bytes += float64(t.Layout().Count() / length * size)
	}
	flops = float64(max(o.out.Layout().Count(), o.device[0].Layout().Count()))
	if o.isFormula() {
		flops = float64(o.out.Layout().Count()) * float64(o.terms())
	}
	if o.Op == "attention" {
		flops = o.attentionFlops()
	}
	if o.isProduct() {
		flops = 2 * float64(o.out.Layout().Count()) * float64(o.device[0].Layout().Size(-1))
	}
	return bytes, flops
}

// terms returns on how many elements of an operand each of the output's depends.
func (o *operands) terms() int {
	switch {
	case o.isFormula():
		count, _ := o.formulaShape().Count() // the case has run
		return max(count/o.out.Layout().Count(), 1)
	case o.Op == "attention":
		return o.host[1].Layout().Size(-2) * o.host[1].Layout().Size(-1)
	case o.Op == "mul", o.Op == "copy":
		return 1
	}
	return o.host[0].Layout().Size(-1)
}
