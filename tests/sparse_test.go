package tests

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

const smallAllocation = 16 << 20

var withSmallAllocations = pretend(func(p *vk.Physical) { p.SetMaxAllocation(smallAllocation) })

// holdsOrRefuses reports whether an engine can hold a tensor of so many bytes. If not, it checks the refusal.
func holdsOrRefuses(t *testing.T, e *engine.Engine, bytes int) bool {
	if bytes <= e.Device().MaxTensor {
		return true
	}
	require.Empty(t, os.Getenv("VKT_SPARSE"), "this driver should have sparse binding")
	_, err := engine.Zeros(e, tensor.U8, bytes)
	require.ErrorIs(t, err, engine.ErrOutOfMemory)
	require.ErrorContains(t, err, "largest allocation")
	t.Log("NOT TESTED here, but for the refusal:", err)
	return false
}

// checkTallProduct multiplies a matrix, in which no two rows or columns near one another are alike, by a vector.
// Element (i, k) is left[i] + right[k], so every result is checked without the matrix being on the host.
func checkTallProduct(r *rig, rows, terms int) {
	left, right, vector := r.wholes(tensor.F16, dense, rows, 1), r.wholes(tensor.F16, dense, terms), r.wholes(tensor.F16, dense, terms, 1)
	matrix := must(engine.Zeros(r.s, tensor.F16, rows, terms))
	require.Equal(r.t, make([]float64, rows), r.read(must(ops.MatMul(r.s, matrix, vector.Tensor, ops.OutType(tensor.F32)))))
	must(ops.Add(r.s, left.Tensor, right.Tensor, ops.Into(matrix)))

	var sum, dot float64
	rights := right.host.Float64s()
	for k, x := range vector.host.Float64s() {
		sum, dot = sum+x, dot+x*rights[k]
	}
	want := left.host.Float64s()
	for i := range want {
		want[i] = want[i]*sum + dot
	}
	require.Equal(r.t, want, r.read(must(ops.MatMul(r.s, matrix, vector.Tensor, ops.OutType(tensor.F32)))))

	last := reference.Of(must(left.host.View(must(left.host.Layout().Slice(tensor.From(-1))))))
	r.agrees(must(reference.Add(last, right.of(), reference.Output{DType: tensor.F16})), must(matrix.Slice(tensor.From(-1))))
}

func TestATensorSpansAllocations(t *testing.T) {
	const rows, terms = 2500, 8200 // 39 MiB, whose rows straddle the allocations
	e := open(t, withSmallAllocations)
	if !holdsOrRefuses(t, e, 2*rows*terms) {
		return
	}
	r := rigOn(t, e)
	checkTallProduct(r, rows, terms)
	data := r.random(tensor.I32, dense, 2*smallAllocation/4+1000)
	require.Equal(t, data.host.Bytes(), must(engine.ReadArray(r.s, data.Tensor)).Bytes())
}

// A GPU of 12 GiB or more takes 6.5 GB here. Other devices take a few rows.
func TestATensorBeyondTheDriversLargestAllocation(t *testing.T) {
	rows, terms := 25_000, 131_072
	if target.CPU || shared.Device().Memory < 12<<30 {
		rows = 25
	}
	if e := open(t); holdsOrRefuses(t, e, 2*rows*terms) {
		checkTallProduct(rigOn(t, e), rows, terms)
		t.Logf("%d by %d is right; the largest tensor is %d bytes", rows, terms, e.Device().MaxTensor)
	}
}

// open checks that no allocation is left behind.
func TestSparseTensorsFailAtEveryCall(t *testing.T) {
	const pieces = 3
	var failing atomic.Pointer[func(call string) error]
	e := open(t, withSmallAllocations, withFault(func(call string) error {
		if hook := failing.Load(); hook != nil {
			return (*hook)(call)
		}
		return nil
	}))
	if !holdsOrRefuses(t, e, pieces*smallAllocation) {
		return
	}
	for granted := range pieces + 1 { // the last is the binding
		calls := 0
		hook := func(string) error {
			if calls++; calls%(granted+1) == 0 { // the pool tries again
				return vk.ErrOutOfMemory
			}
			return nil
		}
		failing.Store(&hook)
		require.ErrorIs(t, errorOf(engine.Zeros(e, tensor.U8, pieces*smallAllocation)), engine.ErrOutOfMemory)
		require.Zero(t, e.Stats().ReservedBytes)
	}
	failing.Store(nil)
	must(engine.Zeros(e, tensor.U8, pieces*smallAllocation)).Release()
	require.NoError(t, smallJob(e))
}
