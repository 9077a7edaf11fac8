package tests

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

// encoderLayer queues one layer of MiniLM's size, in f16, for a sentence of so many tokens.
func encoderLayer(s *engine.Stream, length int, isFused bool) {
	const heads, headWidth, width, hidden = 12, 32, 384, 1536
	zeros := func(shape ...int) *engine.Tensor { return must(engine.Zeros(s, tensor.F16, shape...)) }
	linear := func(x *engine.Tensor, outputs int, more ops.Option) *engine.Tensor {
		return must(ops.MatMul(s, x, zeros(outputs, x.Layout().Size(-1)), ops.TransposeB(), ops.AddC(zeros(outputs), 1), more))
	}
	byHead := func(x *engine.Tensor) *engine.Tensor {
		return must(must(x.Reshape(length, heads, headWidth)).Permute(1, 0, 2))
	}
	addAndNorm := func(x, y *engine.Tensor) *engine.Tensor {
		return must(ops.LayerNorm(s, must(ops.Add(s, x, y)), zeros(width), zeros(width)))
	}
	x, mixed := zeros(length, width), zeros(length, width)
	projected := byHead(linear(x, width, ops.Option{}))
	if isFused {
		must(ops.Attention(s, projected, projected, projected, ops.Into(byHead(mixed))))
	} else {
		scores := must(ops.MatMul(s, projected, projected, ops.TransposeB(), ops.Alpha(1/math.Sqrt(headWidth))))
		must(ops.MatMul(s, must(ops.Softmax(s, scores, -1)), projected, ops.Into(byHead(mixed))))
	}
	x = addAndNorm(x, linear(mixed, width, ops.Option{}))
	addAndNorm(x, linear(linear(x, hidden, ops.Activate(ops.GELU)), width, ops.Option{}))
}

func TestAnEncoderNeedsFewPipelines(t *testing.T) {
	t.Parallel()
	const longest = 256
	for isFused, mostPipelines := range map[bool]int{false: 20, true: 14} {
		pipelines := map[string]bool{}
		s := planOnly(knownDevice("h100"), func(p *launch.Plan) { notePipelines(pipelines, p) })
		defer s.Close()
		for length := 1; length <= longest; length++ {
			encoderLayer(s, length, isFused)
		}
		require.LessOrEqual(t, len(pipelines), mostPipelines, "%s", slices.Sorted(maps.Keys(pipelines)))
	}
}

func notePipelines(pipelines map[string]bool, p *launch.Plan) {
	for _, step := range p.Steps {
		pipelines[step.Kernel.String()+"\n"] = true
	}
	for _, k := range p.Reserves {
		pipelines[k.String()+"\n"] = true
	}
}

func TestMoreKeysNeedNoNewPipeline(t *testing.T) {
	t.Parallel()
	for _, device := range knownDevices() {
		for _, queries := range []int{1, 100} {
			pipelines, first := map[string]bool{}, 0
			s := planOnly(device, func(p *launch.Plan) { notePipelines(pipelines, p) })
			defer s.Close()
			q := must(engine.Zeros(s, tensor.F16, 2, 3, queries, 64))
			for keys := 0; keys < 1<<22; keys += 1 + keys/3 {
				kv := must(engine.Zeros(s, tensor.F16, 2, 1, keys, 64))
				must(ops.Attention(s, q, kv, kv, ops.Causal()))
				first = cmp.Or(first, len(pipelines))
			}
			require.Len(t, pipelines, first, device.Device)
		}
	}
}
