package tests

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/bench"
)

// planOfLine returns a known device's own plan for a line of a benchmark suite, given without its name.
func planOfLine(device, line string) *launch.Plan {
	c := must(bench.Parse("a case", "case "+line))[0]
	return must(c.Plans(background, shared, knownDevice(device)))[0].Plan
}

// Each of these runs several times slower on the kernel that a simpler rule would give it.
func TestAwkwardShapesGetTheirKernels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ device, line, kernel string }{
		{"h100", "matmul --a 1x1x1x4x2 --b 69x26x39x2x93", "thin"},
		{"h100", "matmul --a 1x1x1x32x3x3 --b 38x37x19x32x3x39 --dtype f16", "thin"},
		{"h100", "matmul --a 1x52x48x1x37x3 --b 35x52x1x9x4x3 --transpose-b", "thin"},
		{"h100", "matmul --a 582x3582x24 --b 24x6x582 --transpose-b --a-perm 2,1,0", "direct-batched"},
		{"h100", "matmul --a 66x3x1x1x1016 --b 66x3x124x1016x2", "dot"},
		{"h100", "mul --a 42x52x89x1x1x17 --b 1x89x1x25x1x2 --a-perm 0,2,5,4,1,3 --dtype i8", "each-flat"},
		{"h100", "copy --a 4200x1488x8 --a-perm 0,2,1 --dtype u8", "each-turn"},
		{"lavapipe-22", "matmul --a 4x1x8x1x3x3 --b 1x4x1x2000x3x1", "direct"},
		{"lavapipe-26", "matmul --a 4x1x8x1x3x3 --b 1x4x1x2000x3x1", "direct"},
	} {
		require.Equal(t, c.kernel, planOfLine(c.device, c.line).Choice, c.line)
	}
}

// Streamed a few rows at a time, b's lines would leave the core's cache before their next use, which takes three times as long.
func TestThinPrefetchesWhatItsStepsWouldEvict(t *testing.T) {
	t.Parallel()
	plan := planOfLine("h100", "matmul --a 1x11x116x3x4x32 --b 116x4x11x3x32x131 --a-perm 2,4,1,3,0,5 --dtype bf16")
	require.Equal(t, "thin", plan.Choice)
	require.Regexp(t, "_PREFETCHES=[1-9]", plan.Steps[0].Kernel.String())
}

// The batch is a's fastest axis. With a copy, it is b's too.
func TestInterleavedMatrices(t *testing.T) {
	t.Parallel()
	k := smallest[product.DirectBatched](product.Kernels())
	for copies, packing := range []launch.Packing{launch.PackIfNeeded, launch.PackAcrossK} {
		r := forced(t, launch.Force{Kernel: k, Packing: packing, Parts: 1})
		for _, c := range []struct{ matrices, m, k, n int }{{3, 17, 9, 3}, {131, 8, 4, 4}, {37, 7, 13, 5}} {
			a := r.wholes(tensor.F32, form{order: []int{2, 3, 0, 1}, guard: 65}, 2, c.matrices, c.m, c.k)
			r.product(a, r.wholes(tensor.F32, dense, c.matrices, c.k, c.n), tensor.F32, form{guard: 1})
			r.requireRan(k)
			require.Len(t, r.ran.Scratch, copies)
		}
	}
}

// The largest operand holds short pieces of three matrices in turn: first the output, and then a. A further batch axis lies outside.
func TestTilesOfInterleavedMatricesRunTogether(t *testing.T) {
	eachTiledPath(t, func(t *testing.T, k launch.Candidate, dtype tensor.DType) {
		r := forced(t, launch.Force{Kernel: k, Packing: launch.PackIfNeeded, Parts: 1, Interleave: true})
		tile := k.Info().Tile
		for _, factors := range [][2]twin{
			{r.wholes(dtype, dense, 2, tile.M/2+1, 1, 3, 2, 5), r.wholes(dtype, dense, 2, 1, tile.N/3+1, 3, 5, 3)},
			{r.wholes(dtype, form{order: []int{0, 2, 3, 1}, guard: 65}, 2, 3, tile.M+1, 37), r.wholes(dtype, dense, 2, 3, 37, 3)},
		} {
			r.product(factors[0], factors[1], sumType(dtype), form{guard: 1})
			r.requireRan(k)
			require.Contains(t, r.ran.Steps[0].Kernel.String(), " INTERLEAVED=1 ")
		}
	})
}

func TestOnlyLargeInterleavedMatricesRunTogether(t *testing.T) {
	t.Parallel()
	for line, constant := range map[string]string{
		"matmul --a 65x1x40x2x96 --b 1x11x40x96x25 --dtype f16":     " INTERLEAVED=0 ",
		"matmul --a 65x1x4000x2x96 --b 1x11x4000x96x25 --dtype f16": " INTERLEAVED=1 ",
	} {
		plan := planOfLine("h100", line)
		require.Contains(t, plan.Steps[len(plan.Steps)-1].Kernel.String(), constant, line)
	}
}

func TestWideStoresOfUnalignedRows(t *testing.T) {
	eachTiledPath(t, func(t *testing.T, k launch.Candidate, dtype tensor.DType) {
		if tile, isTile := k.(product.Tile); isTile {
			if tile.Unstaged {
				t.Skip("it stores from its registers")
			}
			tile.Brief = false
			k = tile
		}
		if matrix, isMatrix := k.(product.Matrix); isMatrix {
			matrix.Brief = false
			k = matrix
		}
		r := forced(t, launch.Force{Kernel: k, Packing: launch.PackIfNeeded})
		// Pieces that are shorter than a tile, and longer. They are pairs of elements, but not quads.
		for _, out := range []tensor.DType{sumType(dtype), tensor.F16} {
			for _, n := range []int{2, 6, 34, 66} {
				a, b := r.wholes(dtype, form{guard: 65}, 3, 1, 11, 5), r.wholes(dtype, form{guard: 65}, 1, 5, 5, n)
				r.product(a, b, out, form{guard: 66})
				r.requireRan(k)
				require.Contains(t, r.ran.Steps[0].Kernel.String(), " STORE_WIDTH=2 ")
			}
		}
		// Only a kernel whose runs are longer than a quad needs help with quads.
		a, b, c := r.wholes(dtype, dense, 35, 5), r.wholes(dtype, dense, 5, 44), r.wholes(tensor.F16, form{guard: 1}, 35, 44)
		want := must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), C: c.host, Alpha: 1, Beta: 1}, reference.Output{DType: tensor.F16}))
		r.check(want, dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, b.Tensor, ops.AddC(c.Tensor, 1), into)
		})
		r.requireRan(k)
	})
}

// a's contiguous axis is the output's outermost.
func TestLinesInEitherOrder(t *testing.T) {
	t.Parallel()
	k := smallest[product.Tile](product.Kernels())
	for order, innermost := range map[launch.LineOrder]int{launch.LinesAsInFactor: 7, launch.LinesAsInOutput: 13} {
		for _, packing := range []launch.Packing{launch.PackIfNeeded, launch.PackAcrossK} {
			r := forced(t, launch.Force{Kernel: k, Lines: order, Packing: packing})
			a := r.wholes(tensor.F32, form{order: []int{3, 2, 1, 0}, guard: 64}, 7, 1, 13, 6)
			r.product(a, r.wholes(tensor.F32, dense, 1, 3, 6, 5), tensor.F32, dense)
			r.requireRan(k)
			require.Contains(t, r.ran.Steps[len(r.ran.Steps)-1].Note.String(), fmt.Sprintf(" %d 5 6]", innermost))
		}
	}
}

func TestASmallTurnedInputIsReorderedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, asAGPU(1, launch.Force{}))
	a, b := r.random(tensor.I8, form{order: []int{2, 1, 0}, guard: 1}, 131, 1, 129), r.random(tensor.I8, dense, 1, 9, 1)
	r.mulInto(a, b, dense)
	require.Len(t, r.ran.Steps, 2)
	require.Equal(t, []int{131 * 129}, r.ran.Scratch)
	require.Equal(t, "each-flat", r.ran.Choice)
}

// Runs meet the end of a row at every place. One input is constant along the rows, and the other is contiguous.
func TestRunsThatStraddleLongRows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, dtype := range []tensor.DType{tensor.I8, tensor.F16} {
		for _, width := range []int{16 + 1, 1024 + 3} {
			r.mulInto(r.random(dtype, form{guard: 65}, 2, 17, 1), r.random(dtype, form{guard: 67}, 2, 1, width), dense)
			require.Equal(t, "each-flat", r.ran.Choice)
			require.NotContains(t, r.ran.Steps[0].Kernel.String(), " ROW_ACCESSES=0 ")
		}
	}
}
