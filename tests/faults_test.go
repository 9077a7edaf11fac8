package tests

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/profile"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

func withFault(hook func(call string) error) engine.Option {
	return func(s *settings.Engine) { s.Fault = hook }
}

// smallJob allocates, compiles, submits twice and waits.
func smallJob(e *engine.Engine) error {
	s := e.NewStream(background)
	defer s.Close()
	x, err := engine.Upload(s, []int32{1, 2}, 2)
	if err == nil {
		err = s.Flush()
	}
	if err == nil {
		x, err = ops.Add(s, x, x)
	}
	if err != nil {
		return err
	}
	got, err := engine.Read[int32](s, x)
	if err == nil && (got[0] != 2 || got[1] != 4) {
		return errors.New("wrong answer")
	}
	return err
}

// failEachCall runs the job with the n-th driver call of each kind failing, for every n that the job reaches.
func failEachCall(t *testing.T, failure error, after func(t *testing.T, e *engine.Engine, err error)) {
	for _, kind := range []string{"allocate", "batch", "pipeline", "record", "submit", "wait"} {
		for n, reached := int64(1), true; reached && (kind != "wait" || n <= 2); n++ {
			t.Run(kind, func(t *testing.T) {
				var calls atomic.Int64
				var armed atomic.Bool
				e := open(t, withFault(func(call string) error {
					if armed.Load() && call == kind && calls.Add(1) == n {
						return failure
					}
					return nil
				}))
				armed.Store(true)
				err := smallJob(e)
				if armed.Store(false); calls.Load() >= n {
					after(t, e, err)
					return
				}
				reached = false
				require.NoError(t, err)
				require.Greater(t, n, int64(1), "the job never made this call")
			})
		}
	}
}

func TestOutOfMemoryAtEveryCall(t *testing.T) {
	failEachCall(t, vk.ErrOutOfMemory, func(t *testing.T, e *engine.Engine, err error) {
		if err != nil { // the engine may have found another way
			require.ErrorIs(t, err, engine.ErrOutOfMemory)
		}
		require.NoError(t, smallJob(e))
		require.Zero(t, e.Stats().Tensors)
	})
}

func TestDeviceLostAtEveryCall(t *testing.T) {
	failEachCall(t, vk.ErrDeviceLost, func(t *testing.T, e *engine.Engine, err error) {
		require.ErrorIs(t, err, engine.ErrDeviceLost)
		require.ErrorIs(t, smallJob(e), engine.ErrDeviceLost)
	})
	require.NoError(t, smallJob(open(t)))
}

func TestOpenWithoutMemory(t *testing.T) {
	leaked := -1
	_, err := engine.Open(withFault(func(string) error { return vk.ErrOutOfMemory }), func(s *settings.Engine) { s.Closed = func(n int) { leaked = n } })
	require.ErrorIs(t, err, engine.ErrOutOfMemory)
	require.Zero(t, leaked)
}

func TestWorkSurvivesAFailedSubmission(t *testing.T) {
	var failing atomic.Bool
	r := rigOn(t, open(t, withFault(func(call string) error {
		if call == "submit" && failing.Load() {
			return vk.ErrOutOfMemory
		}
		return nil
	})))
	x := must(engine.Upload(r.s, []int32{0}, 1))
	failing.Store(true)
	for range 600 { // more than two batches
		must(ops.Add(r.s, x, 1, ops.Into(x)))
	}
	require.ErrorIs(t, r.s.Wait(), engine.ErrOutOfMemory)
	failing.Store(false)
	require.Equal(t, []float64{600}, r.read(x))
}

func TestWaitersAreReleased(t *testing.T) {
	watching, lose := make(chan struct{}), make(chan struct{})
	var armed atomic.Bool
	e := open(t, withFault(func(call string) error {
		if call == "wait" && armed.CompareAndSwap(true, false) {
			close(watching)
			<-lose
			return vk.ErrDeviceLost
		}
		return nil
	}))
	s := e.NewStream(background)
	x := must(engine.Upload(s, []int32{1}, 1))
	armed.Store(true)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { assert.ErrorIs(t, s.Wait(), engine.ErrDeviceLost) })
	}
	<-watching
	ctx, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, errorOf(engine.Read[int32](e.NewStream(ctx), x)), context.DeadlineExceeded)
	close(lose)
	group.Wait()
}

func TestCompilingBlocksNobodyElse(t *testing.T) {
	started, finish := make(chan struct{}), make(chan struct{})
	var armed atomic.Bool
	e := open(t, withFault(func(call string) error {
		if call == "pipeline" && armed.CompareAndSwap(true, false) {
			close(started)
			<-finish
		}
		return nil
	}))
	defer close(finish)
	armed.Store(true)
	ctx, cancel := context.WithCancel(background)
	result := make(chan error)
	go func() { result <- errorOf(ops.Copy(e.NewStream(ctx), 1.5)) }()
	<-started
	require.NoError(t, smallJob(e))
	cancel()
	require.ErrorIs(t, <-result, context.Canceled)
}

func TestWarmCompilesInParallel(t *testing.T) {
	// Neither pipeline goes on until the other has started.
	var compiling sync.WaitGroup
	compiling.Add(2)
	e := open(t, withFault(func(call string) error {
		if call == "pipeline" {
			compiling.Done()
			compiling.Wait()
		}
		return nil
	}))
	ctx, cancel := context.WithTimeout(background, time.Minute)
	defer cancel()
	require.NoError(t, e.Warm(ctx, func(s *engine.Stream) error {
		for length := 16; length <= 4096; length *= 2 {
			x := must(engine.Zeros(s, tensor.I32, length))
			must(ops.Add(s, x, x)).Release()
			must(ops.Mul(s, x, x)).Release()
			x.Release()
			require.Zero(t, e.Stats().Tensors, "a range of sizes need not hold all of their memory")
		}
		return nil
	}))
	require.Equal(t, 2, e.Stats().Pipelines)
}

func TestWarmReportsAFailedPipeline(t *testing.T) {
	e := open(t, withFault(func(call string) error {
		if call == "pipeline" {
			return vk.ErrOutOfMemory
		}
		return nil
	}))
	require.ErrorIs(t, e.Warm(background, func(s *engine.Stream) error { return errorOf(ops.Copy(s, 1.5)) }), engine.ErrOutOfMemory)
}

func TestWarmAndDiskCache(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "pipelines")
	reopen := func() string {
		var log bytes.Buffer
		e := open(t, engine.PipelineCache(path), engine.Logger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
		require.NoError(t, e.Warm(background, func(s *engine.Stream) error {
			x := must(engine.Zeros(s, tensor.I32, 2))
			return errorOf(ops.Add(s, x, x))
		}))
		require.Equal(t, engine.Stats{Pipelines: 1, Plans: 1, PeakBytes: 512, ReservedBytes: e.Stats().ReservedBytes}, e.Stats())
		require.NoError(t, smallJob(e))
		require.Equal(t, 1, e.Stats().Pipelines)
		require.NoError(t, e.Close())
		return log.String()
	}
	require.NotContains(t, reopen(), "pipeline cache")
	require.Contains(t, reopen(), "pipeline cache loaded")
	whole := must(os.ReadFile(path))
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-1] ^= 1
	for _, damaged := range [][]byte{flipped, whole[:20], nil} {
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		require.Contains(t, reopen(), "pipeline cache ignored")
	}
}

func TestOnlyACacheIsReplaced(t *testing.T) {
	folder := t.TempDir()
	data, late := filepath.Join(folder, "data.npy"), filepath.Join(folder, "late.npy")
	require.NoError(t, os.WriteFile(data, []byte("precious"), 0o600))
	for _, path := range []string{data, late} {
		e := open(t, engine.PipelineCache(path))
		require.NoError(t, os.WriteFile(late, []byte("precious"), 0o600))
		require.ErrorIs(t, e.Warm(background, func(*engine.Stream) error { return nil }), engine.ErrArgument)
		require.NoError(t, smallJob(e))
		require.ErrorContains(t, e.Close(), path+" is not a pipeline cache")
		require.Equal(t, "precious", string(must(os.ReadFile(path))))
		require.NoError(t, os.Remove(late))
	}
	require.ErrorContains(t, open(t, engine.PipelineCache(filepath.Join(data, "below"))).Close(), "saving the pipeline cache")
}

func TestProfiles(t *testing.T) {
	e, path := open(t), filepath.Join(t.TempDir(), "profile.json")
	run := func() *rig {
		r := rigOn(t, e)
		r.product(r.random(tensor.F32, dense, 40, 40), r.random(tensor.F32, dense, 40, 40), tensor.F32, dense)
		return r
	}
	own, device := run().ran, e.Device()
	require.ErrorIs(t, e.LoadProfile(path), engine.ErrProfile)
	require.NoError(t, profile.Save(path, "another card", device.Driver, map[string]string{own.Class: "dot"}))
	require.ErrorContains(t, e.LoadProfile(path), "another card")
	require.Equal(t, own.Choice, run().ran.Choice)
	require.NoError(t, profile.Save(path, device.Name, device.Driver, map[string]string{own.Class: "dot"}))
	require.NoError(t, e.LoadProfile(path))
	require.Equal(t, "dot", run().ran.Choice)
}

func TestTimings(t *testing.T) {
	r := newRig(t, engine.Timed())
	x := r.random(tensor.F32, dense, 64, 64)
	must(ops.Mul(r.s, must(ops.MatMul(r.s, x.Tensor, x.Tensor)), 2))
	timings := must(r.s.Timings())
	require.Len(t, timings, 2)
	require.Equal(t, []string{"matmul", "mul", r.plan.Choice}, []string{timings[0].Operation, timings[1].Operation, timings[1].Kernel})
	require.Positive(t, timings[0].Duration)
	require.Empty(t, must(r.s.Timings()))
	require.ErrorIs(t, errorOf(newRig(t).s.Timings()), engine.ErrArgument)
}
