package tests

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// bf16Tile asks for its factors as a kernel on bf16 matrices does, and multiplies them
// as exactly. It takes a device that has no such matrices through the fast path.
type bf16Tile struct{ product.Tile }

func (k bf16Tile) Setup(t *launch.Target, problem product.Classified) (product.Setup, bool) {
	s, ok := k.Tile.Setup(t, problem)
	s.Work.Loads.DType = tensor.BF16
	return s, ok
}

// A product in parts takes three copies of each factor, and then multiplies.
const fastSteps = 2*3 + 1

func TestFastF32(t *testing.T) {
	t.Parallel()
	var k launch.Candidate = bf16Tile{smallest[product.Tile](product.Kernels())}
	if _, ok := target.Fragments[tensor.BF16]; ok {
		k = smallest[product.Matrix](product.Kernels())
	}
	r := forced(t, launch.Force{Kernel: k, Parts: 1})
	fast := func(a, b twin) *engine.Tensor {
		got := must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.FastF32()))
		require.Equal(t, k.Info().Name, r.plan.Choice)
		require.Len(t, r.plan.Steps, fastSteps)
		return got
	}
	a, b := r.random(tensor.F32, dense, 40, 203), r.random(tensor.F32, dense, 203, 24)
	r.agrees(must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), Alpha: 1, Fast: true}, intoF32)), fast(a, b))

	// (1 + x)² keeps 2x, which takes the low parts, and loses x², their product.
	const x = 0x1p-10
	near := r.values(tensor.F32, []float64{1 + x, 0, 0, 1 + x}, 2, 2)
	require.Equal(t, []float64{1 + 2*x, 0, 0, 1 + 2*x}, r.read(fast(near, near)))

	inf, most := math.Inf(1), float64(math.MaxFloat32)
	a, b = r.values(tensor.F32, []float64{inf, 1, most, 0, math.NaN(), 1, 1e-30, 0}, 4, 2), r.values(tensor.F32, []float64{1, -0.5, 1, 1}, 2, 2)
	values := r.read(fast(a, b))
	require.Equal(t, []float64{inf, -inf}, values[:2])
	require.InEpsilon(t, -most/2, values[3], 1e-4)
	require.True(t, math.IsNaN(values[4]))
	require.InEpsilon(t, 1e-30, values[6], 1e-4)
}

func TestF32IsNarrowedOnlyWhenAskedAndLarge(t *testing.T) {
	t.Parallel()
	for _, device := range knownDevices() {
		_, hasBF16 := device.Fragments[tensor.BF16]
		for _, c := range []struct {
			side    int
			option  ops.Option
			inParts bool
		}{{2048, ops.FastF32(), hasBF16}, {2048, ops.Option{}, false}, {128, ops.FastF32(), false}} {
			var last *launch.Plan
			s := planOnly(device, func(p *launch.Plan) { last = p })
			x := must(engine.Zeros(s, tensor.F32, c.side, c.side))
			must(ops.MatMul(s, x, x, c.option))
			isNarrow := func(step launch.Step) bool { return strings.HasSuffix(step.Kernel.Name, ".bf16") }
			require.Equal(t, c.inParts, slices.ContainsFunc(last.Steps, isNarrow), "%s, side %d", device.Device, c.side)
			require.NoError(t, s.Close())
		}
	}
}
