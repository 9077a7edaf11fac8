package tests

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// drawOddShape returns two to six short or odd axes, with at most about so many elements.
func drawOddShape(t *rapid.T, most int) tensor.Shape {
	sizes := rapid.SampledFrom([]int{2, 3, 5, 7, 8, 9, 15, 17, 31, 33, 64, 101, 257, 1031})
	shape := tensor.Shape(rapid.SliceOfN(sizes, 2, tensor.MaxRank).Draw(t, "shape"))
	for must(shape.Count()) > most {
		axis := rapid.IntRange(0, len(shape)-1).Draw(t, "shortened")
		shape[axis] = max(shape[axis]/3, 2)
	}
	return shape
}

// mulInto checks a × b into an output of the given form.
func (r *rig) mulInto(a, b twin, f form) {
	r.t.Helper()
	r.check(must(reference.Mul(a.of(), b.of(), 1, reference.Output{DType: a.DType()})), f, func(into ops.Option) (*engine.Tensor, error) {
		return ops.Mul(r.s, a.Tensor, b.Tensor, into)
	})
}

// eachLayout checks a forced kernel on drawn layouts, of which it must take most.
func eachLayout(t *testing.T, k launch.Candidate, check func(t *rapid.T, r *rig, dtype tensor.DType, shape tensor.Shape)) {
	t.Parallel()
	drawn, taken := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		const layoutsOfEachType = 2
		r := newRig(t, retarget(func(t *launch.Target) { t.Force.Kernel = k }))
		dtype := rapid.SampledFrom([]tensor.DType{tensor.F32, tensor.F16, tensor.U8}).Draw(t, "type")
		for range layoutsOfEachType {
			check(t, r, dtype, drawOddShape(t, 20_000))
			if drawn++; r.ran.Choice == k.Info().Name {
				taken++
			}
		}
	})
	require.Greater(t, taken, drawn/2)
}

func TestBoxesOfEveryShape(t *testing.T) {
	k := smallest[elementwise.Box](elementwise.Kernels())
	k.Threads, k.Series = kernel.Prefer(32), kernel.Preferred{Value: 3, Fixed: true} // so that small problems have many boxes
	eachLayout(t, k, func(t *rapid.T, r *rig, dtype tensor.DType, shape tensor.Shape) {
		aShape := drawBroadcast(t, shape)
		aForm, bForm := drawForm(t, len(aShape)), drawForm(t, len(shape))
		bForm.order = []int{5, 4, 3, 2, 1, 0}[tensor.MaxRank-len(shape):]
		r.mulInto(r.random(dtype, aForm, aShape...), r.random(dtype, bForm, shape...), drawForm(t, len(shape)))
	})
}

// smallTurn has tiles of which small problems have many.
func smallTurn() elementwise.Turn {
	k := smallest[elementwise.Turn](elementwise.Kernels())
	k.Threads, k.Width, k.Height, k.Band = kernel.Prefer(32), 64, 16, 2
	return k
}

func TestSheetsOfEveryShape(t *testing.T) {
	eachLayout(t, smallTurn(), func(t *rapid.T, r *rig, dtype tensor.DType, shape tensor.Shape) {
		aShape := drawBroadcast(t, shape)
		aForm, bForm := drawForm(t, len(aShape)), drawForm(t, len(shape))
		bForm.order = []int{5, 4, 3, 2, 1, 0}[tensor.MaxRank-len(shape):]
		outForm := form{pad: rapid.IntRange(0, 1).Draw(t, "pad"), guard: rapid.IntRange(64, 79).Draw(t, "guard")}
		r.mulInto(r.random(dtype, aForm, aShape...), r.random(dtype, bForm, shape...), outForm)
	})
}

// Rows of odd length start at every place in a run. An input that lies as the output does is read in whole runs, and may be the output.
func TestSheetsWhoseRowsLag(t *testing.T) {
	t.Parallel()
	k := smallTurn()
	r := forced(t, launch.Force{Kernel: k})
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F16, tensor.U8} {
		for _, width := range []int{3, 15, 17, 47, 49, 63, 65, 129} {
			lying := form{guard: 64 + width%7}
			a, b := r.random(dtype, lying, 35, width), r.random(dtype, form{order: []int{1, 0}, guard: 1}, 35, width)
			r.mulInto(a, b, lying)
			r.requireRan(k)
			require.Contains(t, r.ran.Steps[0].Kernel.String(), " ACCESSES=1 ", "a is aligned")

			want := must(reference.Mul(b.of(), a.of(), 1, reference.Output{DType: dtype}))
			must(ops.Mul(r.s, b.Tensor, a.Tensor, ops.Into(a.Tensor)))
			r.expect(a, want)
			r.requireRan(k)
		}
	}
}

// drawFactorShapes returns two shapes that broadcast to the given one. Along each axis either may be broadcast.
func drawFactorShapes(t *rapid.T, shape tensor.Shape) (a, b tensor.Shape) {
	for _, size := range shape {
		sizes := rapid.SampledFrom([][2]int{{size, 1}, {1, size}, {size, size}}).Draw(t, "sizes")
		a, b = append(a, sizes[0]), append(b, sizes[1])
	}
	return a, b
}

// mulBroadcasts checks a product of the given shape, of two such factors.
func mulBroadcasts(t *rapid.T, r *rig, dtype tensor.DType, shape tensor.Shape) {
	aShape, bShape := drawFactorShapes(t, shape)
	r.mulInto(r.random(dtype, form{guard: 65}, aShape...), r.random(dtype, dense, bShape...), dense)
}

func TestSteppingAlongEveryAxis(t *testing.T) {
	k := smallest[elementwise.Flat](elementwise.Kernels())
	k.Steps, k.Period = kernel.Preferred{Value: 5, Fixed: true}, 1
	k.Threads, k.Reach = kernel.Prefer(32), tinyReach
	eachLayout(t, k, mulBroadcasts)
}

// Blocks of odd length start anywhere in a grain.
func TestPeriodsAreWholeSubgroupsWhereTheAxisIsLongEnough(t *testing.T) {
	t.Parallel()
	const subgroup = 32
	r := newRig(t, retarget(func(t *launch.Target) { t.CPU, t.Cores, t.Subgroup = false, 1, subgroup }))
	for _, c := range []struct{ blocks, rows, width, grainRuns int }{{1, 40_001, 3, subgroup}, {3, 20_001, 5, subgroup}, {5, 41, 1001, 2}} {
		r.mulInto(r.random(tensor.F32, dense, c.blocks, c.rows, c.width), r.random(tensor.F32, dense, c.blocks, 1, c.width), dense)
		require.Contains(t, r.ran.Steps[0].Kernel.String(), fmt.Sprintf(" GRAIN_RUNS=%d ", c.grainRuns), c)
	}
}

func TestFewShortRowsShareAPipeline(t *testing.T) {
	t.Parallel()
	r, out := newRig(t, asAGPU(4, launch.Force{})), reference.Output{DType: tensor.F16}
	pipelines := map[*launch.Kernel]bool{}
	for _, width := range []int{2, 7, 8, 31, 32, 33, 255, 256} {
		values := r.random(tensor.F32, dense, 5, width).host.Float64s()
		values[1] = math.Inf(-1)
		x := r.values(tensor.F16, values, 5, width)
		r.check(must(reference.Softmax(x.host, -1, out)), dense, func(into ops.Option) (*engine.Tensor, error) { return ops.Softmax(r.s, x.Tensor, -1, into) })
		pipelines[r.ran.Steps[0].Kernel] = true
		x, gain := r.random(tensor.F16, dense, 5, width), r.random(tensor.F16, dense, width)
		r.check(must(reference.LayerNorm(x.host, gain.host, nil, 1e-5, out)), dense, func(into ops.Option) (*engine.Tensor, error) {
			return ops.LayerNorm(r.s, x.Tensor, gain.Tensor, nil, into)
		})
	}
	require.Len(t, pipelines, 1)
}
