package ops

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/fused"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

func init() {
	fused.Queue = func(s *engine.Stream, f *fused.Call) (*engine.Tensor, error) {
		c := call{stream: s, name: f.Name}
		c.into = f.Into
		return c.fused(f)
	}
}

// formulaKey is a formula over a shape.
type formulaKey struct {
	name    string
	formula formula.Formula
	inputs  [formula.MaxInputs]described
	over    tensor.Layout // the dense one of that shape
	out     output
}

var formulaCache = newCache[formulaKey]()

// fused queues a formula, or its reduction, to the call's output.
func (c *call) fused(f *fused.Call) (*engine.Tensor, error) {
	over, err := tensor.Dense(f.Shape...)
	if err != nil {
		return nil, c.fail(err)
	}
	k := formulaKey{name: c.name, formula: f.Formula, over: over, out: c.output(f.Formula.DType())}
	var tensors [space.In + formula.MaxInputs]*engine.Tensor
	inputs := f.Inputs[:f.Formula.InputCount()]
	for i, t := range inputs {
		k.inputs[i], tensors[space.In+i] = describe(t), t
	}
	for i := range f.Formula.LiteralCount() {
		c.scalars.Set(scalar.Literal(i), f.Literals[i], !f.Formula.Literals[i].IsFloat())
	}
	var p *prepared
	if f.Reduction == fused.None {
		p, err = formulaCache.get(k)
	} else {
		p, err = c.reduction(k, f)
	}
	return c.runOn(tensors[:space.In+len(inputs)], p, err)
}

// space returns that of the inputs, and their operands' numbers.
func (k *formulaKey) space() (s space.Space, operands []int) {
	s = space.Over(k.over.Shape()...)
	for i, input := range k.inputs[:k.formula.InputCount()] {
		input.broadcast(&s, space.In+i)
		operands = append(operands, space.In+i)
	}
	return s, operands
}

func (k formulaKey) prepare() (*prepared, error) {
	out, err := k.out.shaped(k.over.Shape())
	if err != nil {
		return nil, err
	}
	s, inputs := k.space()
	out.broadcast(&s, space.Out)
	return newPrepared(k.name, elementwise.Fused(&k.formula), s, out, inputs...), nil
}
