package plan

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// targets has what devices report, those that the conformance suite cannot reach included.
func targets() map[string]*launch.Target {
	limits := launch.Limits{Range: 1 << 30, Alignment: 256, Groups: [3]int{65535, 65535, 65535}, Index: 1 << 30, Loop: 1 << 30, Cost: 1 << 39}
	fragments := map[tensor.DType][3]int{tensor.F16: {16, 16, 16}, tensor.BF16: {16, 16, 16}, tensor.I8: {16, 16, 32}}
	return map[string]*launch.Target{
		"large":    {Extended: true, Cores: 132, Subgroup: 32, Threads: 1024, Shared: 48 << 10, Fragments: fragments, Limits: limits},
		"wave 64":  {Extended: true, Cores: 48, Subgroup: 64, Threads: 1024, Shared: 64 << 10, Fragments: fragments, Limits: limits},
		"wave 128": {Extended: true, Cores: 2, Subgroup: 128, Threads: 1024, Shared: 32 << 10, Limits: limits},
		"minimal":  {Cores: 12, Subgroup: 16, Threads: 128, Shared: 16 << 10, Limits: limits},
	}
}

// product returns dense A [batchA, m, k] by dense B [batchB, k, n].
func product(dtype tensor.DType, batchA, batchB, m, n, k int) Product {
	s := space.Over(max(batchA, batchB), m, n, k)
	s.Operands = [6]space.Operand{{Slot: 0, DType: tensor.F32}, {Slot: 1, DType: dtype}, {Slot: 2, DType: dtype}}
	s.Axes[0].Strides = [6]int{m * n, m * k * min(batchA-1, 1), k * n * min(batchB-1, 1)}
	s.Axes[1].Strides, s.Axes[2].Strides, s.Axes[3].Strides = [6]int{n, k, 0}, [6]int{1, 0, 1}, [6]int{0, 1, n}
	s.Axes[3].Inner = true
	return Product{Space: s, Alpha: 1}
}

func planFor(t *testing.T, target *launch.Target, p Problem) *launch.Plan {
	plan, err := Plan(p, launch.Request{Context: t.Context(), Target: target, Operands: make([]launch.Operand, 6)})
	require.NoError(t, err)
	return plan
}

func TestBatchFoldsIntoRowsWhenBIsShared(t *testing.T) {
	plan := planFor(t, targets()["large"], product(tensor.F32, 1000, 1, 100, 256, 256))
	require.Len(t, plan.Steps, 1)
	require.Contains(t, plan.Steps[0].Note.String(), "m=100000 n=256 k=256")
	require.Empty(t, plan.Scratch)
	require.Empty(t, plan.Steps[0].Uniform, "a common case travels in push constants")
}

func TestKernelsByClass(t *testing.T) {
	for want, p := range map[string]Product{
		"small": product(tensor.F32, 99_999, 99_999, 3, 5, 7), "direct": product(tensor.F32, 99_999, 99_999, 8, 8, 8),
		"dot": product(tensor.F16, 1, 1, 99_999, 1, 999), "direct-wide": product(tensor.F32, 1, 1, 2, 99_999, 999),
		"tile-128x128": product(tensor.F32, 1, 1, 5000, 5000, 5000), "sweep": product(tensor.BF16, 50, 50, 800, 800, 96),
		"matrix-16x64": product(tensor.F16, 1, 1, 13, 99_999, 999),
	} {
		require.Equal(t, want, planFor(t, targets()["large"], p).Choice)
	}
}

func TestEveryPlanFitsItsDevice(t *testing.T) {
	sides := []int{1, 3, 32, 200, 70_001}
	for name, target := range targets() {
		var problems []Problem
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.U8} {
			for i := range 125 {
				if m, n, k := sides[i%5], sides[i/5%5], sides[i/25]; m*n*k < 1<<36 {
					problems = append(problems, product(dtype, 7, 1+6*(i%2), m, n, k))
				}
			}
			for _, width := range sides {
				l, _ := tensor.Dense(width, width)
				s := space.Over(width, width).With(Out, 0, dtype, l).With(A, 1, dtype, l.Transpose())
				problems = append(problems, Elementwise{Space: s.With(B, 2, dtype, l.Transpose()), Operation: Mul, Scale: 1})
				s = s.With(A, 1, dtype, l)
				s.Axes[1].Inner = true
				problems = append(problems, Rows{Space: s})
			}
		}
		for _, p := range problems {
			for _, step := range planFor(t, target, p).Steps {
				what := fmt.Sprint(name, ": ", step.Note)
				require.True(t, step.Kernel.Fits(target), what)
				require.LessOrEqual(t, len(step.Push), 32, what)
				require.LessOrEqual(t, max(step.Groups[0], step.Groups[1]), uint32(65535), what)
				require.LessOrEqual(t, step.Cost, target.Limits.Cost, what)
				buffers, _ := step.Kernel.Buffers()
				require.Len(t, step.Bindings, buffers, what)
				for i, b := range step.Bindings {
					require.True(t, b.Size <= target.Limits.Range && b.Offset%256 == 0, what)
					require.Equal(t, step.Kernel.Module.Bindings[i].Written, b.Written, what)
				}
			}
		}
	}
}

func TestPlanningStops(t *testing.T) {
	request := launch.Request{Context: t.Context(), Target: targets()["minimal"], Operands: make([]launch.Operand, 6)}
	request.Target.Limits.Index = 1 // which the cost does not foretell
	_, err := Plan(product(tensor.F32, 1, 1, 1<<20, 1<<10, 1), request)
	require.ErrorIs(t, err, launch.ErrLimit)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	request.Context = ended
	_, err = Plan(product(tensor.F32, 1, 1, 1<<20, 1<<10, 1), request)
	require.ErrorIs(t, err, context.Canceled)
}
