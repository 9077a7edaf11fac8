package main

import (
	"cmp"
	"flag"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// onHost is the model in plain loops, one position after another.
type onHost struct {
	config
	file         *tensorfile.File
	keys, values map[int][][]float64 // by layer
}

func (h *onHost) weight(name string) []float64 { return must(h.file.LoadFloat64s(name + ".weight")) }

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func (h *onHost) project(name string, x []float64) (y []float64) {
	for row := range slices.Chunk(h.weight(name), len(x)) {
		y = append(y, dot(row, x))
	}
	return y
}

func (h *onHost) norm(name string, x []float64) []float64 {
	y := h.weight(name)
	for i := range y {
		y[i] *= x[i] / math.Sqrt(dot(x, x)/float64(len(x))+h.epsilon)
	}
	return y
}

func (h *onHost) rotate(x []float64, position int) []float64 {
	for head := range slices.Chunk(x, h.headWidth) {
		for i := 0; i < h.rotated; i += 2 {
			sine, cosine := math.Sincos(float64(position) / h.ropeScale / math.Pow(h.ropeBase, float64(i)/float64(h.rotated)))
			sine, cosine = h.ropeGain*sine, h.ropeGain*cosine
			head[i], head[i+1] = head[i]*cosine-head[i+1]*sine, head[i]*sine+head[i+1]*cosine
		}
	}
	return x
}

func (h *onHost) attend(layer int, queries []float64) []float64 {
	mixed := make([]float64, len(queries))
	for head := range h.heads {
		own, shared, total := head*h.headWidth, head/(h.heads/h.keyHeads)*h.headWidth, 0.0
		for position, key := range h.keys[layer] {
			weight := math.Exp(dot(queries[own:][:h.headWidth], key[shared:]) / math.Sqrt(float64(h.headWidth)))
			total += weight
			for i := range h.headWidth {
				mixed[own+i] += (h.values[layer][position][shared+i] - mixed[own+i]) * weight / total
			}
		}
	}
	return mixed
}

func (h *onHost) logits(token int32, output string) []float64 {
	x := h.weight("token_embd")[int(token)*h.width:][:h.width]
	add := func(y []float64) {
		for i := range x {
			x[i] += y[i]
		}
	}
	for layer := range h.layers {
		name, position := "blk."+strconv.Itoa(layer)+".", len(h.keys[layer])
		y := h.norm(name+"attn_norm", x)
		h.keys[layer] = append(h.keys[layer], h.rotate(h.project(name+"attn_k", y), position))
		h.values[layer] = append(h.values[layer], h.project(name+"attn_v", y))
		add(h.project(name+"attn_output", h.attend(layer, h.rotate(h.project(name+"attn_q", y), position))))
		y = h.norm(name+"ffn_norm", x)
		gated := h.project(name+"ffn_up", y)
		for i, gate := range h.project(name+"ffn_gate", y) {
			gated[i] *= gate / (1 + math.Exp(-gate))
		}
		add(h.project(name+"ffn_down", gated))
	}
	return h.project(output, h.norm("output_norm", x))
}

func TestContinuesAsPlainLoopsDo(t *testing.T) {
	const prompt, count = "the abc é!", 12
	for _, c := range []struct {
		output string
		types  []tensor.DType
	}{{"output", []tensor.DType{tensor.Q4_0}}, {"token_embd", []tensor.DType{tensor.F16}}} {
		r := smallModel()
		r.isTied = c.output != "output"
		path := r.write(t, "", c.types...)
		file := must(tensorfile.Open(path))
		defer file.Close()
		words, host := must(readVocabulary(file)), onHost{r.config, file, map[int][][]float64{}, map[int][][]float64{}}
		var logits []float64
		for _, token := range words.encode(prompt) {
			logits = host.logits(token, c.output)
		}
		want := prompt
		for range count {
			ranked := slices.Sorted(slices.Values(logits))
			best, second := ranked[len(ranked)-1], ranked[len(ranked)-2]
			require.Greater(t, best-second, 0.01, "the f16 cache could decide so near a tie; change the prompt")
			token := int32(slices.Index(logits, best))
			want, logits = want+words.text(token), host.logits(token, c.output)
		}

		var out, report strings.Builder
		require.NoError(t, run(t.Context(), &out, &report, settings{model: path, prompt: prompt, count: count}))
		require.Equal(t, want+"\n", out.String())
		require.Regexp(t, `continuation: 11 tokens at [\d.]+ tokens/s`, report.String())
	}
}

func TestSentencePiece(t *testing.T) {
	file := must(tensorfile.Open(smallModel().write(t, "", tensor.F32)))
	defer file.Close()
	v := must(readVocabulary(file))
	for text, want := range map[string]string{
		"":        "<s>",
		"the the": "<s> ▁the ▁the",
		"abc":     "<s> ▁ ab c",
		"aaa":     "<s> ▁ aa a",
		"é ü\n":   "<s> ▁ é ▁ <0xC3> <0xBC> <0x0A>",
		"a</s>t":  "<s> ▁ a </s> ▁t",
	} {
		var pieces []string
		var spelled string
		for _, token := range v.encode(text) {
			pieces, spelled = append(pieces, v.pieces[token]), spelled+v.text(token)
		}
		require.Equal(t, want, strings.Join(pieces, " "))
		require.Equal(t, strings.Replace(text, "</s>", " ", 1), strings.TrimPrefix(spelled, " "))
	}
}

func TestStopsAtTheEndOfATurn(t *testing.T) {
	const prompt = "the abc é!"
	file := must(tensorfile.Open(smallModel().write(t, "", tensor.F32)))
	defer file.Close()
	host := onHost{smallModel().config, file, map[int][][]float64{}, map[int][][]float64{}}
	var logits []float64
	for _, token := range must(readVocabulary(file)).encode(prompt) {
		logits = host.logits(token, "output")
	}
	first := int32(slices.Index(logits, slices.Max(logits)))
	for name, change := range map[string]func(*randomModel){
		"eot":     func(r *randomModel) { sample.SetKey(&r.GGUF, "tokenizer.ggml.eot_token_id", uint32(first)) },
		"eom":     func(r *randomModel) { sample.SetKey(&r.GGUF, "tokenizer.ggml.eom_token_id", uint32(first)) },
		"by name": func(r *randomModel) { r.renamed = map[int32]string{first: "<|im_end|>"} },
	} {
		r := smallModel()
		change(r)
		var out, report strings.Builder
		require.NoError(t, run(t.Context(), &out, &report, settings{model: r.write(t, "", tensor.F32), prompt: prompt, count: 9}))
		require.Equal(t, prompt+"\n", out.String(), name)
		require.Contains(t, report.String(), "continuation: 0 tokens", name)
	}
}

// mergePlainly looks at every pair for each merge.
func (v *vocabulary) mergePlainly(text string) []string {
	pieces := strings.Split(text, "")
	for {
		best, top := -1, math.Inf(-1)
		for i := 0; i+1 < len(pieces); i++ {
			if token, known := v.tokens[pieces[i]+pieces[i+1]]; known && v.scores[token] > top {
				best, top = i, v.scores[token]
			}
		}
		if best < 0 {
			return pieces
		}
		pieces = slices.Replace(pieces, best, best+2, pieces[best]+pieces[best+1])
	}
}

func TestMergesAsThePlainRuleDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) (text string) {
		for range length {
			text += []string{"a", "b", "é"}[random.IntN(3)]
		}
		return text
	}
	v := &vocabulary{tokens: map[string]int32{}}
	for i := range 40 {
		v.tokens[word(2+i%4)], v.scores = int32(i), append(v.scores, float64(random.IntN(8)))
	}
	for length := 1; length < 200; length++ {
		text := word(length)
		require.Equal(t, v.mergePlainly(text), v.merge(text), text)
	}
	long := strings.Repeat(word(100), 10_000) // which the plain rule would take hours over
	require.Equal(t, long, strings.Join(v.merge(long), ""))
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*randomModel, *settings){
		"context holds 40":                    func(_ *randomModel, c *settings) { c.count = 40 },
		"cannot be negative":                  func(_ *randomModel, c *settings) { c.count = -1 },
		"NaN or infinite":                     func(r *randomModel, _ *settings) { r.ropeGain = 1e30 },
		"sliding window, here of 3":           func(r *randomModel, _ *settings) { sample.SetKey(&r.GGUF, "llama.attention.sliding_window", uint32(3)) },
		`causal is "false"`:                   func(r *randomModel, _ *settings) { sample.SetKey(&r.GGUF, "llama.attention.causal", false) },
		`the key "llama.attention.clamp_kqv"`: func(r *randomModel, _ *settings) { sample.SetKey(&r.GGUF, "llama.attention.clamp_kqv", float32(8)) },
		"make no model":                       func(r *randomModel, _ *settings) { r.keyHeads = 3 },
		`scaled by "yarn"`:                    func(r *randomModel, _ *settings) { sample.SetKey(&r.GGUF, "llama.rope.scaling.type", "yarn") },
		`"blk.0.attn_q.bias", which this program does not know`: func(r *randomModel, _ *settings) {
			r.Add("blk.0.attn_q.bias", sample.GGMLTypes[tensor.F32], make([]byte, 256), 64)
		},
		"its metadata calls for [32 64]": func(r *randomModel, _ *settings) {
			sample.SetKey(&r.GGUF, "llama.attention.key_length", uint32(8))
			r.rotated = 8
		},
	} {
		r, c := smallModel(), settings{prompt: "a", count: 1}
		change(r, &c)
		c.model = r.write(t, "", tensor.F32)
		require.ErrorContains(t, run(t.Context(), io.Discard, io.Discard, c), want)
	}
}

var keptIn = flag.String("keep", "", "the folder in which BenchmarkTokens leaves its models, for llama-bench")

// BenchmarkTokens takes a prompt of 64 tokens and then 32 steps, on a random model of 156 million weights.
func BenchmarkTokens(b *testing.B) {
	const promptTokens, steps = 64, 32
	for _, dtype := range []tensor.DType{tensor.Q4_0, tensor.Q4_K, tensor.Q8_0} {
		b.Run(dtype.String(), func(b *testing.B) {
			r := &randomModel{config: config{
				layers: 8, width: 1024, hidden: 2816, context: 2048, heads: 16, keyHeads: 4, headWidth: 64, rotated: 64,
				ropeBase: 10000, ropeScale: 1, ropeGain: 1, epsilon: 1e-5, vocabulary: 32000, activations: tensor.F32,
			}}
			file := must(tensorfile.Open(r.write(b, filepath.Join(cmp.Or(*keptIn, b.TempDir()), dtype.String()+".gguf"), dtype)))
			defer file.Close()
			e := must(engine.Open())
			defer e.Close()
			s := e.NewStream(b.Context())
			q := must(must(loadModel(s, file, r.config)).newSequence(b.Context(), s, promptTokens+steps))
			prompt := make([]int32, promptTokens)
			for i := range prompt {
				prompt[i] = int32(i * i)
			}
			once := func() rates {
				q.length = 0
				return must(generate(q, prompt, 1+steps, nil, func(int32) {}))
			}
			once() // which compiles
			var prompts, continuations float64
			for b.Loop() {
				took := once()
				prompts, continuations = prompts+took.prompt.perSecond(), continuations+took.steps.perSecond()
			}
			b.ReportMetric(prompts/float64(b.N), "prompt-tokens/s")
			b.ReportMetric(continuations/float64(b.N), "tokens/s")
		})
	}
}
