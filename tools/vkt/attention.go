package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
)

func (a *app) attentionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "attention Q K V -o OUT", Short: "Take softmax(scale × Q Kᵀ + mask) V, broadcasting the leading axes", Args: operands(3, 3),
		Example: "  vkt attention q.npy k.npy v.npy --causal -o y.npy",
	}
	j, scale, flags := &job{app: a, required: 3}, new(fractionFlag), cmd.Flags()
	j.addOutType(cmd)
	mask := flags.String("mask", "", "an `operand` to add to the scores; -Inf hides a key")
	lengths := flags.String("key-lengths", "", "an `operand` that says how many keys each sequence has; it aligns with the first axes")
	causal := flags.Bool("causal", false, "the last query sees every key, and each earlier one a key less")
	flags.Var(scale, "scale", "the factor of the scores (default 1/√width)")
	return j.command(cmd, func(args []string) []string { return append(args, *mask, *lengths) }, func(s *engine.Stream, in []input) ([]outcome, error) {
		terms := reference.Attending{Q: in[0].host, K: in[1].host, V: in[2].host, Mask: in[3].host, KeyLengths: in[4].host, Causal: *causal}
		terms.Scale = 1 / math.Sqrt(float64(terms.Q.Layout().Size(-1)))
		options := []ops.Option{j.outType()}
		if flags.Changed("scale") {
			terms.Scale = float64(*scale)
			options = append(options, ops.Scale(terms.Scale))
		}
		if *mask != "" {
			options = append(options, ops.Mask(in[3].device))
		}
		if *lengths != "" {
			options = append(options, ops.KeyLengths(in[4].device))
		}
		if *causal {
			options = append(options, ops.Causal())
		}
		out, err := ops.Attention(s, in[0].device, in[1].device, in[2].device, options...)
		return []outcome{{out, func(out reference.Output) (*reference.Result, error) { return reference.Attention(terms, out) }}}, err
	})
}
