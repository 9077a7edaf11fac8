package tests

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// recordLayer records y = x @ w, through a temporary that must start as zeros on every run.
func recordLayer(e *engine.Engine, x, y, w *engine.Tensor) *engine.Program {
	return must(e.Record(background, []*engine.Tensor{x, y}, func(s *engine.Stream, p []*engine.Tensor) error {
		sum := must(engine.Zeros(s, tensor.F32, y.Shape()...))
		must(ops.MatMul(s, p[0], w, ops.AddC(sum, 1), ops.Into(sum)))
		return errorOf(ops.Copy(s, must(sum.Transpose()), ops.Into(must(p[1].Transpose()))))
	}))
}

func layer(x, w twin) *reference.Result {
	return must(reference.MatMul(reference.Product{A: x.of(), B: w.of(), Alpha: 1}, reference.Output{DType: tensor.F32}))
}

func TestProgramRunsOnNewTensors(t *testing.T) {
	e := open(t)
	r := rigOn(t, e)
	x, w := r.random(tensor.F32, dense, 4, 8), r.random(tensor.F32, dense, 8, 8)
	p := recordLayer(e, x.Tensor, x.Tensor, w.Tensor)
	require.Zero(t, e.Stats().Dispatches, "recording runs nothing")
	w.buffer.Release() // the program has retained it

	plans := e.Stats().Plans
	for _, guard := range []int{64, 128, 1, 6} {
		in, out := r.random(tensor.F32, form{guard: guard}, 4, 8), r.poisoned(tensor.F32, form{guard: guard}, tensor.Shape{4, 8})
		require.NoError(t, p.Run(r.s, in.Tensor, out.Tensor))
		r.expect(out, layer(in, w))
		if guard%64 == 0 {
			require.Equal(t, plans, e.Stats().Plans, "replay plans nothing")
		}
	}
	require.ErrorIs(t, p.Run(r.s, x.Tensor), engine.ErrArgument)
	require.ErrorIs(t, p.Run(r.s, x.Tensor, r.random(tensor.F32, form{pad: 1}, 4, 8).Tensor), tensor.ErrShape)
	require.ErrorIs(t, p.Run(r.s, x.Tensor, r.random(tensor.F16, dense, 4, 8).Tensor), tensor.ErrType)
	p.Close()
	p.Close()
	require.ErrorIs(t, p.Run(r.s, x.Tensor, x.Tensor), engine.ErrClosed)
	require.NoError(t, r.s.Close())
	require.Zero(t, e.Stats().Tensors)
}

func TestProgramNoticesNewOverlaps(t *testing.T) {
	r := newRig(t)
	x, w := r.random(tensor.F32, dense, 40, 40), r.random(tensor.F32, dense, 40, 40)
	p := must(shared.Record(background, []*engine.Tensor{x.Tensor, r.random(tensor.F32, dense, 40, 40).Tensor}, func(s *engine.Stream, p []*engine.Tensor) error {
		assert.ErrorIs(t, errorOf(engine.Read[float32](s, p[0])), engine.ErrArgument)
		assert.ErrorIs(t, errorOf(ops.Copy(r.s, p[0])), engine.ErrArgument)
		return errorOf(ops.MatMul(s, p[0], w.Tensor, ops.Into(p[1])))
	}))
	defer p.Close()
	require.NoError(t, p.Run(r.s, x.Tensor, x.Tensor))
	r.expect(x, layer(x, w))
}

func TestALongProgramStartsEarly(t *testing.T) {
	t.Parallel()
	const steps = 30
	e := open(t)
	r := rigOn(t, e)
	x := r.values(tensor.I32, []float64{5}, 1).Tensor
	program := must(e.Record(background, nil, func(s *engine.Stream, _ []*engine.Tensor) (err error) {
		for i := 0; i < steps && err == nil; i++ {
			_, err = ops.Add(s, x, i, ops.Into(x))
		}
		return err
	}))
	require.NoError(t, r.s.Wait())
	before := e.Stats().Submissions
	require.NoError(t, program.Run(r.s))
	require.Equal(t, before+1, e.Stats().Submissions)
	require.Equal(t, []float64{5 + steps*(steps-1)/2}, r.read(x))
}

func TestProgramIsGoroutineSafe(t *testing.T) {
	r := newRig(t)
	x, w := r.random(tensor.F32, dense, 4, 8), r.random(tensor.F32, dense, 8, 8)
	p := recordLayer(shared, x.Tensor, x.Tensor, w.Tensor)
	defer p.Close()
	var group sync.WaitGroup
	for range 16 {
		in, out := r.random(tensor.F32, dense, 4, 8), r.poisoned(tensor.F32, dense, tensor.Shape{4, 8})
		group.Go(func() {
			s := shared.NewStream(background)
			defer s.Close()
			for range 5 {
				assert.NoError(t, p.Run(s, in.Tensor, out.Tensor))
				assert.NoError(t, layer(in, w).Check(must(engine.ReadArray(s, out.Tensor))))
			}
		})
	}
	group.Wait()
}
