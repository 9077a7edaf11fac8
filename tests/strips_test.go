package tests

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// eachStripType runs a test with matrix-strip forced, in each type that the device has for it. TestKernelCoverage lists the others.
func eachStripType(t *testing.T, test func(r *rig, k product.Strip, dtype tensor.DType)) {
	t.Parallel()
	k := quick(smallest[product.Strip](product.Kernels())).(product.Strip)
	k.Tiles.Fixed = true
	for _, dtype := range typesFor(k) {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			test(forced(t, launch.Force{Kernel: k, Packing: launch.PackIfNeeded}), k, dtype)
		})
	}
}

var rowsAlongK = form{order: []int{0, 2, 1}, guard: 64}

// Rows of odd length start at every place in a sector, and end at every place in a chunk, a tile and a strip.
func TestStripsWhoseRowsLag(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		tile, strip := k.Block.N, k.Tiles.Value*k.Block.N
		rows := []int{17, k.Rows + 1, k.Block.M, k.Block.M + 15}
		for i, n := range []int{3, 7, 9, 15, 17, tile - 1, tile + 1, tile + 7, tile + 15, strip - 1, strip + 1, 2*strip + tile + 9} {
			a, b := r.wholes(dtype, dense, 2, rows[i%len(rows)], 8), r.wholes(dtype, rowsAlongK, 2, 8, n)
			r.product(a, b, dtype, form{guard: 64 + i})
			r.requireRan(k)
		}
		// Whole tiles in a view that starts anywhere, and runs backward.
		a, b := r.wholes(dtype, dense, 2, k.Block.M, 8), r.wholes(dtype, rowsAlongK, 2, 8, strip)
		r.product(a, b, dtype, form{steps: []int{1, -1, 1}, pad: 3, guard: 2})
		r.requireRan(k)
	})
}

func TestStripsWhoseRowsStartOnQuads(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		for _, n := range []int{12, k.Block.N + 4, k.Tiles.Value*k.Block.N + 20} {
			r.product(r.wholes(dtype, dense, 2, k.Block.M+3, 16), r.wholes(dtype, rowsAlongK, 2, 16, n), dtype, dense)
			r.requireRan(k)
		}
	})
}

// A sum that is not whole fragments may leave steps of its slab unused.
func TestStripsWithRoomToSpare(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		for _, c := range []struct{ terms, room int }{{15, 32}, {16, 16}, {33, 64}} {
			for _, layout := range []form{rowsAlongK, {guard: 65}} {
				a, b := r.wholes(dtype, form{guard: 65}, 2, 19, c.terms), r.wholes(dtype, layout, 2, c.terms, k.Block.N+9)
				r.product(a, b, dtype, dense)
				r.requireRan(k)
				require.Contains(r.t, r.ran.Steps[0].Kernel.String(), fmt.Sprintf(" BK=%d ", c.room))
			}
		}
	})
}

func TestStripsSpanAxes(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		for _, pieces := range []int{2, k.Tiles.Value*k.Block.N/8 + 1} {
			r.product(r.wholes(dtype, dense, 7, 1, 19, 13), r.wholes(dtype, dense, 1, pieces, 13, 8), dtype, dense)
			r.requireRan(k)
		}
	})
}

func TestStripsTakeUnalignedSpansAsABatch(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		for _, n := range []int{7, k.Block.N + 1} {
			r.product(r.wholes(dtype, dense, 3, 1, 2, 19, 8), r.wholes(dtype, form{order: []int{0, 1, 2, 4, 3}, guard: 64}, 1, 5, 2, 8, n), dtype, form{guard: 1})
			r.requireRan(k)
		}
	})
}

func TestStripsFinishTheirSums(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		a, b := r.random(dtype, form{order: []int{1, 0}, guard: 1}, 37, 11), r.random(dtype, form{steps: []int{1, -2}}, 11, k.Block.N+16)
		want := must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), Alpha: -0.5}, reference.Output{DType: tensor.BF16, Activation: reference.ReLU()}))
		r.check(want, dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, b.Tensor, ops.Alpha(-0.5), ops.Activate(ops.ReLU), into)
		})
		r.requireRan(k)
	})
}

// Two results share a word of the stage, which may then look like a subnormal or a signalling NaN.
func TestStripsKeepZerosAndInfinities(t *testing.T) {
	eachStripType(t, func(r *rig, k product.Strip, dtype tensor.DType) {
		const terms, pairedRows = 8, 16
		columns := k.Block.N + 9
		for _, lower := range []float64{0, math.Inf(1), math.Inf(-1)} {
			values := slices.Concat(slices.Repeat([]float64{3}, pairedRows*terms), slices.Repeat([]float64{lower}, pairedRows*terms))
			a, b := r.values(dtype, values, 2*pairedRows, terms), r.values(dtype, slices.Repeat([]float64{1}, terms*columns), terms, columns)
			r.product(a, b, tensor.BF16, dense)
			r.requireRan(k)
		}
	})
}

func TestStripsAsShipped(t *testing.T) {
	t.Parallel()
	k := smallest[product.Strip](product.Kernels())
	depths := []int{17, 80, 128}
	if target.CPU { // it is too slow to compile deep slabs
		depths = depths[:1]
	}
	if target.CPU && !*shippedMatrices {
		return
	}
	for _, dtype := range typesFor(k) {
		r := forced(t, launch.Force{Kernel: k})
		for _, depth := range depths {
			for _, n := range []int{9*k.Block.N + 16, 9*k.Block.N + 17} {
				r.product(r.wholes(dtype, dense, 2, k.Block.M+1, depth), r.wholes(dtype, rowsAlongK, 2, depth, n), dtype, dense)
				r.requireRan(k)
			}
		}
	}
}

func TestStripsLeaveWhatTheyCannotRun(t *testing.T) {
	t.Parallel()
	h100 := knownDevice("h100")
	h100.Force.Kernel = smallest[product.Strip](product.Kernels())
	var choice string
	s := planOnly(h100, func(p *launch.Plan) { choice = p.Choice })
	defer s.Close()
	zeros := func(dtype tensor.DType, shape ...int) *engine.Tensor { return must(engine.Zeros(s, dtype, shape...)) }
	a, b := zeros(tensor.F16, 300, 128), zeros(tensor.F16, 128, 301)
	takes := func(a, b *engine.Tensor, options ...ops.Option) bool {
		must(ops.MatMul(s, a, b, options...))
		return choice == "matrix-strip"
	}
	require.True(t, takes(a, b))
	require.False(t, takes(zeros(tensor.F16, 300, 129), zeros(tensor.F16, 129, 301)), "a long sum")
	require.False(t, takes(zeros(tensor.I8, 300, 64), zeros(tensor.I8, 64, 301), ops.Into(zeros(tensor.I16, 300, 301))), "integers")
	require.False(t, takes(a, b, ops.Into(zeros(tensor.F32, 300, 301))), "wide results")
	require.False(t, takes(a, b, ops.AddC(zeros(tensor.F16, 301), 1)), "a further operand")
}
