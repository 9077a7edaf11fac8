package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "compare GOT WANT", Short: "Compare two tensors by logical coordinate", Args: operands(2, 2),
		Long:    "Compare two tensors by logical coordinate.\nThe exit status is 0 if they agree, 1 if values or shapes differ, and 2 on trouble.",
		Example: "  vkt compare got.npy want.npy --rtol 1e-5\n  vkt compare got.npy want.npy --got-layout nhwc --want-layout nchw --atol 1 --wrap",
	}
	var t reference.Tolerance
	flags := cmd.Flags()
	flags.Float64Var(&t.Abs, "atol", 0, "the absolute tolerance")
	flags.Float64Var(&t.Rel, "rtol", 0, "the tolerance relative to WANT")
	flags.Float64Var(&t.MaxMismatch, "max-mismatch", 0, "the `fraction` of elements that may differ")
	flags.BoolVar(&t.Wrap, "wrap", false, "measure integer distance around the type's range")
	region := flags.String("region", "", "compare only this `slice` of WANT, such as ':,1:-1'")
	mask := flags.String("mask", "", "compare only where this `operand` is not 0")
	gotOrder, wantOrder := orderFlag(cmd, "got-layout", "GOT's layout"), orderFlag(cmd, "want-layout", "WANT's layout")
	cmd.MarkFlagsRequiredTogether("got-layout", "want-layout")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		got, err := loadExactly(args[0])
		if err != nil {
			return err
		}
		want, err := loadExactly(args[1])
		if err == nil && *mask != "" {
			t.Mask, err = loadMask(*mask)
		}
		if err == nil && *region != "" {
			t.Region, err = tensor.ParseSlice(*region)
		}
		if err != nil {
			return err
		}
		t.GotOrder, t.WantOrder = *gotOrder, *wantOrder
		report, err := reference.CompareValues(got, want, t)
		if errors.Is(err, reference.ErrMismatch) {
			return exitError{err, 1}
		} else if err != nil {
			return err
		}
		if fmt.Fprintln(cmd.OutOrStdout(), report); !report.OK {
			return exitError{fmt.Errorf("%s and %s differ", args[0], args[1]), 1}
		}
		return nil
	}
	return cmd
}

// loadExactly reads an operand without narrowing it.
func loadExactly(operand string) (reference.Values, error) {
	f, entry, err := openOperand(operand)
	if err != nil {
		return reference.Values{}, err
	}
	defer f.Close()
	data, err := f.LoadFloat64s(entry.Name)
	return reference.Values{Shape: entry.Shape, Data: data, DType: entry.DType}, err
}

func loadMask(operand string) (*tensor.Array, error) {
	values, err := loadExactly(operand)
	if err != nil {
		return nil, err
	}
	mask := make([]uint8, len(values.Data))
	for i, x := range values.Data {
		if x != 0 {
			mask[i] = 1
		}
	}
	return tensor.FromSlice(mask, values.Shape...)
}
