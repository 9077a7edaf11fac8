// Command embed turns each line of a text into a sentence embedding, and saves them as the rows of one array. The
// model is a folder as Hugging Face lays it out, of BERT or DistilBERT: config.json, model.safetensors and the vocabulary.
//
//	cd examples/embed && go run . -model all-MiniLM-L6-v2 [-type f16] [-o embeddings.npy] [LINES.txt]
//
// Without a file it reads the standard input. It has been checked against transformers only with random weights.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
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
	if _, err := os.Stat(filepath.Dir(c.output)); err != nil { // before the work is done in vain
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

func run(ctx context.Context, progress io.Writer, c settings) error {
	dtype, err := c.check()
	if err != nil {
		return err
	}
	shape, err := readConfig(c.model)
	if err != nil {
		return err
	}
	words, err := readVocabulary(c.model, shape.Vocabulary)
	if err != nil {
		return err
	}
	lines, err := readLines(c.input)
	if err != nil {
		return err
	}
	sentences := tokenize(progress, words, lines, shape.longest)

	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	s := e.NewStream(ctx)
	defer s.Close()
	shape.normalizes = !c.raw
	m, err := loadModel(s, filepath.Join(c.model, "model.safetensors"), shape, dtype)
	if err != nil {
		return err
	}
	encoder := newEncoder(ctx, e, m, c.batchTokens)
	defer encoder.close()
	start, embeddings := time.Now(), make([]float32, len(lines)*shape.Width)
	err = encoder.encode(sentences, embeddings, func(done int) {
		fmt.Fprintf(progress, "\r%d of %d lines, %.0f a second ", done, len(lines), float64(done)/time.Since(start).Seconds())
	})
	fmt.Fprintln(progress)
	if err != nil {
		return err
	}
	array, err := tensor.FromSlice(embeddings, len(lines), shape.Width)
	if err == nil {
		err = tensorfile.Save(c.output, array)
	}
	if err == nil {
		fmt.Fprintf(progress, "wrote %s: %v, computed in %v on %s\n", c.output, array.Shape(), m.dtype, e.Device().Name)
	}
	return err
}

// tokenize cuts the lines that are too long for the model, and says so.
func tokenize(progress io.Writer, words *vocabulary, lines []string, longest int) (sentences [][]int32) {
	var cut []int
	for i, line := range lines {
		tokens := words.encode(line)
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

// readText reads a file, or for "" the standard input. It is in UTF-8, unless a byte order mark says UTF-16.
func readText(path string) (string, error) {
	in := os.Stdin
	if path != "" {
		var err error
		if in, err = os.Open(path); err != nil {
			return "", err
		}
		defer in.Close()
	}
	text, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	if err == nil && !utf8.Valid(text) {
		err = fmt.Errorf("%s is not in UTF-8", cmp.Or(path, "the input"))
	}
	return string(text), err
}

// readLines keeps empty ones, so that row i belongs to line i.
func readLines(path string) ([]string, error) {
	text, err := readText(path)
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r\n")
	}
	return lines, err
}
