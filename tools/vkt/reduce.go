package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/language"
)

// exactReduction gives integers an i32, unless it is asked for another type.
type exactReduction func(*engine.Stream, *engine.Tensor, []int, ...ops.Option) (*engine.Tensor, error)

var exactReductions = map[string]exactReduction{"sum": ops.Sum, "prod": ops.Prod}

// inF32 shapes its result as package expr does.
func (r exactReduction) inF32(s *engine.Stream, x *engine.Tensor, axes []int) (*engine.Tensor, error) {
	if len(axes) == 0 {
		return r(s, x, nil, ops.OutType(tensor.F32))
	}
	return r(s, x, axes, ops.OutType(tensor.F32), ops.KeepAxes())
}

func (a *app) reduceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "reduce sum|mean|prod|max|min|argmax|argmin|var|logsumexp A -o OUT", Short: "Combine the elements along axes, as NumPy does",
		Example: "  vkt reduce argmax logits.npy --axis -1 -o labels.npy\n  vkt reduce var images.npy --axis 0,2,3 --keep -o variances.npy",
	}
	j := &job{app: a, required: 1}
	j.addOutType(cmd)
	axes := cmd.Flags().IntSlice("axis", nil, "the `axes` to reduce (default all)")
	keep := cmd.Flags().Bool("keep", false, "keep those axes, with size 1")
	var onDevice func(expr.Value, ...int) expr.Value
	var onHost func(reference.Term, ...int) reference.Term
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if err = operands(2, 2)(cmd, args); err == nil {
			onDevice, err = language.Device.Reduction(args[0])
			onHost, _ = language.Host.Reduction(args[0]) // it has the same ones
		}
		return err
	}
	return j.command(cmd, func(args []string) []string { return args[1:] }, func(s *engine.Stream, in []input) ([]outcome, error) {
		g, host := expr.On(s), reference.TermOf
		inF32 := func(a *tensor.Array) reference.Term { return reference.TermOf(a).Cast(tensor.F32) }
		x := g.Of(in[0].device)
		out, _ := tensor.ParseDType(j.dtype) // run has checked it, if there is one
		var v expr.Value
		switch exact := exactReductions[cmd.Flags().Arg(0)]; {
		case x.DType().IsFloat() && out == tensor.F32: // so that the result is not first rounded to x's type
			v, host = onDevice(x.Cast(tensor.F32), *axes...), inF32
		case !x.DType().IsFloat() && out.IsFloat() && exact != nil: // nor held in i32
			v, host = g.From(exact.inF32(s, in[0].device, *axes)), inF32
		default:
			v = onDevice(x, *axes...)
		}
		if !*keep {
			v = v.Squeeze(*axes...)
		} else if len(*axes) == 0 {
			v = v.Reshape(slices.Repeat([]int{1}, len(x.Shape()))...)
		}
		return j.lazyOutcome(g, v, func() (reference.Term, error) {
			return onHost(host(in[0].host), *axes...).View(func(l tensor.Layout) (tensor.Layout, error) { return l.Reshape(v.Shape()...) }), nil
		})
	})
}

func (a *app) cumSumCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cumsum A --axis N -o OUT", Short: "Take the running sums along an axis", Args: operands(1, 1),
		Example: "  vkt cumsum counts.npy --axis 0 -o offsets.npy",
	}
	j := &job{app: a, required: 1}
	j.addOutType(cmd)
	axis := requiredAxis(cmd)
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		out, err := ops.CumSum(s, in[0].device, *axis, j.outType())
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) { return reference.CumSum(in[0].host, *axis, out) }}}, err
	})
}

func requiredAxis(cmd *cobra.Command) *int {
	axis := cmd.Flags().Int("axis", 0, "the axis")
	_ = cmd.MarkFlagRequired("axis") // it exists
	return axis
}
