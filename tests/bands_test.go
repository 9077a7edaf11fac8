package tests

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// tinyReach is that of a cache which the inputs of small problems leave.
var tinyReach = kernel.Preferred{Value: 8, Fixed: true}

// Passes and bands are seldom whole workgroups. In place, an element that two workgroups took would be multiplied twice.
func TestBandsTakeEachElementOnce(t *testing.T) {
	t.Parallel()
	rows, flat := smallest[elementwise.Rows](elementwise.Kernels()), smallest[elementwise.Flat](elementwise.Kernels())
	rows.Threads, rows.Reach = kernel.Prefer(32), tinyReach
	flat.Threads, flat.Reach = kernel.Prefer(32), tinyReach
	stepping := flat
	stepping.Steps, stepping.Period = kernel.Preferred{Value: 4, Fixed: true}, 1
	for i, k := range []launch.Candidate{rows, flat, stepping} {
		t.Run(fmt.Sprint(k.Info().Name, i), func(t *testing.T) {
			r := forced(t, launch.Force{Kernel: k})
			for _, shape := range []tensor.Shape{{9, 7, 301}, {11, 2, 4099}, {37, 64, 32}, {10, 1031, 3}} {
				a, b := r.random(tensor.F32, dense, shape...), r.random(tensor.F32, dense, shape[1:]...)
				want := must(reference.Mul(a.of(), b.of(), 1, intoF32))
				must(ops.Mul(r.s, a.Tensor, b.Tensor, ops.Into(a.Tensor)))
				r.expect(a, want)
				r.requireRan(k)
				require.Contains(t, r.ran.Steps[0].Kernel.String(), " BANDED=1 ", shape)
			}
		})
	}
}

// planOfMul returns the kernel that an H100 runs for a product of two f32 tensors.
func planOfMul(aShape, bShape tensor.Shape) (description string) {
	s := planOnly(knownDevice("h100"), func(p *launch.Plan) { description = p.Steps[0].Kernel.String() })
	defer s.Close()
	must(ops.Mul(s, must(engine.Zeros(s, tensor.F32, aShape...)), must(engine.Zeros(s, tensor.F32, bShape...))))
	return description
}

func TestBandsOnlyWhereAnInputWouldLeaveTheCache(t *testing.T) {
	t.Parallel()
	require.Contains(t, planOfMul(tensor.Shape{20, 3_000_000}, tensor.Shape{3_000_000}), " BANDED=1 ")
	require.Contains(t, planOfMul(tensor.Shape{2000, 30_000}, tensor.Shape{30_000}), " BANDED=0 ", "it stays")
	require.Contains(t, planOfMul(tensor.Shape{3_000_000, 20}, tensor.Shape{3_000_000, 1}), " BANDED=0 ", "its uses follow one another")
	require.Contains(t, planOfMul(tensor.Shape{2, 200, 1, 40_000}, tensor.Shape{1, 1, 4, 40_000}), " BANDED=0 ", "bands would save next to nothing")
}
