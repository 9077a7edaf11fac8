package tests

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func onMatrices(kernel string) bool { return strings.HasPrefix(kernel, "matrix") || kernel == "sweep" }

// forced returns a rig whose main kernel is the named one, and its tile.
func forced(t *testing.T, kernel string, extra launch.Constants) (r *rig, bm, bn int) {
	constants := launch.Constants{}
	for name, value := range extra {
		constants[name] = value
	}
	bm, bn = 32, 32
	if _, size, tiled := strings.Cut(kernel, "-"); tiled && size[0] <= '9' {
		must(fmt.Sscanf(size, "%dx%d", &bm, &bn))
	}
	if target.CPU && onMatrices(kernel) {
		// lavapipe takes minutes to compile a GPU's count of its small fragments.
		bm, bn = max(bm/4, 16), max(bn/4, 16)
		constants["BM"], constants["BN"], constants["WM"], constants["WN"] = bm, bn, 8, 16
		constants["BK"] = 16
		if kernel == "sweep" {
			bm, bn, constants["BM"], constants["BN"] = 32, 16, 32, 16
		}
	}
	if kernel == "direct-cpu-dealt" {
		bm, constants["TM"], constants["UNROLL"] = 2*target.Subgroup, 2*target.Subgroup, 2
	}
	if kernel == "sweep" {
		constants["tiles"] = 8
	}
	return newRig(t, retarget(func(t *launch.Target) { t.Force = launch.Force{Kernel: kernel, Constants: constants} })), bm, bn
}

// eachProductKernel runs a test for each kernel that the device can run, with a type that it takes.
func eachProductKernel(t *testing.T, test func(t *testing.T, kernel string, dtype tensor.DType)) {
	t.Parallel()
	for _, kernel := range plan.ProductKernels() {
		types := []tensor.DType{tensor.F32}
		if onMatrices(kernel) {
			types = slices.DeleteFunc(slices.Clone(factors), func(d tensor.DType) bool { return target.Fragments[d] == [3]int{} })
		}
		if kernel == "direct-cpu-dealt" && !target.Extended {
			types = nil
		}
		for _, dtype := range types {
			t.Run(kernel+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				test(t, kernel, dtype)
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

// Whole numbers make these exact, so one wrong term shows.
func TestEveryProductKernelAroundItsEdges(t *testing.T) {
	eachProductKernel(t, func(t *testing.T, kernel string, dtype tensor.DType) {
		r, bm, bn := forced(t, kernel, nil)
		// Sizes one above, at and one below a tile, in each transpose pair, aligned and not.
		for i, c := range []struct{ m, n, k, guard, pad int }{{bm + 1, bn + 1, 67, 65, 0}, {2 * bm, bn, 64, 64, 0}, {bm - 1, bn - 1, 31, 66, 1}, {bm + 16, bn + 16, 48, 64, 16}} {
			if kernel == "small" {
				c.m, c.n, c.k, c.pad = 3+i, 7-i, 4+i, 0
			}
			orders := [][]int{{0, 1, 2, 3}, {0, 1, 3, 2}}
			a := r.wholes(dtype, form{order: orders[i%2], guard: c.guard, pad: c.pad}, 2, 1, c.m, c.k)
			b := r.wholes(dtype, form{order: orders[i/2], guard: c.guard, pad: c.pad}, 2, 2, c.k, c.n)
			if kernel == "small" {
				b = r.wholes(dtype, form{order: orders[i/2], guard: c.guard}, 2, 70, c.k, c.n)
			}
			r.product(a, b, sumType(dtype), form{guard: c.guard, pad: c.pad})
			require.Equal(t, kernel, r.ran.Choice)
		}
	})
}

func TestEveryProductKernelWithStridesAndEpilogue(t *testing.T) {
	eachProductKernel(t, func(t *testing.T, kernel string, dtype tensor.DType) {
		r, _, _ := forced(t, kernel, launch.Constants{"split": 2 - launch.Flag(kernel == "small" || kernel == "sweep")})
		aForm, outForm, k := form{steps: []int{1, -1, 2, -1}}, form{order: []int{1, 0, 3, 2}, steps: []int{1, 2, 1, -1}, guard: 1}, 77
		if kernel == "small" {
			aForm, outForm, k = form{guard: 1}, form{guard: 3}, 9
		}
		a, b := r.random(dtype, aForm, 2, 3, 19, k), r.random(tensor.U8, form{guard: 2}, 2, 3, k, 21)
		scales, c := r.random(tensor.F32, dense, 3, 1, 21), r.random(tensor.F16, dense, 2, 1, 19, 1)
		qb := ops.Quantized{Tensor: b.Tensor, Scale: 0.01, Zero: 120, Scales: scales.Tensor}
		if kernel == "sweep" && !dtype.IsFloat() { // it takes no zero points
			b = r.random(tensor.I8, dense, 2, 3, k, 21)
			qb.Tensor, qb.Zero = b.Tensor, 0
		}
		p := reference.Product{A: a.of(), B: reference.Operand{Array: b.host, Scale: 0.01, Zero: qb.Zero, Scales: scales.host}, C: c.host, Alpha: 0.5, Beta: 2}
		r.check(must(reference.MatMul(p, reference.Output{DType: tensor.F16, Activation: reference.SiLU()})), outForm, func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, qb, ops.Alpha(0.5), ops.AddC(c.Tensor, 2), ops.Activate(ops.SiLU), into)
		})
		require.Equal(t, kernel, r.ran.Choice)
	})
}

func TestProductKernelsSumIntegersExactly(t *testing.T) {
	t.Parallel()
	for _, kernel := range []string{"direct", "direct-wide", "dot", "small", "tile-32x32", "matrix-32x32"} {
		if _, ok := target.Fragments[tensor.I8]; ok || !onMatrices(kernel) {
			r, _, _ := forced(t, kernel, nil)
			a, b, c := r.random(tensor.U8, dense, 3, 17, 29), r.random(tensor.I8, dense, 3, 29, 16), r.random(tensor.I32, dense, 16)
			p := reference.Product{A: reference.Operand{Array: a.host, Zero: 131}, B: reference.Operand{Array: b.host, Zero: -7}, C: c.host, Alpha: 3, Beta: 1}
			r.check(must(reference.MatMul(p, reference.Output{DType: tensor.I32})), dense, func(into ops.Option) (*engine.Tensor, error) {
				return ops.MatMul(r.s, ops.Quantized{Tensor: a.Tensor, Scale: 1, Zero: 131}, ops.Quantized{Tensor: b.Tensor, Scale: 1, Zero: -7},
					ops.Alpha(3), ops.AddC(c.Tensor, 1), into)
			})
			require.Equal(t, kernel, r.ran.Choice)
		}
	}
}

// lavapipe silently ends loops after 65,535 iterations.
func TestSumsLongerThanTheLoopCap(t *testing.T) {
	t.Parallel()
	for _, kernel := range []string{"direct", "direct-cpu", "dot", "tile-32x32"} {
		r, _, _ := forced(t, kernel, launch.Constants{"split": 1})
		r.product(r.wholes(tensor.F32, dense, 3, 300_001), r.wholes(tensor.F32, dense, 300_001, 2), tensor.F32, dense)
		require.Equal(t, kernel, r.ran.Choice)
	}
}

func TestPackedOperands(t *testing.T) {
	t.Parallel()
	for _, mode := range []int{2, 3} {
		r, _, _ := forced(t, "tile-32x32", launch.Constants{"pack": mode})
		r.product(r.wholes(tensor.F32, form{guard: 1}, 3, 1, 35, 41), r.wholes(tensor.F16, form{steps: []int{1, -2, 1}}, 2, 41, 37), tensor.F32, dense)
		require.Len(t, r.ran.Scratch, 2)
		require.Less(t, r.ran.Scratch[0], 2*3*35*41*4, "the broadcast axis is not copied")
	}
}

func TestFastF32(t *testing.T) {
	t.Parallel()
	r, _, _ := forced(t, "matrix-32x32", nil)
	a, b := r.random(tensor.F32, dense, 40, 203), r.random(tensor.F32, dense, 203, 24)
	want := must(reference.MatMul(reference.Product{A: a.of(), B: b.of(), Alpha: 1, Fast: true}, reference.Output{DType: tensor.F32}))
	got := must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.FastF32()))
	_, hasBF16 := target.Fragments[tensor.BF16]
	require.Equal(t, hasBF16, onMatrices(r.plan.Choice))
	r.agrees(want, got)
	must(ops.MatMul(r.s, a.Tensor, b.Tensor))
	require.False(t, onMatrices(r.plan.Choice), "f32 is never narrowed unasked")

	inf, most := math.Inf(1), float64(math.MaxFloat32)
	a, b = r.values(tensor.F32, []float64{inf, 1, most, 0, math.NaN(), 1, 1e-30, 0}, 4, 2), r.values(tensor.F32, []float64{1, -0.5, 1, 1}, 2, 2)
	values := r.read(must(ops.MatMul(r.s, a.Tensor, b.Tensor, ops.FastF32())))
	require.Equal(t, []float64{inf, -inf}, values[:2])
	require.InEpsilon(t, -most/2, values[3], 1e-4)
	require.True(t, math.IsNaN(values[4]))
	require.InEpsilon(t, 1e-30, values[6], 1e-4)
}

func TestEveryElementwiseKernel(t *testing.T) {
	for _, kernel := range plan.ElementwiseKernels() {
		for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.U8} {
			t.Run(kernel+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				constants := launch.Constants{"UNROLL": 2}
				if kernel == "each-turn" {
					constants = nil
				}
				r, _, _ := forced(t, kernel, constants)
				for i, shape := range []tensor.Shape{{2, 80, 64}, {3, 65, 33}, {5, 7, 3}} {
					aForm := form{guard: 64 + i%2}
					if i == 2 {
						aForm.order = []int{0, 2, 1}
					}
					a, b := r.random(dtype, aForm, shape...), r.random(dtype, form{order: []int{1, 0}}, shape[1:]...)
					r.check(must(reference.Mul(a.of(), b.of(), 1, reference.Output{DType: dtype})), dense, func(into ops.Option) (*engine.Tensor, error) {
						return ops.Mul(r.s, a.Tensor, b.Tensor, into)
					})
					require.Equal(t, kernel, r.ran.Choice)
				}
			})
		}
	}
}
