package bench

import (
	"cmp"
	"errors"

	"github.com/spf13/pflag"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/language"
)

// Formula is what the operations eval and reduce compute.
type Formula struct {
	Text      string // an expression of a, b and c
	Reduction string
	Axes      []int
}

// operandNames are those in a Formula.
var operandNames = [maxOperands]string{"a", "b", "c"}

func (f *Formula) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.Text, "expr", "", "")
	flags.StringVar(&f.Reduction, "by", "", "")
	flags.IntSliceVar(&f.Axes, "axis", nil, "")
}

func (c Case) isFormula() bool { return c.Op == "eval" || c.Op == "reduce" }

func (c Case) checkFormula() error {
	f := c.Formula
	switch {
	case !c.isFormula() && (f.Text != "" || c.C != nil && c.Op != "attention"):
		return errors.New("--expr and --c are for eval and reduce, and --c for attention too")
	case c.Op != "reduce" && (f.Reduction != "" || f.Axes != nil):
		return errors.New("--by and --axis are for reduce")
	case c.Op == "eval" && f.Text == "":
		return errors.New("eval needs --expr")
	case !c.isFormula():
		return nil
	}
	_, err := build(language.Device, c, func(int) expr.Value { return expr.Int(0) })
	return err
}

func build[V language.Value[V]](algebra language.Algebra[V], c Case, operand func(int) V) (V, error) {
	operands := map[string]V{}
	for i := range c.shapes() {
		operands[operandNames[i]] = operand(i)
	}
	v, err := algebra.Evaluate(cmp.Or(c.Formula.Text, operandNames[0]), operands)
	if err != nil || c.Op != "reduce" {
		return v, err
	}
	reduce, err := algebra.Reduction(c.Formula.Reduction)
	if err != nil {
		return v, err
	}
	return reduce(v, c.Formula.Axes...), nil
}

func (c Case) queueFormula(s *engine.Stream, in [maxOperands]*engine.Tensor, into *engine.Tensor) (*engine.Tensor, error) {
	g := expr.On(s)
	v, err := build(language.Device, c, func(i int) expr.Value { return g.Of(in[i]) })
	switch {
	case err != nil:
		return nil, err
	case into == nil:
		return g.Eval(v)
	}
	return into, g.Store(into, v)
}

func (c Case) formulaReference(in [maxOperands]*tensor.Array) (*reference.Result, error) {
	term, err := build(language.Host, c, func(i int) reference.Term { return reference.TermOf(in[i]) })
	if err != nil {
		return nil, err
	}
	return term.Result()
}

// formulaShape returns the one to which the operands broadcast.
func (o *operands) formulaShape() (shape tensor.Shape) {
	for i := range o.shapes() {
		if wider, err := tensor.Broadcast(shape, o.host[i].Shape()); err == nil { // one that does not fit is not used
			shape = wider
		}
	}
	return shape
}

// formulaRanges returns the part of that shape on which those ranges of the output depend.
func (o *operands) formulaRanges(ranges []tensor.Range) []tensor.Range {
	all := make([]tensor.Range, max(len(o.formulaShape()), len(ranges)))
	for back := -len(ranges); back < 0; back++ {
		if o.out.Layout().Size(back) > 1 {
			all[len(all)+back] = ranges[len(ranges)+back]
		}
	}
	return all
}
