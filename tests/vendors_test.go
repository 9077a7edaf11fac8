package tests

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

// These run, on the device at hand, the paths that other vendors' devices take.

func pretend(change func(*vk.Physical)) engine.Option {
	return func(s *settings.Engine) { s.Pretend = change }
}

func withQuirks(quirks ...vk.Quirk) engine.Option {
	return pretend(func(p *vk.Physical) { p.Quirks = slices.Concat(p.Quirks, quirks) })
}

func TestTooFewStorageBuffersAreRefusedAtOnce(t *testing.T) {
	_, err := engine.Open(pretend(func(p *vk.Physical) { p.MaxBuffers = 4 }))
	require.ErrorIs(t, err, engine.ErrNoDevice)
	require.ErrorContains(t, err, "binds only 4 storage buffers to a shader, and the kernels need 6")
}

func TestWithMoltenVKsQuirks(t *testing.T) {
	t.Parallel()
	r := rigOn(t, open(t, withQuirks(vk.LateConstants, vk.SlowPrecise)))
	a, b := r.random(tensor.F16, dense, 9, 70), r.random(tensor.F16, form{order: []int{1, 0}}, 9, 70)
	for _, scale := range []float64{1, 0.3} {
		want := must(reference.Mul(a.of(), b.of(), scale, reference.Output{DType: tensor.F16}))
		r.agrees(want, must(ops.Mul(r.s, a.Tensor, b.Tensor, ops.Scale(scale))))
		require.Contains(t, r.plan.Steps[0].Kernel.String(), "SLOW_PRECISE=1")
	}
	r.product(a, r.random(tensor.F16, dense, 70, 33), tensor.F32, dense)
	r.agrees(must(reference.Softmax(a.host, -1, reference.Output{DType: tensor.F16})), must(ops.Softmax(r.s, a.Tensor, -1)))
}

// Apple's GPUs and Turnip have narrow stores, but cannot fix a subgroup's size.
func TestWithoutFixedSubgroups(t *testing.T) {
	t.Parallel()
	r := rigOn(t, open(t, pretend(func(p *vk.Physical) { p.FixedSubgroups = false })), retarget(func(t *launch.Target) { t.CPU = false }))
	check := func() {
		for _, step := range r.ran.Steps {
			require.Equal(t, target.Extended, strings.HasSuffix(step.Kernel.Name, ".extended"), step.Kernel)
			require.False(t, step.Kernel.FixedSubgroups, step.Kernel)
		}
	}
	x := r.random(tensor.F16, dense, 5, 512)
	r.check(must(reference.Softmax(x.host, -1, reference.Output{DType: tensor.F16})), dense, func(into ops.Option) (*engine.Tensor, error) {
		return ops.Softmax(r.s, x.Tensor, -1, into)
	})
	check()
	r.blockProduct(r.random(tensor.F16, dense, 512), r.blocks(tensor.Q4_0, 9, 512).turned(), tensor.F16, dense)
	check()
	r.attend(attending{q: r.random(tensor.F16, dense, 2, 32), k: r.random(tensor.F16, dense, 70, 32), v: r.random(tensor.F16, dense, 70, 32)}, tensor.F16, dense)
	check()
}

func TestTuringAttendsOnMatricesOnlyWithReductions(t *testing.T) {
	for _, reduces := range []bool{true, false} {
		turing := knownDevice("h100")
		fragment := turing.Fragments[tensor.F16]
		fragment.Reduces = reduces
		turing.Fragments, turing.BrokenMatrixAttention = map[tensor.DType]launch.Fragment{tensor.F16: fragment}, true
		var choice string
		s := planOnly(turing, func(p *launch.Plan) { choice = p.Choice })
		x := must(engine.Zeros(s, tensor.F16, 8, 512, 64))
		must(ops.Attention(s, x, x, x))
		require.Equal(t, reduces, choice != "attention-many", choice)
	}
}

func TestTheMemoryBudgetIsRespected(t *testing.T) {
	const mebibyte = 1 << 20
	var room atomic.Int64
	room.Store(math.MaxInt32)
	r := rigOn(t, open(t, pretend(func(p *vk.Physical) {
		require.Positive(t, p.Budget(0), "the driver's own")
		p.Budget = func(uint32) int { return int(room.Load()) }
	})))
	room.Store(3 * mebibyte)
	fits := r.filled(tensor.U8, 7, 2*mebibyte) // in a block smaller than usual
	_, err := engine.Zeros(r.s, tensor.U8, 4*mebibyte)
	require.ErrorIs(t, err, engine.ErrOutOfMemory)
	require.ErrorContains(t, err, "budget")
	room.Store(0)
	require.Equal(t, []float64{7}, r.read(must(fits.Slice(tensor.To(1)))), "results can still be read")
}

// A CPU driver's planner would choose none of these kernels, so it is told that it is a GPU.
func TestProductsOnScarceRegisters(t *testing.T) {
	t.Parallel()
	scarce := func(force launch.Candidate) *rig {
		return newRig(t, retarget(func(t *launch.Target) {
			t.CPU, t.Registers, t.Fragments, t.Force.Kernel = false, launch.ScarceRegisters, nil, force
		}))
	}
	r := scarce(nil)
	r.product(r.random(tensor.U8, dense, 40, 50), r.random(tensor.I8, dense, 50, 33), tensor.I32, dense)
	require.Contains(t, r.ran.Steps[0].Kernel.String(), "BK=8")
	r = scarce(smallest[product.DirectWide](product.Kernels()))
	r.product(r.random(tensor.I8, dense, 1, 300), r.random(tensor.I8, dense, 300, 48), tensor.I32, dense)
	require.Contains(t, r.ran.Steps[0].Kernel.String(), "QUADS=2")
}

func TestWideAttentionOnScarceRegisters(t *testing.T) {
	t.Parallel()
	r := newRig(t, retarget(func(t *launch.Target) {
		t.Registers, t.Subgroup, t.Extended, t.Shuffles = launch.ScarceRegisters, 4, false, false
	}))
	r.attend(attending{q: r.random(tensor.F32, dense, 3, 8), k: r.random(tensor.F32, dense, 700, 8), v: r.random(tensor.F32, dense, 700, 70)}, tensor.F32, dense)
	require.Regexp(t, "COLUMNS=(16|64) ", r.ran.Steps[0].Kernel.String())
}

func TestMatricesWithoutSumsOfF16(t *testing.T) {
	t.Parallel()
	kernel := quick(smallest[product.Matrix](product.Kernels()))
	r := newRig(t, retarget(func(t *launch.Target) {
		t.Force.Kernel = kernel
		if fragment, ok := t.Fragments[tensor.F16]; ok {
			fragment.HalfSums = false
			t.Fragments = map[tensor.DType]launch.Fragment{tensor.F16: fragment}
		}
	}))
	r.product(r.random(tensor.F16, dense, 40, 32), r.random(tensor.F16, dense, 32, 48), tensor.F16, dense)
	if slices.Contains(typesFor(kernel), tensor.F16) {
		r.requireRan(kernel)
		require.Equal(t, "gemm_matrix.f16", r.ran.Steps[0].Kernel.Name)
	}
}

func TestLargeProductsAvoidWhatSpills(t *testing.T) {
	for _, c := range []struct {
		device string
		dtype  tensor.DType
		want   string
	}{
		{"arc", tensor.F32, "tile-lean"}, {"arc", tensor.F16, "matrix-lean"}, {"arc", tensor.I8, "matrix-lean"}, {"arc", tensor.U8, "tile-lean"},
		{"subgroups-of-64", tensor.F16, "matrix-128x128"}, {"h100", tensor.F16, "matrix-long"},
	} {
		var plan *launch.Plan
		s := planOnly(knownDevice(c.device), func(p *launch.Plan) { plan = p })
		x := must(engine.Zeros(s, c.dtype, 4096, 4096))
		must(ops.MatMul(s, x, x))
		require.Equal(t, c.want, plan.Choice, "%v on %s", c.dtype, c.device)
	}
}

// Vulkan lets a driver ignore the sign of zero, unless it has float controls and is asked.
func TestMulKeepsTheSignOfZero(t *testing.T) {
	promised := false
	r := rigOn(t, open(t, pretend(func(p *vk.Physical) { promised = slices.Contains(p.Floats.KeepsSpecials, 32) })))
	x := r.values(tensor.F32, []float64{-3, 3, math.Copysign(0, -1)}, 3)
	got := r.read(must(ops.Mul(r.s, x.Tensor, 0.0)))
	require.Equal(t, []float64{0, 0, 0}, got)
	if promised {
		require.Equal(t, []bool{true, false, true}, []bool{math.Signbit(got[0]), math.Signbit(got[1]), math.Signbit(got[2])})
	}
}

// The stand-in for a small integrated GPU has 96 MiB that are device-local.
func TestMemoryGoesOnBeyondASmallHeap(t *testing.T) {
	const tensors, words = 3, 15 << 20
	r := rigOn(t, open(t))
	var ends []*engine.Tensor
	for i := range tensors {
		end := must(must(engine.Zeros(r.s, tensor.I32, words)).Slice(tensor.From(-1)))
		ends = append(ends, must(ops.Add(r.s, end, i, ops.Into(end))))
	}
	for i, end := range ends {
		require.Equal(t, []float64{float64(i)}, r.read(end))
	}
}
