package tests

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// generalKernels returns the product kernels but matrix-strip, which takes few problems and has tests of its own.
func generalKernels() []launch.Candidate {
	return slices.DeleteFunc(product.Kernels(), func(k launch.Candidate) bool { _, isStrip := k.(product.Strip); return isStrip })
}

// eachProductKernel runs a test for each kernel, in each type that the device can run. TestKernelCoverage lists the others.
func eachProductKernel(t *testing.T, kernels []launch.Candidate, test func(t *testing.T, k launch.Candidate, dtype tensor.DType)) {
	t.Parallel()
	for _, k := range kernels {
		for _, dtype := range typesFor(k) {
			t.Run(k.Info().Name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				test(t, quick(k), dtype)
			})
		}
	}
}

func sumType(dtype tensor.DType) tensor.DType {
	if dtype.IsFloat() {
		return dtype
	}
	return tensor.I32
}

// tileOf returns a kernel's tile, with a multiple of any where it follows the problem.
func tileOf(k launch.Candidate) (m, n int) {
	const anyTile = 32
	return cmp.Or(k.Info().Tile.M, anyTile), cmp.Or(k.Info().Tile.N, anyTile)
}

// Whole numbers make these exact, so one wrong term shows.
func TestEveryProductKernelAroundItsEdges(t *testing.T) {
	eachProductKernel(t, generalKernels(), func(t *testing.T, k launch.Candidate, dtype tensor.DType) {
		r := forced(t, launch.Force{Kernel: k})
		bm, bn := tileOf(k)
		// Sizes one above, at and one below a tile, in each transpose pair, aligned and not.
		cases := []struct{ m, n, k, guard, pad int }{{bm + 1, bn + 1, 67, 65, 0}, {2 * bm, bn, 64, 64, 0}, {bm - 1, bn - 1, 31, 66, 1}, {bm + 16, bn + 16, 48, 64, 16}}
		for i, c := range cases {
			if !hasTurn(k, i, len(cases)) {
				continue
			}
			matrices := 2
			if k.Info().OnlyThin {
				matrices, c.m, c.n, c.k, c.pad = 70, 3+i, 7-i, 4+i, 0
			}
			orders := [][]int{{0, 1, 2, 3}, {0, 1, 3, 2}}
			a := r.wholes(dtype, form{order: orders[i%2], guard: c.guard, pad: c.pad}, 2, 1, c.m, c.k)
			b := r.wholes(dtype, form{order: orders[i/2], guard: c.guard, pad: c.pad}, 2, matrices, c.k, c.n)
			r.product(a, b, sumType(dtype), form{guard: c.guard, pad: c.pad})
			r.requireRan(k)
		}
	})
}

func TestShortSumsTakeShallowSlabs(t *testing.T) {
	t.Parallel()
	k := smallest[product.Tile](product.Kernels())
	k.Depth, k.Brief = 16, false
	r := forced(t, launch.Force{Kernel: k, Packing: launch.PackIfNeeded})
	for terms, depth := range map[int]string{2: "BK=4 ", 4: "BK=4 ", 5: "BK=8 ", 9: "BK=16 "} {
		r.product(r.wholes(tensor.F32, dense, 33, terms), r.wholes(tensor.F32, dense, terms, 35), tensor.F32, dense)
		require.Contains(t, r.ran.Steps[0].Kernel.String(), depth)
	}
}

// With 48 threads, the quads that one of them loads would lie six rows apart, and not share a place in their cells.
func TestATileWhoseThreadsCannotShareItsSlabGivesWay(t *testing.T) {
	t.Parallel()
	k := smallest[product.Tile](product.Kernels())
	k.Block, k.Thread, k.Depth = launch.Sides{M: 12, N: 64}, launch.Sides{M: 4, N: 4}, 32
	r := forced(t, launch.Force{Kernel: k})
	r.product(r.wholes(tensor.F32, dense, 11, 64), r.wholes(tensor.F32, form{order: []int{1, 0}, guard: 64}, 64, 70), tensor.F32, dense)
	require.NotEqual(t, k.Name, r.ran.Choice)
}

func TestShrunkKernelsAsShipped(t *testing.T) {
	t.Parallel()
	for _, k := range generalKernels() {
		if quick(k) == k || k.Info().Needs == launch.Matrices && !*shippedMatrices {
			continue
		}
		// A CPU driver is too slow to compile every matrix tile with whole slabs, and the larger ones in each type.
		types := typesFor(k)
		if matrix, ok := k.(product.Matrix); ok && types != nil && !matrix.Brief {
			matrix.Depth = min(matrix.Depth, 2*target.Fragments[types[0]].K)
			if matrix.Subgroup.M*matrix.Subgroup.N > 16*16 {
				matrix.Depth, types = target.Fragments[types[0]].K, types[:1]
			}
			k = matrix
		}
		for _, dtype := range types {
			t.Run(k.Info().Name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				testAsShipped(t, k, dtype)
			})
		}
	}
}

// testAsShipped compiles a kernel only once, since its problems are aligned alike.
func testAsShipped(t *testing.T, k launch.Candidate, dtype tensor.DType) {
	r, alongK := forced(t, launch.Force{Kernel: k}), form{order: []int{1, 0}, guard: 64}
	bm, bn := tileOf(k)
	const longSum = 144
	for _, c := range []struct{ m, n, k int }{{bm - 1, bn - 8, 32}, {2*bm + 1, bn + 8, longSum}} {
		a, b := r.wholes(dtype, dense, c.m, c.k), r.wholes(dtype, alongK, c.k, c.n)
		if need := sharedBytes(t, k, a.Tensor, b.Tensor); need > target.Shared {
			t.Logf("NOT TESTED here: it takes %d bytes of shared memory, and the device has %d", need, target.Shared)
			return
		}
		r.product(a, b, sumType(dtype), dense)
		r.requireRan(k)
	}
}

// sharedBytes returns what a kernel would take for a product, on a device that had enough.
func sharedBytes(t *testing.T, k launch.Candidate, a, b *engine.Tensor) (bytes int) {
	roomy := *target
	roomy.Shared, roomy.Force = math.MaxInt32, launch.Force{Kernel: k}
	s := planOnly(&roomy, func(p *launch.Plan) {
		require.Equal(t, k.Info().Name, p.Choice)
		bytes = p.Steps[0].Kernel.SharedBytes
	})
	defer s.Close()
	must(ops.MatMul(s, a, b))
	return bytes
}

func TestEveryProductKernelWithStridesAndEpilogue(t *testing.T) {
	kernels := slices.DeleteFunc(generalKernels(), func(k launch.Candidate) bool { return !hasTurn(k, 0, 3) })
	eachProductKernel(t, kernels, func(t *testing.T, k launch.Candidate, dtype tensor.DType) {
		info, force := k.Info(), launch.Force{Kernel: k, Parts: 2}
		if info.OnlyThin {
			force.Parts = 1
		}
		r := forced(t, force)
		aForm, outForm, depth := form{steps: []int{1, -1, 2, -1}}, form{order: []int{1, 0, 3, 2}, steps: []int{1, 2, 1, -1}, guard: 1}, 77
		if info.OnlyThin {
			aForm, outForm, depth = form{guard: 1}, form{guard: 3}, 9
		}
		const bType, zero = tensor.U8, 120
		a, b := r.random(dtype, aForm, 2, 3, 19, depth), r.random(bType, form{guard: 2}, 2, 3, depth, 21)
		scales, c := r.random(tensor.F32, dense, 3, 1, 21), r.random(tensor.F16, dense, 2, 1, 19, 1)
		qb := ops.Quantized{Tensor: b.Tensor, Scale: 0.01, Zero: zero, Scales: scales.Tensor}
		p := reference.Product{A: a.of(), B: reference.Operand{Array: b.host, Scale: 0.01, Zero: zero, Scales: scales.host}, C: c.host, Alpha: 0.5, Beta: 2}
		r.check(must(reference.MatMul(p, reference.Output{DType: tensor.F16, Activation: reference.SiLU()})), outForm, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, qb, ops.Alpha(0.5), ops.AddC(c.Tensor, 2), ops.Activate(ops.SiLU), into)
		})
		r.requireRan(k)
	})
}

func TestProductKernelsSumIntegersExactly(t *testing.T) {
	t.Parallel()
	kernels := []launch.Candidate{
		smallest[product.Direct](product.Kernels()), smallest[product.DirectWide](product.Kernels()), smallest[product.Dot](product.Kernels()),
		smallest[product.Thin](product.Kernels()), smallest[product.Tile](product.Kernels()),
	}
	if _, ok := target.Fragments[tensor.I8]; ok {
		kernels = append(kernels, quick(smallest[product.Matrix](product.Kernels())))
	}
	for _, k := range kernels {
		r := forced(t, launch.Force{Kernel: k})
		a, b, c := r.random(tensor.U8, dense, 3, 17, 29), r.random(tensor.I8, dense, 3, 29, 16), r.random(tensor.I32, dense, 16)
		p := reference.Product{A: reference.Operand{Array: a.host, Zero: 131}, B: reference.Operand{Array: b.host, Zero: -7}, C: c.host, Alpha: 3, Beta: 1}
		r.check(must(reference.MatMul(p, reference.Output{DType: tensor.I32})), dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, ops.Quantized{Tensor: a.Tensor, Scale: 1, Zero: 131}, ops.Quantized{Tensor: b.Tensor, Scale: 1, Zero: -7},
				ops.Alpha(3), ops.AddC(c.Tensor, 1), into)
		})
		r.requireRan(k)
	}
}

// lavapipe silently ends loops after 65,535 iterations.
func TestSumsLongerThanTheLoopCap(t *testing.T) {
	t.Parallel()
	for _, k := range []launch.Candidate{
		smallest[product.Direct](product.Kernels()), smallest[product.DirectCPU](product.Kernels()),
		smallest[product.Dot](product.Kernels()), smallest[product.Tile](product.Kernels()),
	} {
		r := forced(t, launch.Force{Kernel: k, Parts: 1})
		r.product(r.wholes(tensor.F32, dense, 3, 300_001), r.wholes(tensor.F32, dense, 300_001, 2), tensor.F32, dense)
		r.requireRan(k)
	}
}

func TestPackedOperands(t *testing.T) {
	t.Parallel()
	for _, packing := range []launch.Packing{launch.PackAlongK, launch.PackAcrossK} {
		r := forced(t, launch.Force{Kernel: smallest[product.Tile](product.Kernels()), Packing: packing})
		r.product(r.wholes(tensor.F32, form{guard: 1}, 3, 1, 35, 41), r.wholes(tensor.F16, form{steps: []int{1, -2, 1}}, 2, 41, 37), tensor.F32, dense)
		require.Len(t, r.ran.Scratch, 2)
		require.Less(t, r.ran.Scratch[0], 2*3*35*41*4, "the broadcast axis is not copied")
	}
}

// unrolled gives each thread as many runs as it has on problems too large to check.
func unrolled(k launch.Candidate) launch.Candidate {
	switch k := k.(type) {
	case elementwise.Rows:
		k.Unroll.Fixed = true
		return k
	case elementwise.Box:
		k.Series.Fixed = true
		return k
	case elementwise.Flat:
		k.Steps, k.Period = kernel.Preferred{Value: 3, Fixed: true}, 1
		return k
	}
	return k
}

func TestEveryElementwiseKernel(t *testing.T) {
	for _, k := range elementwise.Kernels() {
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.U8} {
			t.Run(k.Info().Name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				r := forced(t, launch.Force{Kernel: unrolled(k)})
				for i, shape := range []tensor.Shape{{2, 80, 64}, {3, 65, 33}, {5, 7, 3}} {
					aForm := form{guard: 64 + i%2}
					if i == 2 {
						aForm.order = []int{0, 2, 1}
					}
					a, b := r.random(dtype, aForm, shape...), r.random(dtype, form{order: []int{1, 0}}, shape[1:]...)
					r.check(must(reference.Mul(a.of(), b.of(), 1, reference.Output{DType: dtype})), dense, func(into ops.Option) (*engine.Tensor, error) {
						return ops.Mul(r.s, a.Tensor, b.Tensor, into)
					})
					r.requireRan(k)
				}
			})
		}
	}
}
