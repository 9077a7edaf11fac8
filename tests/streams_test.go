package tests

import (
	"bytes"
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

func TestAFaultInTheDataFailsOnlyItsOwnStream(t *testing.T) {
	e := open(t)
	good, bad := rigOn(t, e), rigOn(t, e)
	table := must(engine.Upload(e, []float32{7, 8}, 2))
	before := e.Stats().Submissions
	first := must(ops.Gather(good.s, table, good.words(1), 0))
	spoiled := must(ops.Gather(bad.s, table, bad.words(2), 0))
	must(ops.Gather(bad.s, table, bad.words(3), 0))
	second := must(ops.Gather(good.s, table, good.words(-2), 0))
	require.Equal(t, before, e.Stats().Submissions, "a check neither submits nor waits")

	require.Equal(t, []float64{8, 7}, append(good.read(first), good.read(second)...))
	const says = "gather: index 2 is out of range for an axis of size 2"
	require.EqualError(t, bad.s.Wait(), says)
	require.ErrorContains(t, errorOf(engine.Read[float32](bad.s, spoiled)), says, "it stays failed")
	for range 3 { // which uses each report's memory again
		require.Equal(t, []float64{8}, good.read(must(ops.Gather(good.s, table, good.words(1), 0))))
	}

	empty := rigOn(t, e)
	none := must(must(ops.Gather(empty.s, table, empty.words(2), 0)).Slice(tensor.To(0)))
	require.ErrorIs(t, errorOf(engine.Read[float32](empty.s, none)), ops.ErrIndex, "a read of nothing is still a read")
}

func TestAFaultThatNobodyWaitsForIsLogged(t *testing.T) {
	var log bytes.Buffer
	e := open(t, engine.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	closed, other := rigOn(t, e), rigOn(t, e)
	must(ops.Sum(closed.s, closed.words(maxI32, 1), nil))
	require.NoError(t, closed.s.Close())
	other.read(other.words(1))
	require.Contains(t, log.String(), "sum: integer overflow")
}

func TestAProgramsFaultGoesToTheStreamThatRanIt(t *testing.T) {
	good, bad, overflowing := newRig(t), newRig(t), newRig(t)
	table, sum := good.words(maxI32, 1), good.filled(tensor.I32, 0)
	p := must(shared.Record(background, []*engine.Tensor{good.words(0, 0)}, func(s *engine.Stream, p []*engine.Tensor) error {
		return errorOf(ops.Sum(s, must(ops.Gather(s, table, p[0], 0)), nil, ops.Into(sum)))
	}))
	defer p.Close()
	require.NoError(t, p.Run(bad.s, bad.words(1, 5)))
	require.NoError(t, p.Run(overflowing.s, overflowing.words(0, 1)))
	require.NoError(t, p.Run(good.s, good.words(1, -1)))
	require.Equal(t, []float64{2}, good.read(sum))
	require.ErrorIs(t, bad.s.Wait(), ops.ErrIndex)
	require.ErrorIs(t, overflowing.s.Wait(), ops.ErrOverflow)
}

func TestRecordRefusesAnUnusedParameter(t *testing.T) {
	e := open(t)
	r := rigOn(t, e)
	x, y := r.words(1, 2), r.words(0, 0)
	_, err := e.Record(background, []*engine.Tensor{y, x}, func(s *engine.Stream, p []*engine.Tensor) error {
		return errorOf(ops.Copy(s, must(ops.Copy(s, x)), ops.Into(p[0])))
	})
	require.ErrorIs(t, err, engine.ErrArgument)
	require.ErrorContains(t, err, "no step uses parameter 1, i32[2]")
	require.NoError(t, r.s.Close())
	require.Zero(t, e.Stats().Tensors)
}

func doubled(s *engine.Stream, x *engine.Tensor) *engine.Tensor { return must(ops.Mul(s, x, 2)) }

func TestACancelledStreamShedsWhatNobodyCanSee(t *testing.T) {
	e := open(t)
	r := rigOn(t, e)
	// Each case starts from an upload of 1, and returns a tensor that must hold 4, or nil.
	for name, c := range map[string]struct {
		dropped int
		queue   func(s *engine.Stream, x *engine.Tensor) *engine.Tensor
	}{
		"all of it": {3, func(s *engine.Stream, x *engine.Tensor) *engine.Tensor {
			doubled(s, doubled(s, x))
			return nil
		}},
		"retained": {1, func(s *engine.Stream, x *engine.Tensor) *engine.Tensor {
			y := doubled(s, doubled(s, x))
			doubled(s, y)
			return must(y.Retain())
		}},
		"written to another's": {1, func(s *engine.Stream, x *engine.Tensor) *engine.Tensor {
			doubled(s, x)
			return must(ops.Mul(s, doubled(s, x), 2, ops.Into(r.words(0))))
		}},
		"read by another": {1, func(s *engine.Stream, x *engine.Tensor) *engine.Tensor {
			y := doubled(r.s, doubled(s, x))
			doubled(s, x)
			return y
		}},
		"a program": {3, func(s *engine.Stream, x *engine.Tensor) *engine.Tensor {
			require.NoError(t, quadrupler(e, x).Run(s, x, must(engine.Zeros(s, tensor.I32, 1))))
			return nil
		}},
		"a program that writes to another's": {0, func(s *engine.Stream, x *engine.Tensor) *engine.Tensor {
			y := r.words(0)
			require.NoError(t, quadrupler(e, x).Run(s, x, y))
			return y
		}},
	} {
		ctx, cancel := context.WithCancel(background)
		s, before := e.NewStream(ctx), e.Stats().Dropped
		seen := c.queue(s, must(engine.Upload(s, []int32{1}, 1)))
		cancel()
		require.NoError(t, s.Close())
		require.Equal(t, c.dropped, e.Stats().Dropped-before, name)
		if seen != nil {
			require.Equal(t, []float64{4}, r.read(seen), name)
		}
	}
}

func quadrupler(e *engine.Engine, like *engine.Tensor) *engine.Program {
	return must(e.Record(background, []*engine.Tensor{like, like}, func(s *engine.Stream, p []*engine.Tensor) error {
		return errorOf(ops.Mul(s, doubled(s, p[0]), 2, ops.Into(p[1])))
	}))
}

// The work that is shed would report a fault if it ran.
func TestShedWorkNeverReachesTheDevice(t *testing.T) {
	for _, isCancelled := range []bool{true, false} {
		var log bytes.Buffer
		e := open(t, engine.Logger(slog.New(slog.NewTextHandler(&log, nil))))
		ctx, cancel := context.WithCancel(background)
		s, r := e.NewStream(ctx), rigOn(t, e)
		must(ops.Gather(s, r.words(1), r.words(9), 0))
		if isCancelled {
			cancel()
		}
		require.NoError(t, s.Close())
		cancel()
		r.read(r.words(1))
		require.Equal(t, !isCancelled, bytes.Contains(log.Bytes(), []byte("index 9")))
	}
}
