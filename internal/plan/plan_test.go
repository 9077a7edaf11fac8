package plan

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

var limits = launch.Limits{Range: 1 << 30, Alignment: 256, Groups: [3]int{65535, 65535, 65535}, Index: 1 << 30, Loop: 1 << 30, Cost: 1 << 39}

func largeGPU() *launch.Target {
	half := launch.Fragment{M: 16, N: 16, K: 16}
	fragments := map[tensor.DType]launch.Fragment{tensor.F16: half, tensor.BF16: half}
	return &launch.Target{Extended: true, Shuffles: true, Cores: 132, Subgroup: 32, Threads: 1024, Shared: 48 << 10, Fragments: fragments, Limits: limits}
}

// matrices returns dense A [batchA, m, k] by dense B [batchB, k, n].
func matrices(dtype tensor.DType, batchA, batchB, m, n, k int) space.Space {
	s := space.Over(max(batchA, batchB), m, n, k)
	s.Operands = [space.MaxOperands]space.Operand{{Slot: 0, DType: tensor.F32}, {Slot: 1, DType: dtype}, {Slot: 2, DType: dtype}}
	s.Axes[0].Strides = [space.MaxOperands]int{m * n, m * k * min(batchA-1, 1), k * n * min(batchB-1, 1)}
	s.Axes[1].Strides, s.Axes[2].Strides, s.Axes[3].Strides = [space.MaxOperands]int{n, k, 0}, [space.MaxOperands]int{1, 0, 1}, [space.MaxOperands]int{0, 1, n}
	s.Axes[3].Inner = true
	return s
}

func planProduct(ctx context.Context, target *launch.Target, s space.Space) (*launch.Plan, error) {
	call := product.Call{Epilogue: epilogue.AffineCall{Alpha: 1}}
	return Plan(call.Bind(new(scalar.Values)), s, launch.Request{Context: ctx, Target: target, Operands: make([]launch.Operand, space.MaxOperands)})
}

func planFor(t *testing.T, s space.Space) *launch.Plan {
	plan, err := planProduct(t.Context(), largeGPU(), s)
	require.NoError(t, err)
	return plan
}

func TestBatchFoldsIntoRowsWhenBIsShared(t *testing.T) {
	plan := planFor(t, matrices(tensor.F32, 1000, 1, 100, 256, 256))
	require.Len(t, plan.Steps, 1)
	require.Contains(t, plan.Steps[0].Note.String(), "m=100000 n=256 k=256")
	require.Empty(t, plan.Scratch)
	require.Empty(t, plan.Steps[0].Uniform, "a common case travels in push constants")
}

func TestKernelsByClass(t *testing.T) {
	for _, c := range []struct {
		want    string
		problem space.Space
	}{
		{"thin", matrices(tensor.F32, 99_999, 99_999, 3, 5, 7)},
		{"thin", matrices(tensor.F32, 99_999, 99_999, 8, 8, 8)},
		{"dot", matrices(tensor.F16, 1, 1, 99_999, 1, 999)},
		{"direct-wide", matrices(tensor.F32, 1, 1, 1, 999_999, 99)},
		{`tile-\d+x128`, matrices(tensor.F32, 1, 1, 5000, 5000, 5000)},
		{"matrix-long", matrices(tensor.BF16, 1, 1, 5000, 5000, 5000)},
		{"matrix-16x64", matrices(tensor.F16, 1, 1, 13, 99_999, 999)},
		{"matrix-brief", matrices(tensor.F16, 1, 1, 50, 400, 400)},
	} {
		require.Regexp(t, "^"+c.want+"$", planFor(t, c.problem).Choice)
	}
}

func TestPlanningStops(t *testing.T) {
	target, s := largeGPU(), matrices(tensor.F32, 1, 1, 1<<20, 1<<10, 1)
	target.Limits.Index = 1 // which the cost does not foretell
	_, err := planProduct(t.Context(), target, s)
	require.ErrorIs(t, err, launch.ErrLimit)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = planProduct(ended, target, s)
	require.ErrorIs(t, err, context.Canceled)
}
