package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
)

func (a *app) matmulCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "matmul A B -o OUT", Short: "Multiply matrices, broadcasting the batch axes", Args: operands(2, 2),
		Example: "  vkt matmul a.npy b.npy -o y.npy\n  vkt matmul x.npy model.safetensors:w --transpose-b --c bias.npy --act gelu -o y.npy",
	}
	j, numbers := &job{app: a, required: 2, takesBlocks: 2}, new(numberFlags)
	j.addViews(cmd)
	j.addOutType(cmd)
	numbers.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&j.views[0].transpose, "transpose-a", false, "exchange A's last two axes")
	flags.BoolVar(&j.views[1].transpose, "transpose-b", false, "exchange B's last two axes")
	c := flags.String("c", "", "an `operand` to add, which broadcasts to the output")
	bias := flags.String("bias", "", "another `operand` to add, beside C or by itself")
	alpha, beta := flags.Float64("alpha", 1, "the factor of the product"), flags.Float64("beta", 1, "the factor of C")
	fast := flags.Bool("fast", false, "let f32 run on tensor cores, with about 16 bits of each term")
	return j.command(cmd, func(args []string) []string { return append(args, *c, *bias) }, func(s *engine.Stream, in []input) ([]outcome, error) {
		options := []ops.Option{j.outType(), ops.Alpha(*alpha)}
		if *c != "" {
			options = append(options, ops.AddC(in[2].device, *beta))
		} else if flags.Changed("beta") && *beta != 0 {
			return nil, errors.New("--beta needs --c")
		}
		if *bias != "" {
			options = append(options, ops.Bias(in[3].device))
		}
		if *fast {
			options = append(options, ops.FastF32())
		}
		out, err := numbers.call(s, formsOf(ops.MatMul, ops.MatMul, ops.MatMul, ops.MatMul), in, options)
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
			p := reference.Product{A: numbers.host(in, 0), B: numbers.host(in, 1), C: in[2].host, Alpha: *alpha, Beta: *beta, Fast: *fast}
			if in[0].blocks != nil || in[1].blocks != nil {
				return reference.MatMulWithBlocks(p, in[3].host, numbers.output(out))
			}
			return reference.MatMulWithBias(p, in[3].host, numbers.output(out))
		}}}, err
	})
}

// rounding is the same one on the device and on the host.
type rounding struct {
	device ops.Rounding
	host   reference.Rounding
}

var roundings = map[string]rounding{
	"half-even": {ops.HalfEven, reference.HalfEven},
	"half-up":   {ops.HalfUp, reference.HalfUp},
	"zero":      {ops.TowardZero, reference.TowardZero},
}

type hostOperation = func(a, b reference.Operand, out reference.Output) (*reference.Result, error)

func (a *app) elementwiseCommands() []*cobra.Command {
	return []*cobra.Command{
		a.elementwiseCommand("mul", "Multiply", formsOf(ops.Mul, ops.Mul, ops.Mul, ops.Mul), nil),
		a.elementwiseCommand("add", "Add", formsOf(ops.Add, ops.Add, ops.Add, ops.Add), reference.Add),
		a.elementwiseCommand("sub", "Subtract", formsOf(ops.Sub, ops.Sub, ops.Sub, ops.Sub), reference.Sub),
		a.elementwiseCommand("div", "Divide", formsOf(ops.Div, ops.Div, ops.Div, ops.Div), reference.Div),
		a.elementwiseCommand("min", "Take the smaller", formsOf(ops.Min, ops.Min, ops.Min, ops.Min), reference.Min),
		a.elementwiseCommand("max", "Take the larger", formsOf(ops.Max, ops.Max, ops.Max, ops.Max), reference.Max),
	}
}

func (a *app) elementwiseCommand(name, verb string, device forms, host hostOperation) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " A B -o OUT", Short: verb + " element by element, with broadcasting", Args: operands(2, 2),
		Example: "  vkt " + name + " a.npy b.npy -o out.npy\n  vkt " + name + " nchw.npy nhwc.npy --b-perm 0,3,1,2 -o out.npy",
	}
	j, numbers, scale := &job{app: a, required: 2}, new(numberFlags), fractionFlag(1)
	j.addViews(cmd)
	j.addOutType(cmd)
	numbers.add(cmd)
	round := &choiceFlag[rounding]{choices: roundings, value: roundings["half-even"]}
	saturate := &choiceFlag[bool]{choices: map[string]bool{"wrap": false, "saturate": true}}
	hasOverflow := name == "mul" || name == "add" || name == "sub"
	if hasOverflow {
		cmd.Flags().Var(saturate, "overflow", "what an integer output does beyond its range (default wrap)")
	}
	if name == "mul" {
		cmd.Example += "\n  vkt mul image.npy mask.npy --scale 1/255 --round half-up --overflow saturate -o out.npy"
		cmd.Flags().Var(&scale, "scale", "a factor: a decimal, or a fraction such as 1/255")
		cmd.Flags().Var(round, "round", "how an integer output rounds (default half-even)")
		host = func(a, b reference.Operand, out reference.Output) (*reference.Result, error) {
			return reference.Mul(a, b, float64(scale), out)
		}
	}
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		options := []ops.Option{j.outType()}
		if scale != 1 {
			options = append(options, ops.Scale(float64(scale)))
		}
		if round.word != "" {
			options = append(options, ops.Round(round.value.device))
		}
		if saturate.value {
			options = append(options, ops.Saturate())
		} else if saturate.word != "" && numbers.out.scale != 0 {
			return nil, errors.New("--overflow wrap does not apply: a quantised output saturates")
		}
		out, err := numbers.call(s, device, in, options)
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
			x, y := numbers.host(in, 0), numbers.host(in, 1)
			integers := !x.Array.DType().IsFloat() && !y.Array.DType().IsFloat() && x.Scale == 0 && y.Scale == 0
			out.Rounding, out.Saturate = round.value.host, saturate.value || !hasOverflow && (name != "div" || !integers)
			return host(x, y, numbers.output(out))
		}}}, err
	})
}
