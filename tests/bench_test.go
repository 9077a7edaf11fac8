package tests

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/bench"
)

// These time the host's side too. Run them with VKT_VALIDATE=0; "make bench-go" does.

func benchStream(b *testing.B) *engine.Stream {
	s := shared.NewStream(background)
	b.Cleanup(func() { require.NoError(b, s.Close()) })
	return s
}

func randomOn(s *engine.Stream, seed uint64, dtype tensor.DType, shape ...int) (*tensor.Array, *engine.Tensor) {
	a := must(sample.Uniform(seed, dtype, shape...))
	return a, must(engine.UploadArray(s, a))
}

// sized returns the first size on a GPU, and the second on a CPU driver.
func sized(gpu, cpu int) int {
	if target.CPU {
		return cpu
	}
	return gpu
}

// benchCase verifies a case and times it on the device, as vkt bench does.
func benchCase(b *testing.B, c bench.Case) (result bench.Result) {
	for b.Loop() {
		result = must((&bench.Runner{Engine: shared}).Run(background, c))[0]
		require.True(b, result.Verified, result.Failure)
	}
	b.ReportMetric(1e9*result.Seconds, "ns/op")
	return result
}

func BenchmarkMatMulF32(b *testing.B) {
	shape := tensor.Shape{sized(4096, 512), sized(4096, 512)}
	b.ReportMetric(benchCase(b, bench.Case{Op: "matmul", A: shape, B: shape, DType: tensor.F32}).GFLOPS, "GFLOP/s")
}

func BenchmarkMulSameShape(b *testing.B) {
	shape, ceilings := tensor.Shape{sized(1<<27, 1<<22)}, must(bench.MeasureCeilings(background, shared))
	rate := benchCase(b, bench.Case{Op: "mul", A: shape, B: shape, DType: tensor.F32}).GBPerSecond
	b.ReportMetric(rate, "GB/s")
	b.ReportMetric(100*rate/ceilings.GBPerSecond, "%-of-copy")
}

// BenchmarkGemm512 times the same product by the wall clock here and in gonum.
func BenchmarkGemm512(b *testing.B) {
	const n = 512
	s := benchStream(b)
	x, onX := randomOn(s, 1, tensor.F32, n, n)
	y, onY := randomOn(s, 2, tensor.F32, n, n)
	want := must(reference.MatMul(reference.Product{A: reference.Of(x), B: reference.Of(y), Alpha: 1}, reference.Output{DType: tensor.F32}))
	out, host := must(ops.MatMul(s, onX, onY)), must(tensor.NewArray(tensor.F32, n, n))
	require.NoError(b, want.Check(must(engine.ReadArray(s, out))))
	general := func(a *tensor.Array) blas32.General {
		return blas32.General{Rows: n, Cols: n, Stride: n, Data: must(tensor.Values[float32](a))}
	}
	for name, run := range map[string]func(){
		"vktensor": func() { must(ops.MatMul(s, onX, onY, ops.Into(out))); require.NoError(b, s.Wait()) },
		"gonum":    func() { blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, general(x), general(y), 0, general(host)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(2*n*n*n*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

// counter is a small tensor to which each operation adds random steps, so that every one is checked in the end.
type counter struct {
	s         *engine.Stream
	steps     *tensor.Array
	x, stepOn *engine.Tensor
}

func newCounter(b *testing.B) *counter {
	c := &counter{s: benchStream(b)}
	c.steps, c.stepOn = randomOn(c.s, 1, tensor.I32, 256)
	c.x = must(ops.Add(c.s, c.stepOn, must(engine.Zeros(c.s, tensor.I32, 256))))
	b.ReportAllocs()
	return c
}

func (c *counter) add() { must(ops.Add(c.s, c.x, c.stepOn, ops.Into(c.x))) }

func (c *counter) check(b *testing.B, additions int) {
	got := must(engine.Read[int32](c.s, c.x))
	for i, step := range must(tensor.Values[int32](c.steps)) {
		require.Equal(b, step*int32(additions+1), got[i])
	}
}

// BenchmarkQueue times the calling goroutine. The driver's recording runs beside it, on others.
func BenchmarkQueue(b *testing.B) {
	c := newCounter(b)
	for i := 1; b.Loop(); i++ {
		if c.add(); i%2048 == 0 {
			b.StopTimer()
			require.NoError(b, c.s.Wait())
			b.StartTimer()
		}
	}
	c.check(b, b.N)
}

// BenchmarkQueueScalar is BenchmarkQueue with a scalar that is new at each call.
func BenchmarkQueueScalar(b *testing.B) {
	c := newCounter(b)
	for i := 1; b.Loop(); i++ {
		if must(ops.Add(c.s, c.stepOn, i, ops.Into(c.x))); i%2048 == 0 {
			b.StopTimer()
			require.NoError(b, c.s.Wait())
			b.StartTimer()
		}
	}
	got := must(engine.Read[int32](c.s, c.x))
	for i, step := range must(tensor.Values[int32](c.steps)) {
		require.Equal(b, step+int32(b.N), got[i])
	}
}

func BenchmarkQueueSubmitWait(b *testing.B) {
	c := newCounter(b)
	for b.Loop() {
		c.add()
		must(0, c.s.Wait())
	}
	c.check(b, b.N)
}

// BenchmarkReplay reports the wall time for each of a chain of dependent operations.
func BenchmarkReplay(b *testing.B) {
	const chain = 4000
	c := newCounter(b)
	p := must(shared.Record(background, []*engine.Tensor{c.x, c.stepOn}, func(s *engine.Stream, p []*engine.Tensor) error {
		for range chain {
			must(ops.Add(s, p[0], p[1], ops.Into(p[0])))
		}
		return nil
	}))
	defer p.Close()
	for b.Loop() {
		must(0, p.Run(c.s, c.x, c.stepOn))
		must(0, c.s.Wait())
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chain), "ns/op")
	c.check(b, b.N*chain)
}

func BenchmarkTransfer(b *testing.B) {
	s := benchStream(b)
	a, x := randomOn(s, 1, tensor.F32, sized(1<<27, 1<<24))
	data, back := must(tensor.Values[float32](a)), make([]float32, a.Layout().Count())
	b.Run("upload", func(b *testing.B) {
		for b.SetBytes(int64(4 * len(data))); b.Loop(); {
			x.Release()
			x = must(engine.Upload(s, data, len(data)))
			require.NoError(b, s.Wait())
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.SetBytes(int64(4 * len(data))); b.Loop(); {
			require.NoError(b, engine.ReadInto(s, x, back))
		}
		require.True(b, slices.Equal(data, back))
	})
}

// BenchmarkSearch times one top-10 query, from Go slice to Go slice.
func BenchmarkSearch(b *testing.B) {
	const width, k = 768, 10
	rows, s := sized(1_000_000, 20_000), benchStream(b)
	table, index := randomOn(s, 1, tensor.F16, rows, width)
	// A row of random values is far nearer to itself than to any other.
	query := must(tensor.Values[tensor.Float16](table))[(rows-7)*width:][:width]
	scores, names := make([]float32, k), make([]int32, k)
	search := func() {
		s := shared.NewStream(background)
		defer s.Close()
		values, indices, err := ops.TopK(s, must(ops.MatMul(s, index, must(engine.Upload(s, query, width)), ops.OutType(tensor.F32))), k)
		must(0, errors.Join(err, engine.ReadInto(s, values, scores), engine.ReadInto(s, indices, names)))
	}
	for start := time.Now(); time.Since(start) < time.Second; { // until the clocks are up
		search()
	}
	for b.Loop() {
		search()
	}
	require.EqualValues(b, rows-7, names[0])
	require.IsDecreasing(b, scores)
}

// BenchmarkHoles times making and releasing two tensors among so many holes: one that fits none, and one that fills one.
func BenchmarkHoles(b *testing.B) {
	for _, holes := range []int{0, 1000, 10_000, 100_000} {
		b.Run(strconv.Itoa(holes), func(b *testing.B) {
			s, small := benchStream(b), make([]*engine.Tensor, 2*holes+1)
			for i := range small {
				small[i] = must(engine.Zeros(s, tensor.U8, 256))
			}
			for i := 1; i < len(small); i += 2 {
				small[i].Release()
			}
			for b.Loop() {
				larger, fitting := must(engine.Zeros(s, tensor.U8, 512)), must(engine.Zeros(s, tensor.U8, 256))
				larger.Release()
				fitting.Release()
			}
			runtime.KeepAlive(small)
		})
	}
}
