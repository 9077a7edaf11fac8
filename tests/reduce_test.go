package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// sharing makes several lanes share several rows, which they do not on a CPU driver or a small problem.
func sharing(k launch.Candidate) launch.Candidate {
	if along, ok := k.(reduction.Along); ok {
		along.Lanes = 16
		return along
	}
	return k
}

// Each case takes a different operator: real, wrapping and wide sums.
func TestEveryReductionKernel(t *testing.T) {
	t.Parallel()
	for _, k := range reduction.Kernels() {
		for _, c := range []struct{ in, out tensor.DType }{{tensor.F16, tensor.F32}, {tensor.I8, tensor.I32}, {tensor.I32, tensor.F32}} {
			t.Run(k.Info().Name+"/"+c.in.String(), func(t *testing.T) {
				t.Parallel()
				for i, layout := range []struct {
					in, out       form
					shape         tensor.Shape
					axis, inParts int
				}{
					{dense, dense, tensor.Shape{2, 64, 96}, 1, 1},
					{form{guard: 1}, form{guard: 3, steps: []int{-1, 2}}, tensor.Shape{3, 18_001, 35}, 2, 1},
					{form{guard: 2, steps: []int{1, -2, 1}}, dense, tensor.Shape{2, 17, 301}, 2, 3},
				} {
					r := forced(t, launch.Force{Kernel: sharing(k), Parts: layout.inParts})
					x, axes := r.random(c.in, layout.in, layout.shape...), []int{layout.axis}
					r.check(must(reference.Sum(x.host, axes, -2, reference.Output{DType: c.out})), layout.out, func(into ops.Option) (*engine.Tensor, error) {
						return ops.Sum(r.s, x.Tensor, axes, ops.Alpha(-2), into)
					})
					r.requireRan(k)
					require.Equal(t, layout.inParts > 1, len(r.ran.Scratch) > 0, "layout %d", i)
				}
			})
		}
	}
}

// The best of a row is a reduction with two outputs. Few values make many ties, which parts must not reorder.
func TestBestProperty(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1), -3, math.Copysign(0, -1), 0, 2, math.Inf(1)}
	property(t, func(t *rapid.T, r *rig) {
		shape := append(drawShape(t, 0, 2, 40), rapid.SampledFrom([]int{1, 5, 33, 700}).Draw(t, "width"))
		among := values[:rapid.IntRange(1, len(values)).Draw(t, "values")]
		row := r.random(tensor.U8, dense, shape...).host.Float64s()
		for i, x := range row {
			row[i] = among[int(x*x)*len(among)>>16] // the larger are the rarer
		}
		dtype := rapid.SampledFrom(allTypes).Draw(t, "type")
		r.topK(r.holding(must(tensor.FromFloat64s(dtype, saturated(dtype, row), shape...)), drawForm(t, len(shape))), 1)
	})
}

func TestBestFindsItsPlaceInAnyPart(t *testing.T) {
	t.Parallel()
	const width = 20_011
	places := []int{0, 31, 32, 8191, 8192, 12_345, width - 1}
	rows := slices.Repeat([]float64{-1}, len(places)*width)
	for row, place := range places {
		rows[row*width+place], rows[(row+1)*width-1] = math.Copysign(0, -1), 0
	}
	rows[len(rows)-1] = math.Copysign(0, -1)
	for _, limit := range []string{"none", "loop", "portable"} {
		for _, order := range [][]int{{0, 1}, {1, 0}} {
			r := newRig(t, lowered(limit))
			x := r.holding(must(tensor.FromFloat64s(tensor.F32, rows, len(places), width)), form{order: order})
			values, indices, err := ops.TopK(r.s, x.Tensor, 1)
			require.NoError(t, err)
			for row, index := range r.read(indices) {
				require.EqualValues(t, places[row], index, limit)
				require.True(t, math.Signbit(r.read(values)[row]), "-0 keeps its sign")
			}
		}
	}
}
