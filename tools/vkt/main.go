// Command vkt runs tensor operations on a Vulkan device, converts and compares
// tensor files, and benchmarks the kernels. See "vkt --help", or docs/cli.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
)

// app holds the flags that every command takes.
type app struct {
	device, profile, cache string
	verbose                bool
}

// exitError ends the program with a status other than 1.
type exitError struct {
	error
	status int
}

func (a *app) open(cmd *cobra.Command, more ...engine.Option) (*engine.Engine, error) {
	options := append(more, engine.Device(a.device), engine.PipelineCache(a.cache))
	if a.verbose {
		options = append(options, engine.Logger(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelDebug}))))
	}
	e, err := engine.Open(options...)
	if err == nil && a.profile != "" {
		if err := e.LoadProfile(a.profile); err != nil {
			cmd.PrintErrf("vkt: %v; going on without it\n", err)
		}
	}
	return e, err
}

// closeEngine reports a cache that could not be saved, which does not fail the run.
func closeEngine(cmd *cobra.Command, e *engine.Engine) {
	_, stop := catchSignals(cmd.Context())
	defer stop()
	if err := e.Close(); err != nil {
		cmd.PrintErrln("vkt:", err)
	}
}

// catchSignals is for the time in which a file is written. A signal that would end the program, and
// leave the temporary behind, then only ends the context.
func catchSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as nohup has it
			signals = append(signals, s)
		}
	}
	return signal.NotifyContext(ctx, signals...)
}

func newRoot() *cobra.Command {
	a := new(app)
	root := &cobra.Command{
		Use:   "vkt",
		Short: "Broadcast-aware tensor operations on a Vulkan device",
		Long: "Broadcast-aware tensor operations on a Vulkan device.\n\n" +
			"An operand is FILE or FILE:NAME, from a .npy, .npz, .safetensors or GGUF file.\nAn output file is replaced only if the run succeeds.",
		Example:      "  vkt devices\n  vkt matmul a.npy model.safetensors:w --transpose-b -o y.npy\n  vkt mul image.npy gains.npy -o out.npy --verify",
		SilenceUsage: true, SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.device, "device", os.Getenv("VKT_DEVICE"), "the device's `index or name` (or set VKT_DEVICE)")
	flags.StringVar(&a.profile, "profile", os.Getenv("VKT_PROFILE"), "a `file` from vkt tune (or set VKT_PROFILE)")
	flags.StringVar(&a.cache, "cache", os.Getenv("VKT_CACHE"), "keep compiled pipelines in this `file` (or set VKT_CACHE)")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log the device, its memory and each pipeline")
	root.AddCommand(a.matmulCommand())
	root.AddCommand(a.elementwiseCommands()...)
	root.AddCommand(a.evalCommand(), a.reduceCommand(), a.cumSumCommand())
	root.AddCommand(a.concatCommand(), a.padCommand(), a.scatterAddCommand(), a.windowsCommand(), a.rangeCommand(), a.fullCommand())
	root.AddCommand(a.einsumCommand(), a.sumCommand(), a.softmaxCommand(), a.normCommand("layernorm"), a.normCommand("rmsnorm"),
		a.attentionCommand(), a.topKCommand(), a.gatherCommand(), a.convertCommand(), compareCommand(), infoCommand(), devicesCommand(), includeCommand(),
		a.benchCommand(), a.tuneCommand())
	return root
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; no output was replaced")
	}
	fmt.Fprintln(stderr, "vkt:", err)
	if exit := (exitError{}); errors.As(err, &exit) {
		return exit.status
	}
	if cmd.Name() == "compare" { // there, 1 means that the files differ
		return 2
	}
	return 1
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// operands demands the positional arguments that the command's Use line shows.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%d arguments were given; usage: %s", len(args), cmd.UseLine())
		}
		return nil
	}
}
