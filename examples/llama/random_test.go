package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// learned are the pieces after the bytes, from the best down.
var learned = []string{"▁t", "he", "▁the", "ab", "bc", "aa", "▁", "t", "h", "e", "a", "b", "c", "é"}

// randomModel is a file under construction.
type randomModel struct {
	sample.GGUF
	config
	isTied  bool
	renamed map[int32]string // pieces
}

func smallModel() *randomModel {
	return &randomModel{config: config{
		layers: 2, width: 64, hidden: 96, context: 40, heads: 4, keyHeads: 2, headWidth: 16, rotated: 12,
		ropeBase: 100, ropeScale: 2, ropeGain: 0.75, epsilon: 1e-5, vocabulary: 300,
	}}
}

func (r *randomModel) addVocabulary() {
	pieces, kinds := []string{"<unk>", "<s>", "</s>"}, []int32{int32(unknownPiece), int32(controlPiece), int32(controlPiece)}
	for b := range 256 {
		pieces, kinds = append(pieces, fmt.Sprintf("<0x%02X>", b)), append(kinds, int32(bytePiece))
	}
	for pieces = append(pieces, learned...); len(pieces) < r.vocabulary; {
		pieces = append(pieces, fmt.Sprint("▁w", len(pieces)))
	}
	for token, piece := range r.renamed {
		pieces[token] = piece
	}
	kinds = append(kinds, slices.Repeat([]int32{int32(normalPiece)}, len(pieces)-len(kinds))...)
	scores := make([]float32, len(pieces))
	for i := range scores {
		scores[i] = -float32(i)
	}
	sample.SetKey(&r.GGUF, "tokenizer.ggml.model", "llama")
	sample.SetList(&r.GGUF, "tokenizer.ggml.tokens", pieces)
	sample.SetList(&r.GGUF, "tokenizer.ggml.scores", scores)
	sample.SetList(&r.GGUF, "tokenizer.ggml.token_type", kinds)
}

// write saves the model, with its matrices in the given types by turns.
func (r *randomModel) write(t testing.TB, path string, types ...tensor.DType) string {
	sample.SetKey(&r.GGUF, "general.architecture", "llama")
	for key, size := range map[string]int{
		"block_count": r.layers, "context_length": r.context, "embedding_length": r.width, "feed_forward_length": r.hidden,
		"attention.head_count": r.heads, "attention.head_count_kv": r.keyHeads, "rope.dimension_count": r.rotated,
	} {
		sample.SetKey(&r.GGUF, "llama."+key, uint32(size))
	}
	for key, x := range map[string]float64{
		"attention.layer_norm_rms_epsilon": r.epsilon, "rope.freq_base": r.ropeBase,
		"rope.scaling.factor": r.ropeScale, "rope.scaling.attn_factor": r.ropeGain,
	} {
		sample.SetKey(&r.GGUF, "llama."+key, float32(x))
	}
	r.addVocabulary()
	parts := (&model{config: r.config, blocks: make([]block, r.layers)}).parts(r.isTied)
	for i, p := range slices.CompactFunc(parts, func(a, b part) bool { return a.name == b.name }) {
		dtype, size := types[i%len(types)], 3/math.Sqrt(float64(r.width))
		if len(p.shape) == 1 {
			dtype, size = tensor.F32, 2
		}
		r.Add(p.name, sample.GGMLTypes[dtype], randomBytes(uint64(i), size, dtype, p.shape), p.shape...)
	}
	if path == "" {
		path = filepath.Join(t.TempDir(), "model.gguf")
	}
	require.NoError(t, os.WriteFile(path, r.Bytes(), 0o644))
	return path
}

func randomBytes(seed uint64, size float64, dtype tensor.DType, shape tensor.Shape) []byte {
	if dtype.IsBlocks() {
		return must(sample.Blocks(seed, float32(size), dtype, shape...))
	}
	values := must(sample.Uniform(seed, tensor.F32, shape...)).Float64s()
	for i := range values {
		values[i] *= size
	}
	return must(tensor.FromFloat64s(dtype, values, shape...)).Bytes()
}
