package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// onHost is BERT in plain loops, for one sentence.
type onHost struct {
	config
	weights map[string][]float64
}

type rows = [][]float64

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func (h onHost) linear(name string, x rows) (y rows) {
	for _, row := range x {
		out := slices.Clone(h.weights[name+".bias"])
		for i := range out {
			out[i] += dot(row, h.weights[name+".weight"][i*len(row):])
		}
		y = append(y, out)
	}
	return y
}

// addAndNorm changes x.
func (h onHost) addAndNorm(name string, x, y rows) rows {
	for t, row := range x {
		mean := 0.0
		for i := range row {
			row[i] += y[t][i]
			mean += row[i] / float64(h.Width)
		}
		spread := math.Sqrt(dot(row, row)/float64(h.Width) - mean*mean + h.Epsilon)
		for i := range row {
			row[i] = (row[i]-mean)/spread*h.weights[name+".weight"][i] + h.weights[name+".bias"][i]
		}
	}
	return x
}

func (h onHost) attend(name string, x rows) (mixed rows) {
	queries, keys, values, width := h.linear(name+"query", x), h.linear(name+"key", x), h.linear(name+"value", x), h.Width/h.Heads
	for _, query := range queries {
		out := make([]float64, h.Width)
		for first := 0; first < h.Width; first += width {
			total := 0.0
			for t, key := range keys {
				weight := math.Exp(dot(query[first:][:width], key[first:]) / math.Sqrt(float64(width)))
				total += weight
				for i := first; i < first+width; i++ {
					out[i] += (values[t][i] - out[i]) * weight / total
				}
			}
		}
		mixed = append(mixed, out)
	}
	return mixed
}

func (h onHost) states(tokens []int32) rows {
	row := func(table string, i int) []float64 {
		return slices.Clone(h.weights["embeddings."+table+"_embeddings.weight"][i*h.Width:][:h.Width])
	}
	var x, places rows
	for t, token := range tokens {
		x, places = append(x, row("word", int(token))), append(places, row("position", t))
		for i, segment := range row("token_type", 0) {
			places[t][i] += segment
		}
	}
	x = h.addAndNorm("embeddings.LayerNorm", x, places)
	for i := range h.Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		x = h.addAndNorm(layer+"attention.output.LayerNorm", x, h.linear(layer+"attention.output.dense", h.attend(layer+"attention.self.", x)))
		hidden := h.linear(layer+"intermediate.dense", x)
		for _, row := range hidden {
			for i, z := range row {
				row[i] = z * math.Erfc(-z/math.Sqrt2) / 2
			}
		}
		x = h.addAndNorm(layer+"output.LayerNorm", x, h.linear(layer+"output.dense", hidden))
	}
	return x
}

func unitMean(x rows) []float64 {
	sum := make([]float64, len(x[0]))
	for _, row := range x {
		for i := range sum {
			sum[i] += row[i]
		}
	}
	length := math.Sqrt(dot(sum, sum))
	for i := range sum {
		sum[i] /= length
	}
	return sum
}

func TestAgreesWithPlainLoops(t *testing.T) {
	c := smallConfig()
	lines := []string{"the cafe, playing!", "", strings.Repeat("a ", 20), "unable", "世界 plays the"}
	folder, values := randomFolder(t, c, tensor.F32, "bert.")
	// As Windows saves it.
	input := put(t, folder, "lines.txt", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Join(lines, "\r\n")+"\r\n")))
	sentences := tokenize(io.Discard, must(readVocabulary(folder, c)), lines, c)
	require.Equal(t, slices.Concat([]int32{2}, slices.Repeat([]int32{13}, 10), []int32{3}), sentences[2])

	check := func(raw bool, pool func(rows) []float64) {
		var progress strings.Builder
		output := filepath.Join(t.TempDir(), "e.npy")
		require.NoError(t, run(t.Context(), &progress, settings{model: folder, input: input, output: output, raw: raw, batchTokens: 36}))
		require.Regexp(t, `(?s)cut to the model's 12 tokens: 1, of which the first is line 3.*3 of 5 lines.*5 of 5 lines`, progress.String())
		var want []float64
		for _, tokens := range sentences {
			want = append(want, pool(onHost{c, values}.states(tokens))...)
		}
		got := must(tensorfile.Load(output, ""))
		require.Equal(t, tensor.Shape{len(lines), len(want) / len(lines)}, got.Shape())
		require.InDeltaSlice(t, want, got.Float64s(), 1e-5)
	}
	check(false, unitMean)
	put(t, folder, "1_Pooling/config.json", `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`)
	check(true, func(x rows) []float64 { return x[0] })
	put(t, folder, "config_sentence_transformers.json", `{"truncate_dim": 7}`)
	check(false, func(x rows) []float64 { return unitMean(rows{x[0][:7]}) })
}

// BenchmarkMiniLM times a model of MiniLM-L6's size in f16, by the wall clock. "model" starts and ends on the
// device, as peer.py does; "whole" goes from tokens on the host to embeddings there.
func BenchmarkMiniLM(b *testing.B) {
	c := smallConfig()
	c.Vocabulary, c.Width, c.Layers, c.Heads, c.Positions, c.normalizes = 30522, 384, 6, 12, 512, true
	folder, _ := randomFolder(b, c, tensor.F16, "")
	e := must(engine.Open())
	defer e.Close()
	m := must(loadModel(e.NewStream(b.Context()), filepath.Join(folder, "model.safetensors"), c, 0))
	encoder := newEncoder(b.Context(), e, m, usualBatchTokens)
	for _, shape := range []batchShape{{256, 128}, {256, 125}, {1, 32}} {
		sentences, all := make([][]int32, shape.sentences), make([]int, shape.sentences)
		for i := range shape.tokens() {
			row := i % shape.sentences
			sentences[row], all[row] = append(sentences[row], rand.Int32N(int32(c.Vocabulary))), row
		}
		batch, embeddings := must(encoder.prepare(sentences, all)), make([]float32, shape.sentences*c.Width)
		measure := func(name string, once func() error) {
			b.Run(fmt.Sprintf("%dx%d/%s", shape.sentences, shape.length, name), func(b *testing.B) {
				for start := time.Now(); time.Since(start) < wakeUp; {
					require.NoError(b, once())
				}
				for b.Loop() {
					must(0, once())
				}
				b.ReportMetric(float64(e.Stats().ReservedBytes)/(1<<30), "GiB")
			})
		}
		measure("model", func() error {
			return cmp.Or(batch.program.Run(batch.stream, batch.input, batch.output), batch.stream.Wait())
		})
		measure("whole", func() error { return encoder.encode(sentences, embeddings, func(int) {}) })
		require.NoError(b, batch.stream.Close())
	}
}

// wakeUp is how long a GPU takes to raise its clocks.
const wakeUp = 400 * time.Millisecond
