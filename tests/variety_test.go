package tests

import (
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
func encoderLayer(s *engine.Stream, length int) {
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
	scores := must(ops.MatMul(s, projected, projected, ops.TransposeB(), ops.Alpha(1/math.Sqrt(headWidth))))
	must(ops.MatMul(s, must(ops.Softmax(s, scores, -1)), projected, ops.Into(byHead(mixed))))
	x = addAndNorm(x, linear(mixed, width, ops.Option{}))
	addAndNorm(x, linear(linear(x, hidden, ops.Activate(ops.GELU)), width, ops.Option{}))
}

func TestAnEncoderNeedsFewPipelines(t *testing.T) {
	t.Parallel()
	const longest, mostPipelines = 256, 20
	pipelines := map[string]bool{}
	s := planOnly(knownDevice("h100"), func(p *launch.Plan) {
		for _, step := range p.Steps {
			pipelines[step.Kernel.String()+"\n"] = true
		}
	})
	defer s.Close()
	for length := 1; length <= longest; length++ {
		encoderLayer(s, length)
	}
	require.LessOrEqual(t, len(pipelines), mostPipelines, "%s", slices.Sorted(maps.Keys(pipelines)))
}
