// Command transformer runs tokens, one at a time, through a transformer block:
// embedding look-up, RMS norms, grouped-query attention over a fixed-length cache,
// and a gated MLP. The block is recorded once, and replayed for each token.
//
//	go run ./examples/transformer [-weights FILE.safetensors]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/vktensor/vktensor/engine"
)

func main() {
	path := flag.String("weights", "", "a file with the tensors that weights.go lists; without it, random ones")
	flag.Parse()
	if _, err := run(os.Stdout, *path, []int32{5, 17, 42, 17, 99, 0, 63, 8}); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, path string, tokens []int32) (outputs [][]float32, err error) {
	if path == "" {
		folder, err := os.MkdirTemp("", "transformer")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		path = filepath.Join(folder, "weights.safetensors")
		if err := writeRandomWeights(path); err != nil {
			return nil, err
		}
	}
	e, err := engine.Open()
	if err != nil {
		return nil, err
	}
	defer e.Close()
	b, err := newBlock(context.Background(), e, path)
	if err != nil {
		return nil, err
	}
	defer b.close()
	for _, token := range tokens {
		out, err := b.step(token)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, out)
		fmt.Fprintf(w, "token %2d -> %7.4f ...\n", token, out[:4])
	}
	return outputs, nil
}
