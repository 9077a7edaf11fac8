// Command embed turns each line of a text into a sentence embedding, and saves them as the rows of one array. The
// model is a folder as Hugging Face lays it out, of BERT or DistilBERT: config.json, model.safetensors and the vocabulary.
//
//	cd examples/embed && go run . -model all-MiniLM-L6-v2 [-type f16] [-o embeddings.npy] [LINES.txt]
//
// Without a file it reads the standard input. It has been checked against transformers only with random weights.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

type settings struct {
	model, input, output, dtype string
	raw                         bool
	batchTokens                 int
}

const usualBatchTokens = 1 << 15

func main() {
	var c settings
	flag.StringVar(&c.model, "model", "", "the model's `folder`")
	flag.StringVar(&c.output, "o", "embeddings.npy", "the .npy, .npz or .safetensors `file` to write")
	flag.StringVar(&c.dtype, "type", "", "compute in f32, f16 or bf16 (default the weights' own type)")
	flag.BoolVar(&c.raw, "raw", false, "do not scale each embedding to length 1")
	flag.IntVar(&c.batchTokens, "batch", usualBatchTokens, "the most `tokens` in a batch, which bounds the memory")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 1 {
		log.Fatalf("give the flags and then one file, not %q", flag.Args())
	}
	c.input = flag.Arg(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stderr, c)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (c settings) check() (dtype tensor.DType, err error) {
	if c.model == "" {
		return 0, errors.New("give the model's folder with -model")
	}
	if err := c.checkOutput(); err != nil { // before the work is done in vain
		return 0, fmt.Errorf("-o: %w", err)
	}
	if c.dtype == "" {
		return 0, nil
	}
	if dtype, err = tensor.ParseDType(c.dtype); err != nil || !dtype.IsFloat() {
		return 0, fmt.Errorf("-type is %q, but must be f32, f16 or bf16", c.dtype)
	}
	return dtype, nil
}

func (c settings) weightsPath() string { return filepath.Join(c.model, "model.safetensors") }

func (c settings) checkOutput() error {
	// A file that cannot be found is the same as no other.
	output, _ := os.Stat(c.output)
	weights, _ := os.Stat(c.weightsPath())
	input, _ := os.Stat(c.input)
	if c.input == "" {
		input, _ = os.Stdin.Stat()
	}
	if os.SameFile(output, input) || os.SameFile(output, weights) {
		return fmt.Errorf("%s is an input, and would be overwritten", c.output)
	}
	if _, err := tensorfile.OutputFormat(c.output); err != nil {
		return err
	}
	_, err := os.Stat(filepath.Dir(c.output))
	return err
}

func run(ctx context.Context, progress io.Writer, c settings) error {
	dtype, err := c.check()
	if err != nil {
		return err
	}
	shape, err := readConfig(c.model)
	if err != nil {
		return err
	}
	words, err := readVocabulary(c.model, shape)
	if err != nil {
		return err
	}
	lines, err := readLines(c.input)
	if err != nil {
		return err
	}
	sentences := tokenize(progress, words, lines, shape)

	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	s := e.NewStream(ctx)
	defer s.Close()
	shape.normalizes = !c.raw
	m, err := loadModel(s, c.weightsPath(), shape, dtype)
	if err != nil {
		return err
	}
	encoder := newEncoder(ctx, e, m, c.batchTokens)
	defer encoder.close()
	start, embeddings := time.Now(), make([]float32, len(lines)*shape.dimensions())
	err = encoder.encode(sentences, embeddings, func(done int) {
		fmt.Fprintf(progress, "\r%d of %d lines, %.0f a second ", done, len(lines), float64(done)/time.Since(start).Seconds())
	})
	fmt.Fprintln(progress)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(embeddings, func(x float32) bool { return !(max(x, -x) <= math.MaxFloat32) }); i >= 0 {
		return fmt.Errorf("the embedding of line %d holds NaN or an infinity: the weights are damaged, or a value overflowed %v", i/shape.dimensions()+1, m.dtype)
	}
	array, err := tensor.FromSlice(embeddings, len(lines), shape.dimensions())
	if err == nil {
		err = tensorfile.SaveContext(ctx, c.output, map[string]*tensor.Array{"arr_0": array})
	}
	if err == nil {
		fmt.Fprintf(progress, "wrote %s: %v, computed in %v on %s\n", c.output, array.Shape(), m.dtype, e.Device().Name)
	}
	return err
}

// tokenize cuts the lines that are too long for the model, and says so.
func tokenize(progress io.Writer, words *vocabulary, lines []string, c config) (sentences [][]int32) {
	var cut []int
	longest := c.longest(words)
	for i, line := range lines {
		tokens := words.encode(c.prepare(line))
		if len(tokens) > longest {
			tokens, cut = append(tokens[:longest-1], tokens[len(tokens)-1]), append(cut, i+1)
		}
		sentences = append(sentences, tokens)
	}
	if len(cut) > 0 {
		fmt.Fprintf(progress, "lines that were cut to the model's %d tokens: %d, of which the first is line %d\n", longest, len(cut), cut[0])
	}
	return sentences
}
