package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/internal/atomicfile"
	"github.com/vktensor/vktensor/internal/profile"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/tools/bench"
)

type benchFlags struct {
	one, filter, peer, chart string
	json, plans              bool
	format                   choiceFlag[string]
	kernels                  bench.Kernels
}

func (a *app) benchCommand() *cobra.Command {
	f := &benchFlags{format: choiceFlag[string]{choices: map[string]string{"table": "table", "json": "json", "go": "go"}}}
	cmd := &cobra.Command{
		Use: "bench [SUITE]", Short: "Verify and time a suite of cases", Args: operands(0, 1),
		Long: "Verify and time a suite of cases.\nSUITE is a file, or one of the built-in drawn, wild, gpu, cpu and odd. The default suits the device.",
		Example: "  vkt bench --filter '^mul/'\n  vkt bench --case 'matmul --a 512x512 --b 512x512 --dtype f16' --kernel all\n" +
			"  vkt bench --filter 4096-f32 --kernel tile-128x128 --sweep BK=8,16 --spv new.spv --plan\n  vkt bench --peer peer.json --chart chart.svg",
		RunE: func(cmd *cobra.Command, args []string) error { return a.bench(cmd, args, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.one, "case", "", "run this one case: a suite's `line`, without the name")
	flags.StringVar(&f.filter, "filter", "", "run the cases whose names match this `regexp`")
	flags.Var(&f.format, "format", "the output; go is for benchstat (default table)")
	flags.BoolVar(&f.json, "json", false, "the same as --format json")
	flags.BoolVar(&f.plans, "plan", false, "show each plan: merged axes, kernel, grid and push constants")
	flags.StringVar(&f.peer, "peer", "", "compare with this `file` from tools/peer.py")
	flags.StringVar(&f.chart, "chart", "", "draw the comparison in this SVG `file`")
	f.kernels.AddFlags(flags)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func readSuite(name string) ([]bench.Case, error) {
	data, err := os.ReadFile(name)
	if text, ok := bench.BuiltIn(name); ok && err != nil {
		return bench.Parse(name, text)
	} else if err != nil {
		return nil, err
	}
	return bench.Parse(name, string(data))
}

func (f *benchFlags) cases(args []string, deviceKind string) (cases []bench.Case, err error) {
	switch {
	case f.one != "" && len(args) > 0:
		err = errors.New("give a suite or --case, not both")
	case f.one != "":
		cases, err = bench.Parse("--case", "case "+f.one)
	case len(args) > 0:
		cases, err = readSuite(args[0])
	case deviceKind == "cpu":
		cases, err = readSuite("cpu")
	default:
		cases, err = readSuite("gpu")
	}
	if err != nil {
		return nil, err
	}
	filter, err := regexp.Compile(f.filter)
	if err != nil {
		return nil, fmt.Errorf("--filter: %w", err)
	}
	if cases = slices.DeleteFunc(cases, func(c bench.Case) bool { return !filter.MatchString(c.Name) }); len(cases) == 0 {
		return nil, fmt.Errorf("no case matches --filter %q", f.filter)
	}
	if k := f.kernels; k.Names != nil || k.Sweeps != nil || k.SPIRV != "" {
		for i := range cases {
			cases[i].Kernels = k
		}
	}
	return cases, f.kernels.Check(cases...)
}

// progress returns a function that shows how far a run is, if standard error is a terminal.
func progress(cmd *cobra.Command) func(done, total int, name string) {
	out, _ := cmd.ErrOrStderr().(*os.File)
	info, err := out.Stat()
	return func(done, total int, name string) {
		if err != nil || info.Mode()&os.ModeCharDevice == 0 {
			return
		}
		if cmd.PrintErr("\r\x1b[K"); done < total {
			cmd.PrintErrf("[%d/%d] %s", done+1, total, name)
		}
	}
}

func (a *app) bench(cmd *cobra.Command, args []string, f *benchFlags) (err error) {
	var peers map[string]bench.Peer
	if f.peer != "" {
		peers, err = bench.ReadPeers(f.peer)
	} else if f.chart != "" {
		err = errors.New("--chart needs --peer")
	}
	if err != nil {
		return err
	}
	e, err := a.open(cmd, func(s *settings.Engine) { s.Statistics = a.verbose })
	if err != nil {
		return err
	}
	defer closeEngine(cmd, e)
	cases, err := f.cases(args, e.Device().Kind)
	if err != nil {
		return err
	}
	runner := &bench.Runner{Engine: e, Plans: f.plans}
	if runner.Ceilings, err = bench.MeasureCeilings(cmd.Context(), e); err != nil {
		return err
	}
	cmd.PrintErrf("%s, %s\nceilings: %v\n", e.Device().Name, e.Device().Driver, runner.Ceilings)
	var results []bench.Result
	var failures []error
	show := progress(cmd)
	for i := 0; i < len(cases) && cmd.Context().Err() == nil; i++ {
		show(i, len(cases), cases[i].Name)
		more, err := runner.Run(cmd.Context(), cases[i])
		results, failures = append(results, more...), append(failures, err)
	}
	show(0, 0, "")
	if len(results) == 0 {
		return errors.Join(append(failures, errors.New("no case ran with those kernels"))...)
	}
	if slices.ContainsFunc(results, func(r bench.Result) bool { return !r.Verified }) {
		failures = append(failures, errors.New("some results were wrong"))
	}
	return errors.Join(append(failures, f.report(cmd, results, peers))...)
}

func (f *benchFlags) report(cmd *cobra.Command, results []bench.Result, peers map[string]bench.Peer) (err error) {
	switch out := cmd.OutOrStdout(); {
	case f.json || f.format.value == "json":
		err = bench.WriteJSON(out, results)
	case f.format.value == "go":
		err = bench.WriteGo(out, results, f.kernels.Names != nil)
	default:
		err = bench.WriteTable(out, results, peers)
	}
	if err != nil || f.chart == "" {
		return err
	}
	svg, err := bench.Chart(results, peers)
	if err != nil {
		return err
	}
	_, stop := catchSignals(cmd.Context())
	defer stop()
	return atomicfile.WriteBytes(f.chart, svg)
}

func (a *app) tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tune [SUITE] -o PROFILE", Short: "Measure the kernels for each class of shape, and save the best", Args: operands(0, 1),
		Long:    "Measure the kernels for each class of shape, and save the best.\nSUITE gives your own shapes in place of the built-in ones.",
		Example: "  vkt tune -o profile.json\n  vkt bench --profile profile.json",
	}
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write")
	_ = cmd.MarkFlagRequired("output") // it exists
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var cases []bench.Case
		if len(args) > 0 {
			if cases, err = readSuite(args[0]); err != nil {
				return err
			}
		}
		a.profile = "" // gains are measured against the defaults
		e, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer closeEngine(cmd, e)
		show := progress(cmd)
		choices, err := bench.Tune(cmd.Context(), e, cases, show)
		if show(0, 0, ""); err != nil {
			return err
		}
		kernels, table := map[string]string{}, newTable(cmd, "class\tkernel\tgain")
		for _, c := range choices {
			if c.Kernel == "" {
				fmt.Fprintf(table, "%s\tthe default\t\n", c.Class)
				continue
			}
			kernels[c.Class] = c.Kernel
			fmt.Fprintf(table, "%s\t%s\t%.2f×\n", c.Class, c.Kernel, c.Gain)
		}
		_, stop := catchSignals(cmd.Context())
		defer stop()
		return errors.Join(table.Flush(), profile.Save(*output, e.Device().Name, e.Device().Driver, kernels))
	}
	return cmd
}
