package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// viewFlags make a view of one operand.
type viewFlags struct {
	name, slice string
	perm        []int
	transpose   bool
}

func (j *job) addViews(cmd *cobra.Command) {
	for i, name := range []string{"a", "b"} {
		v := &j.views[i]
		v.name = name
		cmd.Flags().StringVar(&v.slice, name+"-slice", "", "a view of "+strings.ToUpper(name)+" in NumPy's `notation`, such as '3:24,1::2'")
		cmd.Flags().IntSliceVar(&v.perm, name+"-perm", nil, "then a view with its `axes` in this order")
	}
}

// view makes the same view of an operand on the device and on the host.
func (in *input) view(onDevice func(*engine.Tensor) (*engine.Tensor, error), onHost func(tensor.Layout) (tensor.Layout, error)) (err error) {
	if in.device, err = onDevice(in.device); err != nil || in.host == nil {
		return err
	}
	l, err := onHost(in.host.Layout())
	if err == nil {
		in.host, err = in.host.View(l)
	}
	return err
}

func (v *viewFlags) apply(in *input) error {
	if v.slice != "" {
		ranges, err := tensor.ParseSlice(v.slice)
		if err == nil {
			err = in.view(func(t *engine.Tensor) (*engine.Tensor, error) { return t.Slice(ranges...) },
				func(l tensor.Layout) (tensor.Layout, error) { return l.Slice(ranges...) })
		}
		if err != nil {
			return fmt.Errorf("--%s-slice: %w", v.name, err)
		}
	}
	if v.perm != nil {
		err := in.view(func(t *engine.Tensor) (*engine.Tensor, error) { return t.Permute(v.perm...) },
			func(l tensor.Layout) (tensor.Layout, error) { return l.Permute(v.perm...) })
		if err != nil {
			return fmt.Errorf("--%s-perm: %w", v.name, err)
		}
	}
	if v.transpose {
		return in.view((*engine.Tensor).Transpose, func(l tensor.Layout) (tensor.Layout, error) { return l.Transpose(), nil })
	}
	return nil
}

// quantFlag is SCALE,ZERO.
type quantFlag struct {
	scale float64
	zero  int
}

func (q *quantFlag) Type() string   { return "SCALE,ZERO" }
func (q *quantFlag) String() string { return "" }
func (q *quantFlag) Set(text string) error {
	scale, zero, _ := strings.Cut(text, ",")
	err := (*fractionFlag)(&q.scale).Set(scale)
	if err == nil {
		q.zero, err = strconv.Atoi(strings.TrimSpace(zero))
	}
	if err != nil || q.scale <= 0 {
		return fmt.Errorf("write a positive scale and a whole zero point, such as 0.02,128")
	}
	return nil
}

// clampFlag is LOW,HIGH.
type clampFlag struct {
	low, high float64
	given     bool
}

func (c *clampFlag) Type() string   { return "LOW,HIGH" }
func (c *clampFlag) String() string { return "" }
func (c *clampFlag) Set(text string) error {
	low, high, _ := strings.Cut(text, ",")
	if (*fractionFlag)(&c.low).Set(low) != nil || (*fractionFlag)(&c.high).Set(high) != nil {
		return fmt.Errorf("write two bounds, such as -5,5")
	}
	c.given = true
	return nil
}

// fractionFlag is a decimal, or a fraction such as 1/255.
type fractionFlag float64

func (f *fractionFlag) Type() string   { return "number" }
func (f *fractionFlag) String() string { return fmt.Sprint(float64(*f)) }
func (f *fractionFlag) Set(text string) error {
	top, bottom, divided := strings.Cut(text, "/")
	x, err := strconv.ParseFloat(strings.TrimSpace(top), 64)
	y := 1.0
	if err == nil && divided {
		y, err = strconv.ParseFloat(strings.TrimSpace(bottom), 64)
	}
	if err != nil || y == 0 {
		return fmt.Errorf("write a decimal, or a fraction such as 1/255")
	}
	*f = fractionFlag(x / y)
	return nil
}

// choiceFlag is one of several words, each with a meaning.
type choiceFlag[T any] struct {
	choices map[string]T
	word    string
	value   T
}

func (c *choiceFlag[T]) Type() string   { return strings.Join(slices.Sorted(maps.Keys(c.choices)), "|") }
func (c *choiceFlag[T]) String() string { return c.word }
func (c *choiceFlag[T]) Set(word string) error {
	value, ok := c.choices[strings.ToLower(word)]
	if !ok {
		return fmt.Errorf("use one of %s", c.Type())
	}
	c.word, c.value = word, value
	return nil
}

func orderFlag(cmd *cobra.Command, name, usage string) *tensor.Order {
	f := &choiceFlag[tensor.Order]{choices: map[string]tensor.Order{"nchw": tensor.NCHW, "nhwc": tensor.NHWC}}
	cmd.Flags().Var(f, name, usage)
	return &f.value
}

type activation struct {
	option ops.Option
	host   reference.Activation
}

// numberFlags say what the operands' elements stand for, and how results become elements.
type numberFlags struct {
	in    [2]quantFlag
	out   quantFlag
	act   choiceFlag[activation]
	clamp clampFlag
}

func (n *numberFlags) add(cmd *cobra.Command) {
	n.act.choices = map[string]activation{
		"relu": {ops.Activate(ops.ReLU), reference.ReLU()}, "relu6": {ops.Activate(ops.ReLU6), reference.Clamp(0, 6)},
		"sigmoid": {ops.Activate(ops.Sigmoid), reference.Sigmoid()}, "tanh": {ops.Activate(ops.Tanh), reference.Tanh()},
		"silu": {ops.Activate(ops.SiLU), reference.SiLU()}, "gelu": {ops.Activate(ops.GELU), reference.GELU()},
	}
	cmd.Flags().Var(&n.act, "act", "an activation, applied before rounding")
	cmd.Flags().Var(&n.clamp, "clamp", "bounds, applied after any activation; either may be inf or -inf")
	cmd.Flags().Var(&n.in[0], "a-quant", "A's elements q stand for SCALE × (q - ZERO)")
	cmd.Flags().Var(&n.in[1], "b-quant", "likewise for B")
	cmd.Flags().Var(&n.out, "out-quant", "likewise for the output, whose default type is then A's")
}

func (n *numberFlags) options() []ops.Option {
	options := []ops.Option{n.act.value.option}
	if n.clamp.given {
		options = append(options, ops.Clamp(n.clamp.low, n.clamp.high))
	}
	if n.out.scale != 0 {
		options = append(options, ops.QuantizeOutput(n.out.scale, n.out.zero))
	}
	return options
}

func (n *numberFlags) output(out reference.Output) reference.Output {
	out.Activation, out.Scale, out.Zero = n.act.value.host, n.out.scale, n.out.zero
	if n.clamp.given {
		out.Activation = out.Activation.Clamped(n.clamp.low, n.clamp.high)
	}
	return out
}

func (n *numberFlags) host(in []input, i int) reference.Operand {
	return reference.Operand{Array: in[i].host, Scale: n.in[i].scale, Zero: n.in[i].zero}
}

type (
	plain                      = *engine.Tensor
	quantized                  = ops.Quantized
	operation[A, B ops.Factor] = func(*engine.Stream, A, B, ...ops.Option) (*engine.Tensor, error)
)

// forms holds one generic operation for each pair of kinds of operand.
type forms struct {
	pp operation[plain, plain]
	pq operation[plain, quantized]
	qp operation[quantized, plain]
	qq operation[quantized, quantized]
}

// formsOf exists because Go infers type arguments in a call, but not in a struct literal.
func formsOf(pp operation[plain, plain], pq operation[plain, quantized], qp operation[quantized, plain], qq operation[quantized, quantized]) forms {
	return forms{pp, pq, qp, qq}
}

func (n *numberFlags) call(s *engine.Stream, f forms, in []input, options []ops.Option) (*engine.Tensor, error) {
	a := quantized{Tensor: in[0].device, Scale: n.in[0].scale, Zero: n.in[0].zero}
	b := quantized{Tensor: in[1].device, Scale: n.in[1].scale, Zero: n.in[1].zero}
	switch options = append(options, n.options()...); {
	case a.Scale != 0 && b.Scale != 0:
		return f.qq(s, a, b, options...)
	case a.Scale != 0:
		return f.qp(s, a, b.Tensor, options...)
	case b.Scale != 0:
		return f.pq(s, a.Tensor, b, options...)
	}
	return f.pp(s, a.Tensor, b.Tensor, options...)
}
