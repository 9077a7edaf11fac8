package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

func TestRowsProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		shape := drawShape(t, 1, 4, 3000)
		x, out := drawOperand(t, r, floats, shape), reference.Output{DType: rapid.SampledFrom(floats).Draw(t, "out")}
		var gain, bias twin
		if rapid.Bool().Draw(t, "gain") {
			gain = drawOperand(t, r, floats, drawBroadcast(t, shape))
		}
		if rapid.Bool().Draw(t, "bias") {
			bias = drawOperand(t, r, floats, drawBroadcast(t, shape))
		}
		switch f, axis := drawForm(t, len(shape)), rapid.IntRange(0, len(shape)-1).Draw(t, "axis"); rapid.IntRange(0, 2).Draw(t, "op") {
		case 0:
			r.check(must(reference.Softmax(x.host, axis, out)), f, func(into ops.Option) (*engine.Tensor, error) { return ops.Softmax(r.s, x.Tensor, axis, into) })
		case 1:
			r.check(must(reference.LayerNorm(x.host, gain.host, bias.host, 1e-5, out)), f, func(into ops.Option) (*engine.Tensor, error) {
				return ops.LayerNorm(r.s, x.Tensor, gain.Tensor, bias.Tensor, into)
			})
		default:
			r.check(must(reference.RMSNorm(x.host, gain.host, 0.01, out)), f, func(into ops.Option) (*engine.Tensor, error) {
				return ops.RMSNorm(r.s, x.Tensor, gain.Tensor, ops.Epsilon(0.01), into)
			})
		}
	})
}

func TestRowsOfEveryLength(t *testing.T) {
	t.Parallel()
	r, out := newRig(t), reference.Output{DType: tensor.F32}
	for width, choice := range map[int]string{5: "rows", 1001: "rows", 40_003: "passes"} {
		// Large values, a partly masked row and a wholly masked one.
		values := r.random(tensor.F32, dense, 3, width).host.Float64s()
		offset := slices.Clone(values)
		for i := range values {
			if values[i], offset[i] = 1000+20*values[i], 100+values[i]; i >= 2*width || i < width && i%3 != 1 {
				values[i] = math.Inf(-1)
			}
		}
		x := r.values(tensor.F32, values, 3, width)
		must(ops.Softmax(r.s, x.Tensor, -1, ops.Into(x.Tensor)))
		r.expect(x, must(reference.Softmax(x.host, -1, out)))
		require.Equal(t, choice, r.ran.Choice)
		require.Equal(t, make([]float64, width), r.read(x.Tensor)[2*width:])

		x, gain := r.values(tensor.F32, offset, 3, width), r.random(tensor.F32, dense, width)
		r.agrees(must(reference.LayerNorm(x.host, gain.host, gain.host, 1e-5, out)), must(ops.LayerNorm(r.s, x.Tensor, gain.Tensor, gain.Tensor)))
		r.agrees(must(reference.RMSNorm(x.host, nil, 1e-5, out)), must(ops.RMSNorm(r.s, x.Tensor, nil)))
	}
}

// eachRowPath runs a test on each way that rows are taken. place uploads rows of that width.
func eachRowPath(t *testing.T, test func(t *testing.T, r *rig, width int, place func(tensor.DType, ...[]float64) twin)) {
	t.Parallel()
	columnMajor := form{order: []int{1, 0}, guard: 64}
	for _, c := range []struct {
		name, limit string
		width       int
		form        form
		choice      string
	}{
		{"one thread", "none", 7, dense, "rows"},
		{"one workgroup", "none", 2500, dense, "rows"},
		{"portable", "portable", 385, dense, "rows"},
		{"side by side", "none", 333, columnMajor, "rows"},
		{"pieces", "none", 100_003, dense, "passes"},
		{"pieces side by side", "portable", 20_001, columnMajor, "passes"},
		{"merged three times", "loop", 1001, dense, "passes"},
		{"many bindings", "range", 3001, dense, "passes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, lowered(c.limit))
			test(t, r, c.width, func(dtype tensor.DType, rows ...[]float64) twin {
				return r.holding(must(tensor.FromFloat64s(dtype, slices.Concat(rows...), len(rows), c.width)), c.form)
			})
			require.Equal(t, c.choice, r.plan.Choice)
		})
	}
}

// noisy returns a row that is uniform within spread of mean.
func (r *rig) noisy(width int, mean, spread float64) []float64 {
	r.seed++
	row := must(sample.Uniform(r.seed, tensor.F32, width)).Float64s()
	for i, x := range row {
		row[i] = mean + spread*x
	}
	return row
}

// with returns a row with one element changed; a negative place counts from the end.
func with(row []float64, place int, x float64) []float64 {
	row[(place+len(row))%len(row)] = x
	return row
}

func TestNormsOfAnyRow(t *testing.T) {
	eachRowPath(t, func(t *testing.T, r *rig, n int, place func(tensor.DType, ...[]float64) twin) {
		const most = math.MaxFloat32
		ramp := make([]float64, n) // its pieces differ in scale by all of f32's range
		for i := range ramp {
			ramp[i] = math.Ldexp(1.5, 250*i/n-125)
		}
		rows := [][]float64{
			r.noisy(n, 0, 1), r.noisy(n, 1e6, 1), r.noisy(n, -3e38, 1e32), // large means
			with(r.noisy(n, 1e6, 0), -1, 1e6+0.0625),                          // one unit from constant
			with(r.noisy(n, 0, 1), 0, 1e6), with(r.noisy(n, 0, 1), -1, -1e30), // outliers
			r.noisy(n, 0, 3e19), r.noisy(n, 0, most), with(r.noisy(n, most, 0), 1, -most), // squares beyond f32
			r.noisy(n, 0, 1e-25), r.noisy(n, 3e-38, 1e-43), ramp, // and below it
			with(r.noisy(n, 0, 1), -1, math.NaN()), with(r.noisy(n, 0, 1), 2, math.Inf(-1)),
		}
		out := reference.Output{DType: tensor.F32}
		x, gain, bias := place(tensor.F32, rows...), r.random(tensor.F32, dense, n), r.random(tensor.F32, dense, n)
		for _, epsilon := range []float64{0, 1e-50, 1e-5, 1e38} {
			want := must(reference.LayerNorm(x.host, gain.host, bias.host, epsilon, out))
			r.agrees(want, must(ops.LayerNorm(r.s, x.Tensor, gain.Tensor, bias.Tensor, ops.Epsilon(epsilon))))
			r.agrees(must(reference.RMSNorm(x.host, nil, epsilon, out)), must(ops.RMSNorm(r.s, x.Tensor, nil, ops.Epsilon(epsilon))))
		}
		x = place(tensor.BF16, rows[0], rows[5], rows[6], rows[9], ramp)
		r.agrees(must(reference.LayerNorm(x.host, nil, nil, 0, out)), must(ops.LayerNorm(r.s, x.Tensor, nil, nil, ops.Epsilon(0), ops.OutType(tensor.F32))))
	})
}

func TestConstantRowsGiveExactlyTheBias(t *testing.T) {
	eachRowPath(t, func(t *testing.T, r *rig, n int, place func(tensor.DType, ...[]float64) twin) {
		x := place(tensor.F32, r.noisy(n, 3.3, 0), r.noisy(n, 1234.567, 0), r.noisy(n, -math.MaxFloat32, 0), r.noisy(n, 1e-30, 0), r.noisy(n, 0, 0))
		gain, bias := r.random(tensor.F32, dense, n), r.random(tensor.F32, dense, n)
		for _, epsilon := range []float64{0, 1e-12, 1e-5} {
			got := r.read(must(ops.LayerNorm(r.s, x.Tensor, gain.Tensor, bias.Tensor, ops.Epsilon(epsilon))))
			require.True(t, slices.Equal(slices.Repeat(bias.host.Float64s(), 5), got), "ε = %g", epsilon)
		}
	})
}

func TestSoftmaxOfAnyRow(t *testing.T) {
	eachRowPath(t, func(t *testing.T, r *rig, n int, place func(tensor.DType, ...[]float64) twin) {
		nan, inf := math.NaN(), math.Inf(1)
		spoilt := [][]float64{
			with(r.noisy(n, 0, 5), 0, nan), with(r.noisy(n, 0, 5), -1, -nan), with(r.noisy(n, 0, 5), n/2, inf),
			with(r.noisy(n, -inf, 0), 1, nan), with(r.noisy(n, -inf, 0), -2, inf), r.noisy(n, inf, 0),
		}
		sound := [][]float64{r.noisy(n, 0, 5), r.noisy(n, 0, 6e4), r.noisy(n, -inf, 0), with(r.noisy(n, -inf, 0), -1, -7)}
		for dtype, widest := range map[tensor.DType]float64{tensor.F32: math.MaxFloat32, tensor.F16: 6e4} {
			x := place(dtype, slices.Concat(spoilt, sound, [][]float64{r.noisy(n, 0, widest)})...)
			got := must(ops.Softmax(r.s, x.Tensor, -1))
			r.agrees(must(reference.Softmax(x.host, -1, reference.Output{DType: dtype})), got)
			firstNumber := slices.IndexFunc(r.read(got), func(y float64) bool { return !math.IsNaN(y) })
			require.Equal(t, len(spoilt)*n, firstNumber)
		}
	})
}
