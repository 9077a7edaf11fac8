package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var pieces = strings.Fields("[PAD] [UNK] [CLS] [SEP] [MASK] the cafe Café play ##ing ##s un ##able a ##a , ! $ — 世 界 ##界")

func smallConfig() config {
	return config{Family: "bert", Vocabulary: len(pieces), Width: 24, Layers: 2, Heads: 3, Activation: "gelu", Epsilon: 1e-12, Positions: 12, Position: "absolute"}
}

func put(t testing.TB, folder, name, text string) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// randomFolder writes a BERT whose tensors' names have a prefix, and returns its folder and their values.
func randomFolder(t testing.TB, c config, dtype tensor.DType, prefix string) (folder string, values map[string][]float64) {
	folder, values = t.TempDir(), map[string][]float64{}
	arrays := map[string]*tensor.Array{}
	add := func(name string, shape ...int) {
		x := must(sample.Uniform(uint64(len(arrays)), tensor.F32, shape...)).Float64s()
		for i := 0; len(shape) > 1 && i < len(x); i++ {
			x[i] *= 2 / math.Sqrt(float64(shape[1]))
		}
		arrays[prefix+name] = must(tensor.FromFloat64s(dtype, x, shape...))
		values[name] = arrays[prefix+name].Float64s()
	}
	addAffine := func(name string, shape ...int) {
		add(name+".weight", shape...)
		add(name+".bias", shape[0])
	}
	add("embeddings.word_embeddings.weight", c.Vocabulary, c.Width)
	add("embeddings.position_embeddings.weight", c.Positions, c.Width)
	add("embeddings.token_type_embeddings.weight", 2, c.Width)
	addAffine("embeddings.LayerNorm", c.Width)
	for i := range c.Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			addAffine(layer+"attention."+name, c.Width, c.Width)
		}
		addAffine(layer+"attention.output.LayerNorm", c.Width)
		addAffine(layer+"intermediate.dense", 4*c.Width, c.Width)
		addAffine(layer+"output.dense", c.Width, 4*c.Width)
		addAffine(layer+"output.LayerNorm", c.Width)
	}
	require.NoError(t, tensorfile.SaveAll(filepath.Join(folder, "model.safetensors"), arrays))
	put(t, folder, "config.json", string(must(json.Marshal(c))))
	put(t, folder, "vocab.txt", strings.Join(pieces, "\n")+"\n")
	return folder, values
}
