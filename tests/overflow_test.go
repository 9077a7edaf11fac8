package tests

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

const maxI32, minI32 = math.MaxInt32, math.MinInt32

func (r *rig) words(values ...float64) *engine.Tensor {
	return r.values(tensor.I32, values, len(values)).Tensor
}

// edgeCase gives the last result that fits for a step of 0, and the first that does not for a step of 1.
type edgeCase struct {
	operation string
	want      float64
	run       func(r *rig, step float64) (*engine.Tensor, error)
}

func evaluated(r *rig, x *engine.Tensor, build func(expr.Value) expr.Value) (*engine.Tensor, error) {
	g := expr.On(r.s)
	return g.Eval(build(g.Of(x)))
}

var edgeCases = map[string]edgeCase{
	"sum": {"sum", maxI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Sum(r.s, r.words(maxI32, maxI32, -maxI32, step), nil)
	}},
	"negative sum": {"sum", minI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Sum(r.s, r.words(minI32, -step), nil)
	}},
	"sum of bytes": {"sum", maxI32 / 255 * 255, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Sum(r.s, must(r.filled(tensor.U8, 255, 1).Broadcast(maxI32/255+int(step))), nil)
	}},
	"whole alpha": {"sum", minI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Sum(r.s, r.values(tensor.U8, []float64{128, step}, 2).Tensor, nil, ops.Alpha(-(1 << 24)))
	}},
	"real alpha": {"sum", 1 << 30, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Sum(r.s, r.words(1<<30, 1<<30, step*(1<<30), step*(1<<30)), nil, ops.Alpha(0.5))
	}},
	"sum of a formula": {"sum", maxI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return evaluated(r, r.words(-maxI32, -step), func(x expr.Value) expr.Value { return x.Abs().Sum() })
	}},
	"einsum of one": {"einsum", maxI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Einsum(r.s, "i->", r.words(maxI32, step), nil)
	}},
	"prod": {"prod", minI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Prod(r.s, r.words(-65536, 32768, 1-2*step), nil)
	}},
	"prod that wraps to 0": {"prod", 1 << 30, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Prod(r.s, r.words(1<<15, 1<<15, 1+3*step), nil)
	}},
	"prod with a late 0": {"prod", 0, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.Prod(r.s, r.words(append(slices.Repeat([]float64{maxI32}, 70), step)...), nil)
	}},
	"cumsum": {"cumsum", maxI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.CumSum(r.s, r.words(maxI32, -maxI32, maxI32, step, -step), 0)
	}},
	"long product": {"matmul", maxI32 / (255 * 255) * 255 * 255, func(r *rig, step float64) (*engine.Tensor, error) {
		line := r.filled(tensor.U8, 255, maxI32/(255*255)+int(step))
		return ops.MatMul(r.s, line, line)
	}},
	"product and bias": {"matmul", maxI32, func(r *rig, step float64) (*engine.Tensor, error) {
		x := r.filled(tensor.I8, 2, 1, 3)
		return ops.MatMul(r.s, x, x.T(), ops.Bias(r.words(maxI32-12+step)))
	}},
	"product and both addends": {"matmul", minI32, func(r *rig, step float64) (*engine.Tensor, error) {
		x := r.filled(tensor.I8, 2, 1, 3)
		return ops.MatMul(r.s, x, x.T(), ops.Alpha(1<<28), ops.AddC(r.words(1<<30), -5), ops.Bias(r.words(-step)))
	}},
	"contraction": {"einsum", 32768 * 255 * 255, func(r *rig, step float64) (*engine.Tensor, error) {
		x := r.filled(tensor.U8, 255, 32768)
		return ops.Contract(r.s, "i,i,j->j", []*engine.Tensor{x, x, r.filled(tensor.U8, 1+step, 1)})
	}},
	"scatter": {"scatter-add", maxI32, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.ScatterAdd(r.s, r.words(minI32), r.words(0, 0, 0, 0, 0), r.words(maxI32, maxI32, maxI32, -maxI32+1, step), 0)
	}},
	"scatter to bytes": {"scatter-add", 255, func(r *rig, step float64) (*engine.Tensor, error) {
		return ops.ScatterAdd(r.s, r.filled(tensor.U8, step, 1), r.filled(tensor.I32, 0, 255), r.words(1), 0)
	}},
}

func TestTheFirstResultThatDoesNotFitIsAnError(t *testing.T) {
	t.Parallel()
	for name, c := range edgeCases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			got := r.read(must(c.run(r, 0)))
			require.Equal(t, c.want, got[len(got)-1])
			_, err := engine.ReadArray(r.s, must(c.run(r, 1)))
			require.ErrorIs(t, err, ops.ErrOverflow)
			require.Regexp(t, "^read: "+c.operation+": integer overflow: .* float type", err.Error())
		})
	}
}

func TestWhatFitsInTheEndIsRight(t *testing.T) {
	t.Parallel()
	r, f32 := newRig(t), ops.OutType(tensor.F32)
	line, large := r.filled(tensor.U8, 255, 70_000), r.words(maxI32, maxI32, maxI32, -3)
	for name, c := range map[string]struct {
		got  *engine.Tensor
		want []float64
	}{
		"clamped":           {must(ops.MatMul(r.s, line, line, ops.Clamp(0, 1000))), []float64{1000}},
		"rectified":         {must(ops.MatMul(r.s, line, line, ops.Alpha(-1), ops.Activate(ops.ReLU))), []float64{0}},
		"a narrower output": {must(ops.Sum(r.s, large, nil, ops.OutType(tensor.I16))), []float64{math.MaxInt16}},
		"real sums":         {must(ops.CumSum(r.s, r.words(2e9, 2e9, -2e9, -2e9, 1), 0, f32)), []float64{2e9, 4e9, 2e9, 0, 1}},
		"a real product":    {must(ops.Prod(r.s, r.words(1<<20, -(1<<20), 3), nil, f32)), []float64{-3 << 40}},
		"and one with a 0":  {must(ops.Prod(r.s, r.words(maxI32, maxI32, maxI32, maxI32, maxI32, maxI32, 0), nil, f32)), []float64{0}},
	} {
		require.Equal(t, c.want, r.read(c.got), name)
	}
}

func TestArithmeticAfterAProductStillWraps(t *testing.T) {
	r := newRig(t)
	g := expr.On(r.s)
	x := g.Of(r.filled(tensor.I8, 2, 3))
	require.Equal(t, []int32{minI32 + 11}, must(expr.Read[int32](g, x.MatMul(x).Add(g.Of(r.words(maxI32))))))
	require.Equal(t, []int32{-1 << 30}, must(expr.Read[int32](g, x.MatMul(x).Mul(expr.Int(1<<28)))))
}

func TestIntegerEpilogueProperty(t *testing.T) {
	property(t, func(t *rapid.T, r *rig) {
		shape := append(drawShape(t, 1, 2, 40), rapid.SampledFrom([]int{1, 9, 32}).Draw(t, "n"))
		a, b := r.random(tensor.U8, dense, append(slices.Clone(shape[:len(shape)-1]), 17)...), r.random(tensor.I8, dense, 17, shape[len(shape)-1])
		factor := rapid.SampledFrom([]float64{1, -1, 3, 40_000})
		c := r.changed(tensor.I32, drawForm(t, len(shape)), times(rapid.SampledFrom([]float64{100, maxI32}).Draw(t, "size of c")), shape...)
		p := reference.Product{A: a.of(), B: b.of(), C: c.host, Alpha: factor.Draw(t, "alpha"), Beta: factor.Draw(t, "beta")}
		out := rapid.SampledFrom(allTypes[3:]).Draw(t, "out")
		want, fault := reference.MatMul(p, reference.Output{DType: out})
		r.checkOrFault(want, fault, formDrawer(t), func(into ops.Option) (*engine.Tensor, error) {
			return ops.MatMul(r.s, a.Tensor, b.Tensor, ops.Alpha(p.Alpha), ops.AddC(c.Tensor, p.Beta), into)
		})
	})
}
