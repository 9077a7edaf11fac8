package tests

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/tensor"
)

// Those with an integer form, and the rest.
var (
	exactUnaries  = []string{"-a", "!a", "abs(a)", "sign(a)", "floor(a)", "ceil(a)", "round(a)", "relu(a)", "square(a)"}
	realUnaries   = []string{"sqrt(a)", "rsqrt(a)", "exp(a)", "log(a)", "sin(a)", "cos(a)", "tanh(a)", "erf(a)", "sigmoid(a)", "silu(a)", "gelu(a)"}
	exactBinaries = []string{"a+b", "a-b", "a*b", "a/b", "pow(a, b)", "min(a, b)", "max(a, b)", "a<b", "a<=b", "a>b", "a>=b", "a==b", "a!=b", "a&&b", "a||b"}
)

// notable returns the values at which functions change their ways, each with both signs.
func notable() (values []float64) {
	for _, x := range []float64{
		0, 0x1p-149, 0x1p-127, 0x1p-126, 1e-20, 1e-4, 0.49999997, 0.5, math.Pi / 4, 1 - 0x1p-24, 1, 1 + 0x1p-23, 1.5, math.Pi / 2, 2, 2.5, 3, math.Pi,
		7, 31, 87.3, 88.7, 88.73, 104, 127, 128, 255, 355, 32767, 65504, 65520, 0x1p23 + 1, 0x1p24 + 2, 0x1p31 - 1, 0x1p31, 1e20, 0x1p126, math.MaxFloat32, math.Inf(1),
	} {
		values = append(values, x, -x)
	}
	return append(values, math.NaN())
}

// spread returns random values of both signs, whose binary logarithms are even between two bounds.
func spread(seed uint64, count int, lowest, highest float64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, count)
	for i := range values {
		values[i] = math.Copysign(math.Exp2(lowest+(highest-lowest)*random.Float64()), random.Float64()-0.5)
	}
	return values
}

func (r *rig) vector(dtype tensor.DType, parts ...[]float64) lazy {
	values := saturated(dtype, slices.Concat(parts...))
	return r.lazy(r.values(dtype, values, len(values)))
}

func TestUnaryFunctionsMeetTheirBounds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The f32 nearest to each multiple of π/2 is the hardest angle of its size.
	quarters := spread(1, 2000, 0, 24)
	for i, x := range quarters {
		quarters[i] = math.Round(x) * math.Pi / 2
	}
	x := r.vector(tensor.F32, notable(), quarters, spread(2, 6000, -126, 128), spread(3, 6000, -4, 7), spread(4, 2000, -0.01, 0.01))
	for _, text := range slices.Concat(exactUnaries, realUnaries, []string{"f32(f16(a))", "f32(bf16(a))", "a - f16(a)", "i32(a)", "i16(a)", "i8(a)", "u8(a)"}) {
		r.evaluates(step(text, x), text)
	}
}

func TestBinaryFunctionsMeetTheirBounds(t *testing.T) {
	t.Parallel()
	r, special := newRig(t), notable()
	var left []float64
	for _, x := range special {
		left = append(left, slices.Repeat([]float64{x}, len(special))...)
	}
	wholes := spread(1, 2000, 0, 6)
	for i, x := range wholes {
		wholes[i] = math.Round(x)
	}
	// The last two parts are powers: of a base near 1, and whole ones of either sign.
	a := r.vector(tensor.F32, left, spread(2, 4000, -126, 128), spread(3, 4000, -12, 12), spread(4, 2000, -1e-4, 1e-4), spread(5, 2000, -3, 3))
	b := r.vector(tensor.F32, slices.Repeat(special, len(special)), spread(6, 4000, -126, 128), spread(7, 4000, -8, 4), spread(8, 2000, 4, 22), wholes)
	for _, text := range append(exactBinaries, "where(a, b, 1)", "clamp(a, -1, b)", "a==a", "a!=a", "a-a", "a*0") {
		r.evaluates(step(text, a, b), text)
	}
}

// Each pair of the notable values, saturated to the type.
func TestIntegerFunctionsAreExact(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i, text := range slices.Concat(exactUnaries, exactBinaries) {
		for _, dtype := range []tensor.DType{tensor.I32, []tensor.DType{tensor.I8, tensor.U8, tensor.I16}[i%3]} {
			x := r.vector(dtype, notable(), spread(1, 17, 0, 31))
			r.evaluates(step("i32("+text+")", x.viewed(unsqueezed), x), "%s in %v", text, dtype)
		}
	}
}

// The reference accepts a range. These are the values themselves, as docs/expressions.md states them.
func TestSpecialValues(t *testing.T) {
	t.Parallel()
	r, inf, nan := newRig(t), math.Inf(1), math.NaN()
	for _, c := range []struct {
		text       string
		dtype      tensor.DType
		a, b, want []float64
	}{
		{"sqrt(a)", tensor.F32, []float64{-1, 0, inf, nan}, nil, []float64{nan, 0, inf, nan}},
		{"rsqrt(a)", tensor.F32, []float64{-1, 0, inf, nan}, nil, []float64{nan, inf, 0, nan}},
		{"log(a)", tensor.F32, []float64{-1, 0, 1, inf}, nil, []float64{nan, -inf, 0, inf}},
		{"exp(a)", tensor.F32, []float64{-inf, 89, inf, nan}, nil, []float64{0, inf, inf, nan}},
		{"sin(a)", tensor.F32, []float64{-inf, 0, inf, nan}, nil, []float64{nan, 0, nan, nan}},
		{"round(a)", tensor.F32, []float64{0.5, 1.5, 2.5, -3.5}, nil, []float64{0, 2, 2, -4}},
		{"pow(a, b)", tensor.F32, []float64{-2, -2, nan, 1, 0, -1, 2, -8}, []float64{3, 0.5, 0, nan, -1, inf, -inf, -1}, []float64{-8, nan, 1, 1, inf, 1, 0, -0.125}},
		{"pow(a, b)", tensor.I32, []float64{3, 2, -1, 0}, []float64{19, -1, -3, 0}, []float64{1162261467, 0, -1, 1}},
		{"a/b", tensor.I32, []float64{-7, 7, math.MinInt32, 1<<24 + 1}, []float64{2, 0, -1, 1}, []float64{-3, 0, math.MinInt32, 1<<24 + 1}},
		{"a/b", tensor.F32, []float64{-3, 0, nan, inf, 1e-30, 0x1p127}, []float64{0, 0, 0, 0, 0, -0x1p127}, []float64{-inf, nan, nan, inf, inf, -1}},
		{"f32(f16(a))", tensor.F32, []float64{2049, 2051, 65520, 0x1p-25}, nil, []float64{2048, 2052, inf, 0}},
		{"i32(a*b)", tensor.U8, []float64{200, 16, 3, 0}, []float64{2, 16, 5, 9}, []float64{144, 0, 15, 0}},
		{"where(a, b, 5)", tensor.F32, []float64{0, 0, nan, -1}, []float64{nan, inf, 2, 3}, []float64{5, 5, 2, 3}},
	} {
		a := r.vector(c.dtype, c.a)
		b := a
		if c.b != nil {
			b = r.vector(c.dtype, c.b)
		}
		got := r.read(must(expr.On(r.s).Eval(step(c.text, a, b).Value)))
		require.True(t, slices.EqualFunc(c.want, got, sameValue), "%s in %v gave %v", c.text, c.dtype, got)
	}
}

func sameValue(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
