package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func (a *app) concatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "concat A B... --axis N -o OUT", Short: "Join tensors end to end along an axis", Args: operands(1, allOperands),
		Example: "  vkt concat first.npy second.npy --axis 0 -o both.npy",
	}
	j := &job{app: a, required: allOperands}
	j.addOutType(cmd)
	axis := requiredAxis(cmd)
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		host, device := sidesOf(in)
		out, err := ops.Concat(s, device, *axis, j.outType())
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) { return reference.Concat(host, *axis, out) }}}, err
	})
}

// widthsFlag is BEFORE:AFTER for each axis.
type widthsFlag [][2]int

func (w *widthsFlag) Type() string   { return "BEFORE:AFTER,…" }
func (w *widthsFlag) String() string { return "" }
func (w *widthsFlag) Set(text string) error {
	*w = nil
	for pair := range strings.SplitSeq(text, ",") {
		first, second, _ := strings.Cut(pair, ":")
		before, beforeErr := strconv.Atoi(strings.TrimSpace(first))
		after, afterErr := strconv.Atoi(strings.TrimSpace(second))
		if beforeErr != nil || afterErr != nil {
			return errors.New("write two whole numbers for each axis, such as 0:0,1:2")
		}
		*w = append(*w, [2]int{before, after})
	}
	return nil
}

func (a *app) padCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pad A --widths 0:0,1:2 -o OUT", Short: "Add a border, as numpy.pad does", Args: operands(1, 1),
		Example: "  vkt pad image.npy --widths 1:1,1:1,0:0 --mode reflect -o padded.npy",
	}
	j, widths := &job{app: a, required: 1}, widthsFlag{}
	mode := &choiceFlag[reference.Border]{choices: map[string]reference.Border{"constant": reference.Constant, "edge": reference.Edge, "reflect": reference.Reflect}}
	cmd.Flags().Var(&widths, "widths", "how many elements to add at the ends of each axis")
	cmd.Flags().Var(mode, "mode", "what they are (default constant)")
	value := cmd.Flags().Float64("value", 0, "the constant")
	_ = cmd.MarkFlagRequired("widths") // it exists
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		if cmd.Flags().Changed("value") && mode.value != reference.Constant {
			return nil, fmt.Errorf("--value does not apply to --mode %v", mode)
		}
		var own []ops.Width
		for _, w := range widths {
			own = append(own, ops.Width{Before: w[0], After: w[1]})
		}
		borders := [...]ops.Border{reference.Constant: ops.Constant(*value), reference.Edge: ops.Edge(), reference.Reflect: ops.Reflect()}
		out, err := ops.Pad(s, in[0].device, own, borders[mode.value])
		return []outcome{{out, func(reference.Output) (*reference.Result, error) {
			return reference.Pad(in[0].host, widths, mode.value, *value)
		}}}, err
	})
}

func (a *app) scatterAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "scatter-add A INDICES VALUES --axis N -o OUT", Short: "Add values to the slices that indices name, as numpy.add.at does",
		Args: operands(3, 3), Example: "  vkt scatter-add zeros.npy labels.npy points.npy --axis 0 -o totals.npy",
	}
	j := &job{app: a, required: 3}
	axis := cmd.Flags().Int("axis", 0, "the axis")
	outOfRange := outOfRangeFlag(cmd, "adds nothing")
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		option, policy := outOfRange()
		out, err := ops.ScatterAdd(s, in[0].device, in[1].device, in[2].device, *axis, option)
		return []outcome{{out, func(reference.Output) (*reference.Result, error) {
			return reference.ScatterAdd(in[0].host, in[1].host, in[2].host, *axis, policy)
		}}}, err
	})
}

func (a *app) windowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "windows A --axis N --size N -o OUT", Short: "Write out the windows that slide along axes", Args: operands(1, 1),
		Example: "  vkt windows signal.npy --axis 0 --size 400 --step 160 -o frames.npy\n  vkt windows nchw.npy --axis 2,3 --size 16 --step 16 -o patches.npy",
	}
	j := &job{app: a, required: 1}
	axes := cmd.Flags().IntSlice("axis", nil, "the `axes`; each adds one at the end, along its windows")
	size, step := cmd.Flags().Int("size", 0, "of a window"), cmd.Flags().Int("step", 1, "from one window to the next")
	_, _ = cmd.MarkFlagRequired("axis"), cmd.MarkFlagRequired("size") // they exist
	return j.command(cmd, nil, func(s *engine.Stream, in []input) ([]outcome, error) {
		original := in[0].host.Layout()
		for _, given := range *axes {
			axis, err := original.Axis(given)
			if err == nil {
				err = in[0].view(func(t *engine.Tensor) (*engine.Tensor, error) { return t.Windows(axis, *size, *step) },
					func(l tensor.Layout) (tensor.Layout, error) { return l.Windows(axis, *size, *step) })
			}
			if err != nil {
				return nil, err
			}
		}
		out, err := ops.Copy(s, in[0].device)
		return []outcome{{out, func(reference.Output) (*reference.Result, error) { return reference.TermOf(in[0].host).Result() }}}, err
	})
}

func (a *app) fullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "full --shape 2,3 -o OUT", Short: "Make a tensor of one value", Args: operands(0, 0),
		Example: "  vkt full --shape 10,6 -o zeros.npy\n  vkt full --shape 512 --value 1 --out-dtype f16 -o ones.npy",
	}
	j := &job{app: a}
	j.addOutType(cmd)
	shape, value := cmd.Flags().IntSlice("shape", nil, "the `sizes` (default a scalar)"), cmd.Flags().Float64("value", 0, "the value")
	return j.command(cmd, nil, func(s *engine.Stream, _ []input) ([]outcome, error) {
		dtype, err := tensor.ParseDType(j.dtype)
		if err != nil { // there is none
			dtype = tensor.F32
		}
		out, err := ops.Full(s, dtype, *value, *shape...)
		return []outcome{{out, func(reference.Output) (*reference.Result, error) {
			one := reference.Float(*value)
			if !dtype.IsFloat() {
				one = reference.Int(int(*value))
			}
			return one.Cast(dtype).View(func(l tensor.Layout) (tensor.Layout, error) { return l.Broadcast(*shape...) }).Result()
		}}}, err
	})
}
