package tests

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/engine/weights"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func saveWeights(t *testing.T, name string) (string, map[string]*tensor.Array) {
	path := filepath.Join(t.TempDir(), name)
	arrays := map[string]*tensor.Array{
		"norm.weight": must(sample.Uniform(1, tensor.F16, 5)), "table": must(sample.Uniform(2, tensor.F32, 1000, 1000)), "bits": must(sample.Uniform(3, tensor.U8, 0, 3)),
	}
	require.NoError(t, tensorfile.SaveAll(path, arrays))
	return path, arrays
}

func TestWeightsLoadInOneCall(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"model.safetensors", "model.npz"} {
		r := newRig(t)
		path, arrays := saveWeights(t, name)
		w := must(weights.Load(r.s, path))
		require.Equal(t, []string{"bits", "norm.weight", "table"}, w.Names())
		for name, want := range arrays {
			got := must(engine.ReadArray(r.s, must(w.Get(name))))
			require.Equal(t, want.Shape(), got.Shape())
			require.Equal(t, want.Bytes(), got.Bytes())
		}

		g := expr.On(r.s)
		_, err := g.Eval(g.From(w.Get("table")).RMSNorm(g.From(w.Get("norm.gain")), 0))
		require.ErrorIs(t, err, tensorfile.ErrMember)
		require.ErrorContains(t, err, `there is no weight "norm.gain" among 3; the nearest are ["norm.weight"`)

		w.Release()
		require.ErrorIs(t, errorOf(engine.ReadArray(r.s, must(w.Get("table")))), engine.ErrReleased)
	}
}

func TestWeightsThatFailLeaveNothing(t *testing.T) {
	t.Parallel()
	e := open(t, engine.MemoryLimit(2<<20))
	path, _ := saveWeights(t, "model.safetensors")
	_, err := weights.Load(e, path)
	require.ErrorIs(t, err, engine.ErrOutOfMemory)
	require.ErrorContains(t, err, `"table"`)
	require.Zero(t, e.Stats().UsedBytes)
	require.ErrorIs(t, errorOf(weights.Load(e, path+".gone")), os.ErrNotExist)
}

func TestNarrowFloatsReadAsFloat32(t *testing.T) {
	r := newRig(t)
	for _, dtype := range []tensor.DType{tensor.F16, tensor.BF16} {
		x := r.values(dtype, []float64{1, -2.5, 3, 0.125, 5, 6}, 2, 3).T()
		want, into := []float32{1, 0.125, -2.5, 5, 3, 6}, make([]float32, 6)
		require.Equal(t, want, must(engine.Read[float32](r.s, x)))
		require.NoError(t, engine.ReadInto(r.s, x, into))
		require.Equal(t, want, into)
	}
}

// Memory stands for time here: a search that copies or sorts the names allocates for each of them.
func TestLoadingGrowsWithTheNumberOfTensors(t *testing.T) {
	e := open(t)
	allocated := func(count int) float64 {
		arrays, path := map[string]*tensor.Array{}, filepath.Join(t.TempDir(), "many.safetensors")
		for i := range count {
			arrays[strconv.Itoa(i)] = must(tensor.FromSlice([]int32{int32(i)}, 1))
		}
		require.NoError(t, tensorfile.SaveAll(path, arrays))
		s := e.NewStream(background)
		defer s.Close()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		w := must(weights.Load(s, path))
		runtime.ReadMemStats(&after)
		require.Equal(t, []int32{77}, must(engine.Read[int32](s, must(w.Get("77")))))
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	require.Less(t, allocated(2000)/allocated(200), 20.0)
}
