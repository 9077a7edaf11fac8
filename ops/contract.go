package ops

import (
	"cmp"
	"fmt"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/pairing"
	"github.com/vktensor/vktensor/tensor"
)

// Contract is [Einsum] for any number of operands, up to 12. It multiplies them in pairs, in the order that takes the
// fewest multiply-adds. Each pair's result has the type that Einsum would give it, or f32 for two integers in a real result.
// A pair's i32 result must fit, as the last one must.
//
// It takes the options of [Einsum], which apply to the last product, and FastF32 to all.
func Contract(s *engine.Stream, equation string, operands []*engine.Tensor, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: einsumName}
	if err := cmp.Or(c.apply(options, einsumOptions), checkOperands(operands)); err != nil {
		return nil, c.fail(err)
	}
	switch len(operands) {
	case 1:
		return c.einsum(equation, operands[0], nil, false)
	case 2:
		return c.einsum(equation, operands[0], operands[1], false)
	}
	k, err := newContraction(&c, equation, operands)
	if err != nil {
		return nil, c.fail(err)
	}
	return k.queue(k.order)
}

func checkOperands(operands []*engine.Tensor) error {
	switch {
	case len(operands) == 0:
		return fault.New(engine.ErrArgument, "there are no operands")
	case len(operands) > pairing.MaxOperands:
		return fault.New(engine.ErrLimit, "there are %d operands; the most is %d", len(operands), pairing.MaxOperands)
	}
	for i, t := range operands {
		if !t.DType().Valid() {
			return isOperand(fmt.Sprint("operand ", i+1), t)
		}
	}
	return nil
}

// contraction is a valid equation of more than two operands. Its axes are numbered, those of the output first.
type contraction struct {
	last     *call
	operands []*engine.Tensor
	order    *pairing.Tree
	isReal   bool
}

func newContraction(c *call, equation string, operands []*engine.Tensor) (*contraction, error) {
	k := &contraction{last: c, operands: operands}
	var shapes []tensor.Shape
	dtype := operands[0].DType()
	for _, t := range operands {
		if err := checkFactorTypes(operands[0].DType(), t.DType()); err != nil {
			return nil, err
		}
		shapes, dtype = append(shapes, t.Shape()), tensor.Promote(dtype, t.DType())
	}
	e, err := measureEquation(equation, shapes)
	if err != nil {
		return nil, err
	}
	out, err := c.output(sumType(dtype)).shaped(e.sizes[:e.outputs])
	if err = cmp.Or(err, c.checkAddends(e.sizes[:e.outputs])); err != nil {
		return nil, err
	}
	if err := c.checkOutput(out.dtype); err != nil {
		return nil, err
	}
	c.outType, k.isReal = out.dtype, dtype.IsFloat() || out.dtype.IsFloat()
	if k.order = pairing.Cheapest(e.terms, e.sizes, e.outputs); k.order == nil {
		return nil, fault.New(engine.ErrLimit, "in every order, %q has a partial result of more than %d axes", equation, tensor.MaxRank)
	}
	return k, nil
}

// queue returns a subtree's product, which the caller releases unless it is an operand.
func (k *contraction) queue(tree *pairing.Tree) (*engine.Tensor, error) {
	var held temporaries
	defer held.release()
	var factors [2]*engine.Tensor
	for i, side := range tree.Sides {
		if side.IsOperand() {
			factors[i] = k.operands[side.Operand]
		} else if factors[i] = held.take(k.queue(side)); held.err != nil {
			return nil, held.err
		}
	}
	c := k.last
	if tree != k.order {
		c = &call{stream: c.stream, name: c.name}
		c.multiplier, c.given = 1, k.last.given&optFast
		if k.isReal {
			c.outType = realType(tensor.Promote(factors[0].DType(), factors[1].DType()))
		}
	}
	return c.einsum(tree.Equation(), factors[0], factors[1], true)
}
