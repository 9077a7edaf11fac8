package tests

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// scalarCall queues an operation whose every scalar depends on i, and returns what it should give.
type scalarCall func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result)

func scalarCalls(r *rig) map[string]scalarCall {
	x, bytes, long := r.random(tensor.F32, dense, 4, 4), r.random(tensor.U8, dense, 4, 4), r.random(tensor.U8, dense, 4, 96)
	constant := func(dtype tensor.DType, value float64) reference.Operand {
		return reference.Of(must(tensor.FromFloat64s(dtype, []float64{value})))
	}
	step := func(i int) float64 { return float64(i+1) / 1024 }
	quantized := func(w twin, i int) (ops.Quantized, reference.Operand) {
		scale, zero := 0.01+step(i), 1+i%255
		return ops.Quantized{Tensor: w.Tensor, Scale: scale, Zero: zero}, reference.Operand{Array: w.host, Scale: scale, Zero: zero}
	}
	return map[string]scalarCall{
		"operand, scale and bounds": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			v := float64(i) / 1024 // 0 and 1 among them
			out := reference.Output{DType: tensor.F32, Activation: reference.Clamp(-v/4, v/2)}
			return must(ops.Mul(s, x.Tensor, v, ops.Scale(1-v), ops.Clamp(-v/4, v/2))), must(reference.Mul(x.of(), constant(tensor.F32, v), 1-v, out))
		},
		"whole operand and bounds": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			out := reference.Output{DType: tensor.I32, Activation: reference.Clamp(float64(i-200), float64(i-50))}
			got := must(ops.Sub(s, i, bytes.Tensor, ops.OutType(tensor.I32), ops.Clamp(float64(i-200), float64(i-50))))
			return got, must(reference.Sub(constant(tensor.I32, float64(i)), bytes.of(), out))
		},
		"requantising": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			a, hostA := quantized(bytes, i)
			b, hostB := quantized(bytes, 3*i)
			out := reference.Output{DType: tensor.U8, Scale: 2 * step(i), Zero: i % 256}
			return must(ops.Add(s, a, b, ops.QuantizeOutput(out.Scale, out.Zero))), must(reference.Add(hostA, hostB, out))
		},
		"alpha and beta": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			p := reference.Product{A: x.of(), B: x.of(), C: x.host, Alpha: 1 - step(i), Beta: step(i)}
			return must(ops.MatMul(s, x.Tensor, x.Tensor, ops.Alpha(p.Alpha), ops.AddC(x.Tensor, p.Beta))), must(reference.MatMul(p, intoF32))
		},
		"quantised factors": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			a, hostA := quantized(long, i)
			b, hostB := quantized(long, 3*i)
			hostB.Array = must(long.host.View(long.host.Layout().Transpose()))
			return must(ops.MatMul(s, a, b, ops.TransposeB())), must(reference.MatMul(reference.Product{A: hostA, B: hostB, Alpha: 1}, intoF32))
		},
		"sum": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			return must(ops.Sum(s, x.Tensor, []int{1}, ops.Alpha(step(i)))), must(reference.Sum(x.host, []int{1}, step(i), intoF32))
		},
		"epsilon": func(s *engine.Stream, i int) (*engine.Tensor, *reference.Result) {
			return must(ops.RMSNorm(s, x.Tensor, nil, ops.Epsilon(step(i)))), must(reference.RMSNorm(x.host, nil, step(i), intoF32))
		},
	}
}

func TestCallsWithDifferentScalarsMakeOnePlan(t *testing.T) {
	const calls, checkEvery = 2000, 97
	e := open(t)
	// Sums in parts have their scalars in several steps.
	inParts := retarget(func(t *launch.Target) {
		t.Force = launch.Force{Kernel: smallest[product.Dot](product.Kernels()), Parts: 3}
	})
	r := rigOn(t, e, inParts)
	for name, call := range scalarCalls(r) {
		before := e.Stats().Plans
		checks := map[*engine.Tensor]*reference.Result{}
		for i := range calls {
			if got, want := call(r.s, i); i%checkEvery == 0 {
				checks[got] = want
			}
		}
		require.Equal(t, 1, e.Stats().Plans-before, name)
		for got, want := range checks {
			require.NoError(t, want.Check(must(engine.ReadArray(r.s, got))), name)
		}
	}
}

func TestProgramKeepsEachStepsScalars(t *testing.T) {
	r := newRig(t)
	x := r.values(tensor.F32, []float64{1, 2}, 2)
	p := must(shared.Record(background, []*engine.Tensor{x.Tensor}, func(s *engine.Stream, p []*engine.Tensor) error {
		must(ops.Mul(s, p[0], 3, ops.Into(p[0])))
		return errorOf(ops.Mul(s, p[0], 5, ops.Into(p[0])))
	}))
	defer p.Close()
	must(ops.Mul(r.s, x.Tensor, 7, ops.Into(x.Tensor)))
	require.NoError(t, p.Run(r.s, x.Tensor))
	require.Equal(t, []float64{105, 210}, r.read(x.Tensor))

	moved := r.holding(x.host, form{guard: 1}) // which is planned anew
	require.NoError(t, p.Run(r.s, moved.Tensor))
	require.Equal(t, []float64{15, 30}, r.read(moved.Tensor))
}

func TestAPlanInUseOutlivesManyOthers(t *testing.T) {
	const others = 5000 // more than either cache holds
	e := open(t)
	s := e.NewStream(background)
	defer s.Close()
	x := must(engine.Zeros(s, tensor.F32, 4))
	for i := range others {
		must(ops.Add(s, x, 1.0, ops.Into(x)))
		must(ops.Add(s, must(engine.Zeros(s, tensor.F32, 0, i)), 1.0))
	}
	require.Equal(t, 1+others, e.Stats().Plans)
	must(ops.Add(s, must(engine.Zeros(s, tensor.F32, 0, 0)), 1.0))
	require.Equal(t, 2+others, e.Stats().Plans, "the oldest has been dropped")
	require.Equal(t, []float32{others, others, others, others}, must(engine.Read[float32](s, x)))
}
