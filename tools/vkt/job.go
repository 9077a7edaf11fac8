package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// input is an operand on the host and, as the same view, on the device. The zero value is no operand.
type input struct {
	host     *tensor.Array
	device   *engine.Tensor
	metadata map[string]string // of its file
	blocks   *blocks           // if it goes to the device as it is stored; then only --verify has it on the host
}

type blocks struct {
	format tensor.DType
	shape  tensor.Shape
	data   []byte
}

func (in *input) upload(s *engine.Stream) (err error) {
	switch b := in.blocks; {
	case b != nil:
		in.device, err = engine.UploadFrom(s, bytes.NewReader(b.data), b.format, b.shape...)
	case in.host != nil:
		in.device, err = engine.UploadArray(s, in.host)
	}
	return err
}

// outcome is an output, and the way to compute it on the host.
type outcome struct {
	tensor *engine.Tensor
	want   func(out reference.Output) (*reference.Result, error)
}

// allOperands stands for any number of them.
const allOperands = math.MaxInt

// sidesOf returns the operands that there are.
func sidesOf(in []input) (host []*tensor.Array, device []*engine.Tensor) {
	for _, operand := range in {
		if operand.host != nil {
			host, device = append(host, operand.host), append(device, operand.device)
		}
	}
	return host, device
}

// job is what the commands that compute have in common: load, upload, run, read, verify, save.
type job struct {
	*app
	outputs          [2]string
	member, dtype    string
	verify, compress bool
	views            [2]viewFlags
	required         int               // the first so many operands
	takesBlocks      int               // and these; any other of a block format is expanded to f32 first
	metadata         map[string]string // for the output
}

// command declares the common flags, and runs compute on the operands that files picks from the arguments.
func (j *job) command(cmd *cobra.Command, files func(args []string) []string,
	compute func(s *engine.Stream, in []input) ([]outcome, error),
) *cobra.Command {
	flags := cmd.Flags()
	flags.StringVarP(&j.outputs[0], "output", "o", "", "the `file` to write: .npy, .npz or .safetensors; ARCHIVE:NAME keeps the other members")
	flags.StringVar(&j.member, "name", "arr_0", "the tensor's name in an .npz or .safetensors output")
	flags.BoolVar(&j.compress, "compress", false, "deflate an .npz output")
	flags.BoolVar(&j.verify, "verify", false, "also run the reference, and fail on a difference")
	_ = cmd.MarkFlagRequired("output") // it exists
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if files != nil {
			args = files(args)
		}
		return j.run(cmd, args, compute)
	}
	return cmd
}

func (j *job) addOutType(cmd *cobra.Command) {
	cmd.Flags().StringVar(&j.dtype, "out-dtype", "", "the output's `type`: f32, f16, bf16, i32, i16, i8 or u8")
}

// outType returns the option for --out-dtype, which run has checked.
func (j *job) outType() ops.Option {
	if dtype, err := tensor.ParseDType(j.dtype); err == nil {
		return ops.OutType(dtype)
	}
	return ops.Option{}
}

func (j *job) run(cmd *cobra.Command, files []string, compute func(*engine.Stream, []input) ([]outcome, error)) (err error) {
	if _, err := tensor.ParseDType(cmp.Or(j.dtype, "f32")); err != nil {
		return fmt.Errorf("--out-dtype: %w", err)
	}
	outputs, err := j.outputFiles(cmd)
	if err != nil {
		return err
	}
	in := make([]input, len(files))
	for i, file := range files {
		if file != "" || i < j.required {
			if in[i], err = j.load(cmd, file, i < j.takesBlocks); err != nil {
				return err
			}
		}
	}
	e, err := j.open(cmd)
	if err != nil {
		return err
	}
	defer closeEngine(cmd, e)
	s := e.NewStream(cmd.Context())
	for i := range in {
		err = in[i].upload(s)
		if err == nil && i < len(j.views) {
			err = j.views[i].apply(&in[i])
		}
		if err != nil {
			return err
		}
	}
	outcomes, err := compute(s, in)
	if err != nil {
		return err
	}
	arrays := make([]*tensor.Array, len(outcomes))
	for i, o := range outcomes {
		if arrays[i], err = engine.ReadArray(s, o.tensor); err == nil && j.verify {
			err = check(arrays[i], o)
		}
		if err != nil {
			return err
		}
	}
	if j.verify {
		cmd.PrintErrln("vkt: the result agrees with the reference")
	}
	return j.save(cmd, outputs, arrays)
}

func check(got *tensor.Array, o outcome) error {
	want, err := o.want(reference.Output{DType: got.DType()})
	if err == nil {
		err = want.Check(got)
	}
	if err != nil {
		return fmt.Errorf("verify: %w", err)
	}
	return nil
}
