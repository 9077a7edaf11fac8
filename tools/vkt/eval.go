package main

import (
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/language"
)

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "eval EXPRESSION NAME=FILE... -o OUT", Short: "Evaluate an expression of tensors, fused, with broadcasting",
		Long: "Evaluate an expression of tensors, fused, with broadcasting.\n\n" +
			"It is a Go expression of numbers, names, + - * /, comparisons, && || !, the constants inf, nan and pi, and the functions\n" +
			"  abs sign floor ceil round sqrt rsqrt exp log sin cos tanh erf sigmoid silu gelu relu square pow min max clamp where\n" +
			"A type's name, such as f16(x), casts. 2 is an integer, and 2.0 a float. Put an expression that starts with - in brackets.",
		Example: "  vkt eval 'silu(a)*b + a' a=a.npy b=b.npy -o y.npy\n  vkt eval '(x/255.0 - m)/s' x=image.npy m=stats.npz:mean s=stats.npz:std --out-dtype f16 -o y.npy",
	}
	j, text, names, files := &job{app: a, required: allOperands}, "", []string(nil), []string(nil)
	j.addOutType(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if err := operands(1, allOperands)(cmd, args); err != nil {
			return err
		}
		text = args[0]
		if names, files, err = bindings(args[1:]); err != nil {
			return err
		}
		_, err = language.Device.Evaluate(text, named(names, func(int) expr.Value { return expr.Int(0) })) // before any file is read
		return err
	}
	return j.command(cmd, func([]string) []string { return files }, func(s *engine.Stream, in []input) ([]outcome, error) {
		g := expr.On(s)
		v, err := language.Device.Evaluate(text, named(names, func(i int) expr.Value { return g.Of(in[i].device) }))
		if err != nil {
			return nil, err
		}
		return j.lazyOutcome(g, v, func() (reference.Term, error) {
			return language.Host.Evaluate(text, named(names, func(i int) reference.Term { return reference.TermOf(in[i].host) }))
		})
	})
}

// bindings reads NAME=FILE arguments.
func bindings(args []string) (names, files []string, err error) {
	for _, arg := range args {
		name, file, found := strings.Cut(arg, "=")
		switch {
		case !found || !token.IsIdentifier(name):
			return nil, nil, fmt.Errorf("%q is not NAME=FILE, with a name that Go allows", arg)
		case slices.Contains(names, name):
			return nil, nil, fmt.Errorf("the name %q is given twice", name)
		}
		names, files = append(names, name), append(files, file)
	}
	return names, files, nil
}

func named[V any](names []string, value func(operand int) V) map[string]V {
	byName := map[string]V{}
	for i, name := range names {
		byName[name] = value(i)
	}
	return byName
}

// lazyOutcome evaluates a value, in the type of --out-dtype.
func (j *job) lazyOutcome(g *expr.Graph, v expr.Value, host func() (reference.Term, error)) ([]outcome, error) {
	if dtype, err := tensor.ParseDType(j.dtype); err == nil {
		v = v.Cast(dtype)
	}
	out, err := g.Eval(v)
	if step := (*expr.Error)(nil); errors.As(err, &step) {
		step.Caller = "" // it is a line of this program
	}
	return []outcome{{out, func(out reference.Output) (*reference.Result, error) {
		term, err := host()
		if err != nil {
			return nil, err
		}
		return term.Cast(out.DType).Result()
	}}}, err
}

func (a *app) rangeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "range --count N -o OUT", Short: "Make evenly spaced numbers", Args: operands(0, 0),
		Example: "  vkt range --count 512 -o positions.npy\n  vkt range --count 11 --start -1 --step 0.2 -o x.npy",
	}
	j := &job{app: a}
	j.addOutType(cmd)
	count := cmd.Flags().Int("count", 0, "how many")
	start := cmd.Flags().String("start", "0", "the first `number`; they are i32 if this and the step are integers, and otherwise f32")
	step := cmd.Flags().String("step", "1", "the `number` from one to the next")
	_ = cmd.MarkFlagRequired("count") // it exists
	return j.command(cmd, nil, func(s *engine.Stream, _ []input) ([]outcome, error) {
		g, text := expr.On(s), fmt.Sprintf("(%s) + (%s)*i", *start, *step)
		v, err := language.Device.Evaluate(text, map[string]expr.Value{"i": g.Range(*count)})
		if err != nil {
			return nil, fmt.Errorf("--start or --step: %w", err)
		}
		return j.lazyOutcome(g, v, func() (reference.Term, error) {
			indices, err := reference.Range(*count)
			if err != nil {
				return reference.Term{}, err
			}
			return language.Host.Evaluate(text, map[string]reference.Term{"i": indices.Term()})
		})
	})
}
