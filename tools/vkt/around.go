package main

import (
	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func (a *app) einsumCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "einsum SPEC A [B C...] -o OUT", Short: "Evaluate an equation, as numpy.einsum does", Args: operands(2, allOperands),
		Example: "  vkt einsum 'bhqd,bhkd->bhqk' q.npy k.npy -o scores.npy",
	}
	j, equation := &job{app: a, required: 1}, ""
	j.addOutType(cmd)
	files := func(args []string) []string {
		equation = args[0]
		return args[1:]
	}
	return j.command(cmd, files, func(s *engine.Stream, in []input) ([]outcome, error) {
		host, device := sidesOf(in)
		out, err := ops.Contract(s, equation, device, j.outType())
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
			return reference.Contract(equation, host, out)
		}}}, err
	})
}

func (a *app) sumCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sum A -o OUT", Short: "Add up along axes", Args: operands(1, 1), Example: "  vkt sum x.npy --axis 0,2 -o sums.npy"}
	j := &job{app: a, required: 1}
	j.addOutType(cmd)
	axes := cmd.Flags().IntSlice("axis", nil, "the `axes` to sum (default all)")
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		out, err := ops.Sum(s, in[0].device, *axes, j.outType())
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) { return reference.Sum(in[0].host, *axes, 1, out) }}}, err
	})
}

func (a *app) softmaxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "softmax A -o OUT", Short: "Take the softmax along an axis; -Inf entries are masked", Args: operands(1, 1),
		Example: "  vkt softmax scores.npy --axis -1 -o weights.npy",
	}
	j := &job{app: a, required: 1}
	j.addOutType(cmd)
	axis := cmd.Flags().Int("axis", -1, "the axis")
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		out, err := ops.Softmax(s, in[0].device, *axis, j.outType())
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
			return reference.Softmax(in[0].host, *axis, out)
		}}}, err
	})
}

func (a *app) normCommand(name string) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " A -o OUT", Short: "Divide the last axis by its root mean square", Args: operands(1, 1),
		Example: "  vkt " + name + " x.npy --gain model.safetensors:norm.weight -o y.npy",
	}
	j, bias := &job{app: a, required: 1}, ""
	j.addOutType(cmd)
	gain := cmd.Flags().String("gain", "", "an `operand` to multiply by")
	epsilon := cmd.Flags().Float64("epsilon", 1e-5, "added to the variance")
	if name == "layernorm" {
		cmd.Short = "Give the last axis mean 0 and variance 1"
		cmd.Flags().StringVar(&bias, "bias", "", "an `operand` to add")
	}
	return j.command(cmd, func(args []string) []string { return append(args, *gain, bias) }, func(s *engine.Stream, in []input) ([]outcome, error) {
		if name == "rmsnorm" {
			out, err := ops.RMSNorm(s, in[0].device, in[1].device, j.outType(), ops.Epsilon(*epsilon))
			return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
				return reference.RMSNorm(in[0].host, in[1].host, *epsilon, out)
			}}}, err
		}
		out, err := ops.LayerNorm(s, in[0].device, in[1].device, in[2].device, j.outType(), ops.Epsilon(*epsilon))
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
			return reference.LayerNorm(in[0].host, in[1].host, in[2].host, *epsilon, out)
		}}}, err
	})
}

func (a *app) topKCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "topk A --k N -o VALUES [--indices INDICES]", Short: "Find the largest or smallest elements along an axis, in order", Args: operands(1, 1),
		Example: "  vkt topk scores.npy --k 10 -o values.npy --indices indices.npy",
	}
	j := &job{app: a, required: 1}
	k := cmd.Flags().Int("k", 0, "how many to keep")
	axis, smallest := cmd.Flags().Int("axis", -1, "the axis"), cmd.Flags().Bool("smallest", false, "keep the smallest, in ascending order")
	cmd.Flags().StringVar(&j.outputs[1], "indices", "", "the `file` for their indices")
	_ = cmd.MarkFlagRequired("k") // it exists
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		option := ops.Option{}
		if *smallest {
			option = ops.Smallest()
		}
		values, indices, err := ops.TopKAlong(s, in[0].device, *k, *axis, option)
		want := func(which int) func(reference.Output) (*reference.Result, error) {
			return func(reference.Output) (*reference.Result, error) {
				values, indices, err := reference.TopKAlong(in[0].host, *k, *axis, *smallest)
				return []*reference.Result{values, indices}[which], err
			}
		}
		if j.outputs[1] == "" {
			return []outcome{{values, want(0)}}, err
		}
		return []outcome{{values, want(0)}, {indices, want(1)}}, err
	})
}

func (a *app) gatherCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "gather A INDICES -o OUT", Short: "Take slices along an axis, as numpy.take does", Args: operands(2, 2),
		Example: "  vkt gather model.safetensors:embedding tokens.npy -o x.npy",
	}
	j := &job{app: a, required: 2, takesBlocks: 1}
	axis := cmd.Flags().Int("axis", 0, "the axis")
	outOfRange := outOfRangeFlag(cmd, "gives zeros")
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		option, policy := outOfRange()
		out, err := ops.Gather(s, in[0].device, in[1].device, *axis, option)
		return []outcome{{out, func(reference.Output) (*reference.Result, error) {
			return reference.Gather(in[0].host, in[1].host, *axis, policy)
		}}}, err
	})
}

// outOfRangeFlag declares --skip-out-of-range, and returns what it means to the device and to the reference.
func outOfRangeFlag(cmd *cobra.Command, effect string) func() (ops.Option, reference.OutOfRange) {
	skip := cmd.Flags().Bool("skip-out-of-range", false, "an index out of range "+effect+", and is no error")
	return func() (ops.Option, reference.OutOfRange) {
		if *skip {
			return ops.SkipOutOfRange(), reference.Skip
		}
		return ops.Option{}, reference.Refuse
	}
}

func (a *app) convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "convert A -o OUT", Short: "Change a tensor's type, layout or file format", Args: operands(1, 1),
		Example: "  vkt convert x.npy --from nchw --to nhwc -o y.npy\n  vkt convert x.npz:w --out-dtype bf16 -o model.safetensors:w",
	}
	j := &job{app: a, required: 1}
	j.addOutType(cmd)
	from, to := orderFlag(cmd, "from", "A's layout"), orderFlag(cmd, "to", "the output's layout")
	cmd.MarkFlagsRequiredTogether("from", "to")
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		j.metadata = in[0].metadata
		if *from != 0 {
			err := in[0].view(func(t *engine.Tensor) (*engine.Tensor, error) { return t.Reorder(*from, *to) },
				func(l tensor.Layout) (tensor.Layout, error) { return l.Reorder(*from, *to) })
			if err != nil {
				return nil, err
			}
		}
		out, err := ops.Copy(s, in[0].device, j.outType())
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
			return reference.Cast(reference.Of(in[0].host), out)
		}}}, err
	})
}
