// Command llama prints a prompt and its greedy continuation, from a GGUF file of the Llama
// architecture with a SentencePiece vocabulary. It reports its speed on the standard error.
//
//	go run ./examples/llama -model FILE.gguf -prompt "Once upon a time" -n 64
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

type settings struct {
	model, prompt string
	count         int
	halves        bool
}

func main() {
	var c settings
	flag.StringVar(&c.model, "model", "", "the GGUF `file`")
	flag.StringVar(&c.prompt, "prompt", "", "the `text` to continue")
	flag.IntVar(&c.count, "n", 64, "the most tokens to add")
	flag.BoolVar(&c.halves, "f16", false, "round activations to f16, so that a GPU's tensor cores can take a long prompt")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected %q: give the text with -prompt, in quotes", flag.Args())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Stderr, c)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out, report io.Writer, c settings) error {
	if c.model == "" {
		return errors.New("give a GGUF file with -model")
	}
	if c.count < 0 {
		return fmt.Errorf("-n is %d, but cannot be negative", c.count)
	}
	file, err := tensorfile.Open(c.model)
	if err != nil {
		return err
	}
	defer file.Close()
	shape, err := readConfig(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.model, err)
	}
	words, err := readVocabulary(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.model, err)
	}
	prompt := words.encode(c.prompt)
	switch {
	case len(prompt) == 0:
		return errors.New("the prompt is empty, and this model has no token to begin with")
	case c.count > shape.context-len(prompt):
		return fmt.Errorf("the prompt has %d tokens and -n is %d, but the model's context holds %d", len(prompt), c.count, shape.context)
	case shape.window > 0 && len(prompt)+c.count > shape.window:
		return fmt.Errorf("the prompt has %d tokens and -n is %d, but a sliding window, here of %d, is not supported", len(prompt), c.count, shape.window)
	}
	if shape.vocabulary, shape.activations = len(words.pieces), tensor.F32; c.halves {
		shape.activations = tensor.F16
	}

	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	s := e.NewStream(ctx)
	defer s.Close()
	m, err := loadModel(s, file, shape)
	if err != nil {
		return fmt.Errorf("%s: %w", c.model, err)
	}
	sequence, err := m.newSequence(ctx, s, len(prompt)+c.count)
	if err != nil {
		return err
	}
	defer sequence.close()
	if err := sequence.warm(prompt); err != nil {
		return err
	}
	fmt.Fprint(out, c.prompt)
	took, err := generate(sequence, prompt, c.count, words.stops, func(token int32) { fmt.Fprint(out, words.text(token)) })
	fmt.Fprintln(out)
	if err == nil {
		fmt.Fprintf(report, "%s: prompt: %v; continuation: %v\n", e.Device().Name, took.prompt, took.steps)
	}
	return err
}

// rate is the time that the model took over so many tokens.
type rate struct {
	tokens int
	time   time.Duration
}

func (r rate) String() string {
	return fmt.Sprintf("%d tokens at %.1f tokens/s", r.tokens, r.perSecond())
}

func (r rate) perSecond() float64 { return float64(r.tokens) / max(r.time, 1).Seconds() }

type rates struct{ prompt, steps rate }

// generate passes on up to count tokens, and ends before one of the stops. The first comes from the prompt, and each later one takes a step.
func generate(s *sequence, prompt []int32, count int, stops []int32, emit func(int32)) (took rates, err error) {
	input, current := prompt, &took.prompt
	for range count {
		start := time.Now()
		token, err := s.next(input)
		if err != nil {
			return took, err
		}
		current.tokens += len(input)
		current.time += time.Since(start)
		if slices.Contains(stops, token) {
			break
		}
		emit(token)
		input, current = []int32{token}, &took.steps
	}
	return took, nil
}
