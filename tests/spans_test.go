package tests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// eachTiledPath runs a test for each way through the kernels that work in tiles, at a tile of 32 by 32.
func eachTiledPath(t *testing.T, test func(t *testing.T, k launch.Candidate, dtype tensor.DType)) {
	t.Parallel()
	staged, plain := smallest[product.Tile](product.Kernels()), quick(smallest[product.Matrix](product.Kernels())).(product.Matrix)
	plain.Block = staged.Block
	unstaged, deferring := staged, plain
	unstaged.Unstaged, deferring.Defer = true, true
	for name, k := range map[string]launch.Candidate{"staged": staged, "unstaged": unstaged, "matrix": plain, "deferring": deferring} {
		for _, dtype := range typesFor(k) {
			if dtype == tensor.I8 && name != "matrix" { // it differs only in how it loads
				continue
			}
			t.Run(name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				test(t, k, dtype)
			})
		}
	}
}

func TestRowsAndColumnsSpanAxes(t *testing.T) {
	eachTiledPath(t, func(t *testing.T, k launch.Candidate, dtype tensor.DType) {
		r := forced(t, launch.Force{Kernel: k})
		// Pieces of the output's rows that are shorter than a tile, as long, and longer; all are unaligned, and so share a pipeline.
		for _, c := range []struct{ m, n, k int }{{1, 3, 1}, {11, 2, 17}, {5, 31, 33}, {33, 33, 15}, {2, 67, 5}} {
			a, b := r.wholes(dtype, form{guard: 65}, 3, 1, 2, 1, c.m, c.k), r.wholes(dtype, form{guard: 67}, 1, 5, 2, 3, c.k, c.n)
			r.product(a, b, sumType(dtype), form{guard: 1})
			r.requireRan(k)
			require.Len(t, r.ran.Steps, 1)
			require.Contains(t, r.ran.Steps[0].Note.String(), fmt.Sprintf("m=%d n=%d k=%d", 3*c.m, 15*c.n, c.k))
		}
		// Aligned runs, up to the last column of a tile and one run beyond.
		for _, pieces := range []int{2, 7} {
			r.product(r.wholes(dtype, dense, 3, 1, 11, 32), r.wholes(dtype, dense, 1, pieces, 32, 16), sumType(dtype), dense)
			r.requireRan(k)
		}
	})
}

func TestSpansWithAnEpilogue(t *testing.T) {
	eachTiledPath(t, func(t *testing.T, k launch.Candidate, dtype tensor.DType) {
		r := forced(t, launch.Force{Kernel: k})
		a, b := r.random(dtype, form{steps: []int{-1, 1, 2, 1}}, 4, 1, 9, 21), r.random(tensor.I8, form{order: []int{3, 1, 0, 2}}, 1, 5, 21, 7)
		scales, c := r.random(tensor.F32, dense, 5, 1, 7), r.random(tensor.F32, form{order: []int{2, 0, 3, 1}}, 4, 5, 9, 1)
		p := reference.Product{A: a.of(), B: reference.Operand{Array: b.host, Scale: 0.01, Zero: 3, Scales: scales.host}, C: c.host, Alpha: 0.5, Beta: 2}
		want := must(reference.MatMul(p, reference.Output{DType: tensor.F16}))
		r.check(want, form{order: []int{2, 1, 0, 3}, guard: 3, pad: 1}, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, ops.Quantized{Tensor: b.Tensor, Scale: 0.01, Zero: 3, Scales: scales.Tensor}, ops.Alpha(0.5), ops.AddC(c.Tensor, 2), into)
		})
		r.requireRan(k)
	})
}

// sumsSpanAxes checks sums over axes that do not merge, whole and in parts, with no copy of a factor.
func sumsSpanAxes(t *testing.T, k launch.Candidate, dtype tensor.DType) {
	for _, c := range []struct {
		a, b  tensor.Shape
		parts int
	}{
		{tensor.Shape{33, 3, 2, 7}, tensor.Shape{2, 3, 7, 9}, 1},
		{tensor.Shape{5, 5, 3, 11}, tensor.Shape{3, 5, 11, 35}, 1},
		{tensor.Shape{17, 5, 2, 16}, tensor.Shape{2, 5, 16, 16}, 2},
	} {
		const equation = "mijk,jikn->mn"
		r := forced(t, launch.Force{Kernel: k, Parts: c.parts, Packing: launch.PackIfNeeded})
		a, b := r.wholes(dtype, dense, c.a...), r.wholes(dtype, dense, c.b...)
		r.check(must(reference.Einsum(equation, a.host, b.host, reference.Output{DType: sumType(dtype)})), dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.Einsum(r.s, equation, a.Tensor, b.Tensor, into)
		})
		r.requireRan(k)
		require.Len(t, r.ran.Scratch, c.parts-1)
	}
}

func TestSumsSpanAxesInTiles(t *testing.T) { eachTiledPath(t, sumsSpanAxes) }

func TestSumsSpanAxesInRegisters(t *testing.T) {
	t.Parallel()
	for _, k := range []launch.Candidate{
		smallest[product.Direct](product.Kernels()), smallest[product.DirectCPU](product.Kernels()), smallest[product.Dot](product.Kernels()),
	} {
		sumsSpanAxes(t, k, tensor.F32)
	}
}

// asAGPU makes the planner choose as it would for a GPU with so many cores.
func asAGPU(cores int, force launch.Force) engine.StreamOption {
	return retarget(func(t *launch.Target) { t.CPU, t.Cores, t.Force = false, cores, force })
}

func TestOnlyTheLastWaveHasItsSumsInParts(t *testing.T) {
	t.Parallel()
	k := smallest[product.Tile](product.Kernels())
	k.Resident = 1
	r := newRig(t, asAGPU(8, launch.Force{Kernel: k, Packing: launch.PackIfNeeded}))
	const m, n, terms = 8*32 + 5, 32, 4000
	a, b, out := r.wholes(tensor.F32, dense, m, terms), r.wholes(tensor.F32, dense, terms, n), r.wholes(tensor.F32, dense, m, n)
	want := must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), C: out.host, Alpha: 1, Beta: 1}, intoF32))
	must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.AddC(out.Tensor, 1), ops.Into(out.Tensor)))
	r.expect(out, want)
	require.Equal(t, 8, r.ran.Estimate.(cost.Estimate).Head)
	require.Less(t, slices.Max(r.ran.Scratch), m*n*4)
}
