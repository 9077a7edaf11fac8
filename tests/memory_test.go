package tests

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

func TestMemoryLimit(t *testing.T) {
	e := open(t, engine.MemoryLimit(1<<20))
	r := rigOn(t, e)
	held := must(engine.Zeros(r.s, tensor.U8, 700<<10))
	require.ErrorIs(t, errorOf(ops.Add(r.s, held, 1)), engine.ErrOutOfMemory)
	must(ops.Add(r.s, held, 1, ops.Into(held)))
	held.Release() // still in use on the device, and too small to serve the next
	require.Len(t, r.read(must(engine.Zeros(r.s, tensor.U8, 1<<20))), 1<<20)
	require.Equal(t, 1<<20, e.Stats().ReservedBytes)
}

// SwiftShader allows 4,096 allocations.
func TestTwentyThousandTensors(t *testing.T) {
	e := open(t)
	r, live := rigOn(t, e), make([]*engine.Tensor, 20_000)
	for i := range live {
		live[i] = must(engine.Upload(r.s, []int32{int32(i)}, 1))
	}
	require.Equal(t, len(live), e.Stats().Tensors)
	for i := 0; i < len(live); i += 97 {
		require.Equal(t, []float64{float64(i)}, r.read(live[i]))
	}
	runtime.KeepAlive(live)
}

// fill makes equal tensors until the limit refuses one, and returns their number.
func fill(t *testing.T, e *engine.Engine, bytes int) int {
	s := e.NewStream(background)
	defer s.Close()
	var held []*engine.Tensor
	for {
		x, err := engine.Zeros(s, tensor.U8, bytes)
		if err != nil {
			require.ErrorIs(t, err, engine.ErrOutOfMemory)
			require.ErrorContains(t, err, fmt.Sprintf("%d bytes are used and %d reserved", len(held)*bytes, e.Stats().ReservedBytes))
			runtime.KeepAlive(held)
			return len(held)
		}
		held = append(held, x)
	}
}

func TestEqualTensorsFillTheLimit(t *testing.T) {
	require.Equal(t, 31, fill(t, open(t, engine.MemoryLimit(1<<30)), 33<<20))

	// One engine takes every size, so that each meets the blocks that the others left.
	const limit = 5_000_000
	e, random := open(t, engine.MemoryLimit(limit)), rand.New(rand.NewPCG(1, 2))
	for range 400 {
		bytes := 256 * (1 + random.IntN(limit/256>>random.IntN(11)))
		held := fill(t, e, bytes)
		require.True(t, held*bytes >= limit*9/10 || held == limit/bytes, "%d tensors of %d bytes", held, bytes)
		require.LessOrEqual(t, e.Stats().ReservedBytes, limit)
	}
}

func TestHolesAreReusedAndJoined(t *testing.T) {
	const limit = 8 << 20
	e, random := open(t, engine.MemoryLimit(limit)), rand.New(rand.NewPCG(3, 4))
	r, live := rigOn(t, e), make([]*engine.Tensor, 300)
	for range 6000 {
		i := random.IntN(len(live))
		live[i].Release()
		count := 1 + random.IntN(8192>>random.IntN(7))
		live[i] = must(engine.Upload(r.s, slices.Repeat([]int32{int32(i)}, count), count))
	}
	require.Less(t, e.Stats().ReservedBytes, 2*e.Stats().PeakBytes)
	for i, x := range live {
		require.Equal(t, slices.Repeat([]float64{float64(i)}, x.Layout().Count()), r.read(x), "no two tensors overlap")
		x.Release()
	}
	require.Zero(t, e.Stats().UsedBytes)
	require.NoError(t, errorOf(engine.Zeros(r.s, tensor.U8, limit)), "every block is whole again")
}
