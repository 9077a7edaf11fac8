package tests

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

var soak = flag.Int("soak", 4000, "operations in TestSoak")

func TestTransfersOnAnyView(t *testing.T) {
	e := open(t, func(s *settings.Engine) { s.TransferBytes = 64 })
	rapid.Check(t, func(t *rapid.T) {
		r, shape, dtype := rigOn(t, e, drawTarget(t)), drawShape(t, 0, 6, 1500), rapid.SampledFrom(allTypes).Draw(t, "type")
		x, data := r.poisoned(dtype, drawForm(t, len(shape)), shape), must(sample.Uniform(7, dtype, shape...))
		require.NoError(t, engine.WriteBytes(r.s, x.Tensor, data.Bytes()))
		scatter(x.hostBuffer, x.host.Layout(), data.Bytes())
		require.Equal(t, x.hostBuffer.Bytes(), must(engine.ReadArray(r.s, x.buffer)).Bytes())
		require.Equal(t, data.Bytes(), must(engine.ReadArray(r.s, x.Tensor)).Bytes())
		require.Equal(t, data.Bytes(), must(engine.ReadArray(r.s, must(engine.UploadArray(r.s, x.host)))).Bytes())
		require.NoError(t, engine.Clear(r.s, x.Tensor))
		scatter(x.hostBuffer, x.host.Layout(), make([]byte, len(data.Bytes())))
		require.Equal(t, x.hostBuffer.Bytes(), must(engine.ReadArray(r.s, x.buffer)).Bytes())
	})
}

func TestTransfersLargerThanStaging(t *testing.T) {
	r, data := newRig(t), must(sample.Uniform(1, tensor.I32, 20<<20))
	require.True(t, bytes.Equal(data.Bytes(), must(engine.ReadArray(r.s, must(engine.UploadArray(r.s, data)))).Bytes()))
	require.LessOrEqual(t, shared.Stats().StagingBytes, 64<<20)
}

func TestNewTensorsShowNoOldData(t *testing.T) {
	r := rigOn(t, open(t))
	for _, use := range []func(*engine.Tensor){
		func(*engine.Tensor) {},
		func(x *engine.Tensor) { must(ops.Copy(r.s, 0.0, ops.Into(must(x.Slice(tensor.To(10)))))) },
		func(x *engine.Tensor) {
			require.NoError(t, engine.Write(r.s, must(x.Slice(tensor.To(1))), []float32{0}))
		},
		func(x *engine.Tensor) { must(ops.Mul(r.s, x, x, ops.Into(x))) },
	} {
		must(engine.Upload(r.s, slices.Repeat([]float32{42}, 100), 100)).Release()
		x := must(engine.Zeros(r.s, tensor.F32, 100))
		use(x)
		require.Equal(t, make([]float64, 100), r.read(x))
		x.Release()
	}
}

func TestOwnership(t *testing.T) {
	e := open(t)
	s := e.NewStream(background)
	x := must(engine.Upload(s, []float32{1, 2, 3}, 3))
	view := must(x.Slice(tensor.From(1)))
	kept := must(view.Retain())
	view.Release() // a view only borrows
	require.Equal(t, []float32{1, 2, 3}, must(engine.Read[float32](s, x)))
	require.NoError(t, s.Close())
	require.NoError(t, s.Close())
	require.ErrorIs(t, errorOf(ops.Copy(s, kept)), engine.ErrClosed)

	s = e.NewStream(background)
	require.ErrorIs(t, errorOf(ops.Copy(s, view)), engine.ErrReleased)
	require.ErrorIs(t, errorOf(x.Retain()), engine.ErrReleased)
	require.ErrorIs(t, errorOf(ops.Copy(newRig(t).s, kept)), engine.ErrArgument)
	doubled := must(ops.Add(s, kept, kept))
	kept.Release()
	kept.Release()
	require.Equal(t, []float32{4, 6}, must(engine.Read[float32](s, doubled)))
	require.Equal(t, 1, e.Stats().Tensors)

	must(engine.Upload(e, []float32{1}, 1)) // dropped, and so left to the collector
	require.Eventually(t, func() bool { runtime.GC(); return e.Stats().Tensors == 1 }, 10*time.Second, time.Millisecond)

	require.NoError(t, e.Close())
	require.ErrorIs(t, errorOf(engine.Read[float32](s, doubled)), engine.ErrClosed)
	doubled.Release()
	require.NoError(t, s.Close())
}

func TestOrderAcrossStreamsAndCancellation(t *testing.T) {
	r := newRig(t)
	x := must(engine.Upload(r.s, []int32{1}, 1))
	ctx, cancel := context.WithCancel(background)
	other := shared.NewStream(ctx)
	for range 10 {
		must(ops.Mul(other, x, 2, ops.Into(x)))
		must(ops.Add(r.s, x, 1, ops.Into(x)))
	}
	require.NoError(t, engine.Write(other, must(engine.Zeros(other, tensor.I32, 1)), []int32{5}))
	cancel()
	require.ErrorIs(t, errorOf(ops.Mul(other, x, 2, ops.Into(x))), context.Canceled)
	require.ErrorIs(t, other.Wait(), context.Canceled)
	require.NoError(t, other.Close())
	require.Equal(t, []float64{2047}, r.read(x), "accepted work completes, in call order")
}

func TestBarriersStandOnlyAtHazards(t *testing.T) {
	e := open(t)
	r := rigOn(t, e)
	x := r.random(tensor.F32, dense, 64)
	outs := []*engine.Tensor{r.random(tensor.F32, dense, 64).Tensor, r.random(tensor.F32, dense, 64).Tensor}
	require.NoError(t, r.s.Wait())
	before := e.Stats()
	for _, out := range outs {
		must(ops.Mul(r.s, x.Tensor, x.Tensor, ops.Into(out)))
	}
	require.Equal(t, before.Barriers, e.Stats().Barriers, "shared reads")
	for _, pair := range [][2]*engine.Tensor{{outs[0], outs[1]}, {x.Tensor, outs[0]}, {x.Tensor, outs[0]}} {
		must(ops.Mul(r.s, pair[0], pair[0], ops.Into(pair[1])))
	}
	require.Equal(t, before.Barriers+3, e.Stats().Barriers, "read after write, write after read, write after write")
	require.NoError(t, r.s.Wait())
	require.Equal(t, before.Submissions+1, e.Stats().Submissions)
}

// This shows that the layer is watching, so that its silence elsewhere means something.
func TestValidationCatchesADroppedBarrier(t *testing.T) {
	require.True(t, validated, "this test needs the validation layer")
	s := open(t, func(s *settings.Engine) { s.DropBarriers = true }).NewStream(background)
	x := must(engine.Upload(s, []float32{1}, 1))
	require.NoError(t, s.Wait())
	require.Empty(t, vk.ValidationMessages())
	must(ops.Mul(s, must(ops.Mul(s, x, x)), x))
	require.NoError(t, s.Wait())
	require.Contains(t, vk.ValidationMessages(), "SYNC-HAZARD-READ-AFTER-WRITE")
}

// request is a small job on shared weights, whose answer depends on n. It takes five operations.
func request(s *engine.Stream, weights *engine.Tensor, n int) error {
	x, err := engine.Upload(s, slices.Repeat([]float32{float32(n % 100)}, 32), 4, 8)
	for _, step := range []func() (*engine.Tensor, error){
		func() (*engine.Tensor, error) { return ops.MatMul(s, x, weights) },
		func() (*engine.Tensor, error) { return ops.Add(s, x, x, ops.Into(x)) },
		func() (*engine.Tensor, error) { return x.Transpose() },
		func() (*engine.Tensor, error) { return ops.Mul(s, x, 0.5) },
		func() (*engine.Tensor, error) { return ops.Sum(s, x, []int{0}) },
		func() (*engine.Tensor, error) { return ops.Cast(s, x, tensor.I32) },
		func() (*engine.Tensor, error) { return x.Slice(tensor.All().Step(-2)) },
	} {
		if err == nil {
			x, err = step()
		}
	}
	if err != nil {
		return err
	}
	got, err := engine.Read[int32](s, x)
	if want := int32(n % 100 * 64); err == nil && !slices.Equal(got, []int32{want, want}) {
		return fmt.Errorf("request %d gave %v, want %d", n, got, want)
	}
	return err
}

func uploadOnes(e *engine.Engine) (*engine.Tensor, error) {
	return engine.Upload(e, slices.Repeat([]float32{1}, 64), 8, 8)
}

func TestManyGoroutines(t *testing.T) {
	stop := make(chan struct{})
	defer close(stop)
	go loopGC(stop)
	engines := []*engine.Engine{open(t), open(t)}
	weights := []*engine.Tensor{must(uploadOnes(engines[0])), must(uploadOnes(engines[1]))}
	var group sync.WaitGroup
	for g := range 64 {
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(g), 0))
			for i := range 12 {
				ctx, cancel := context.WithCancel(background)
				doomed := i%3 == 1
				if doomed {
					time.AfterFunc(time.Duration(random.IntN(3000))*time.Microsecond, cancel)
				}
				s := engines[g%2].NewStream(ctx)
				if err := request(s, weights[g%2], 12*g+i); !doomed || !errors.Is(err, context.Canceled) {
					assert.NoError(t, err)
				}
				if cancel(); i%4 != 0 { // the rest are left to the collector
					assert.NoError(t, s.Close())
				}
			}
		})
	}
	group.Wait()
	require.Eventually(t, func() bool { return engines[0].Stats().Tensors+engines[1].Stats().Tensors == 2 }, 20*time.Second, time.Millisecond)
	runtime.KeepAlive(weights)
}

func TestCloseWhileInUse(t *testing.T) {
	e := open(t)
	weights := must(uploadOnes(e))
	require.NoError(t, request(e.NewStream(background), weights, 1))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			var err error
			for i := 0; err == nil; i++ {
				s := e.NewStream(background)
				err = errors.Join(request(s, weights, i), errorOf(engine.Upload(s, make([]float32, 1<<16), 1<<16)), s.Close())
			}
			assert.ErrorIs(t, err, engine.ErrClosed)
		})
	}
	time.Sleep(30 * time.Millisecond)
	require.NoError(t, e.Close())
	group.Wait()
}

// residentBytes returns the process's memory: on Linux the driver's too, and elsewhere only Go's.
func residentBytes() int {
	if runtime.GOOS == "linux" {
		return must(strconv.Atoi(strings.Fields(string(must(os.ReadFile("/proc/self/statm"))))[1])) * os.Getpagesize()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapInuse)
}

// TestSoak runs a million operations under "make soak".
func TestSoak(t *testing.T) {
	e := open(t)
	weights := must(uploadOnes(e))
	const rounds, workers, opsPerRequest = 10, 4, 5
	var resident, reserved [rounds]int
	for round := range rounds {
		var group sync.WaitGroup
		for range workers {
			group.Go(func() {
				for i := range *soak / rounds / workers / opsPerRequest {
					s := e.NewStream(background)
					assert.NoError(t, errors.Join(request(s, weights, i), s.Close()))
				}
			})
		}
		group.Wait()
		runtime.GC()
		stats := e.Stats()
		resident[round] = residentBytes()
		reserved[round] = stats.ReservedBytes + stats.StagingBytes
		t.Logf("%8d operations: process %.1f MiB, device %.1f MiB, %d tensors", (round+1)**soak/rounds, float64(resident[round])/(1<<20), float64(reserved[round])/(1<<20), stats.Tensors)
		require.Equal(t, 1, stats.Tensors)
	}
	require.Equal(t, reserved[0], reserved[rounds-1])
	require.Less(t, resident[rounds-1]-resident[2], 16<<20)
	runtime.KeepAlive(weights)
}
