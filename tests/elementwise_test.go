package tests

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

type binary struct {
	name   string
	device func(*engine.Stream, *engine.Tensor, *engine.Tensor, ...ops.Option) (*engine.Tensor, error)
	host   func(a, b reference.Operand, out reference.Output) (*reference.Result, error)
}

func hostMul(a, b reference.Operand, out reference.Output) (*reference.Result, error) {
	return reference.Mul(a, b, 1, out)
}

var binaries = []binary{
	{"mul", ops.Mul[*engine.Tensor, *engine.Tensor], hostMul}, {"add", ops.Add[*engine.Tensor, *engine.Tensor], reference.Add},
	{"sub", ops.Sub[*engine.Tensor, *engine.Tensor], reference.Sub}, {"div", ops.Div[*engine.Tensor, *engine.Tensor], reference.Div},
	{"min", ops.Min[*engine.Tensor, *engine.Tensor], reference.Min}, {"max", ops.Max[*engine.Tensor, *engine.Tensor], reference.Max},
}

func (r *rig) mul(a, b twin) {
	r.t.Helper()
	want := must(hostMul(a.of(), b.of(), reference.Output{DType: tensor.Promote(a.DType(), b.DType())}))
	r.agrees(want, must(ops.Mul(r.s, a.Tensor, b.Tensor)))
}

// Other engines have misplaced the broadcast offsets in these two.
func TestMul5DByLeadingAxis(t *testing.T) {
	r := newRig(t)
	r.mul(r.random(tensor.F32, dense, 128, 2, 10, 16, 1), r.random(tensor.F32, dense, 128, 1, 1, 1, 1))
}

func TestMul5DBy1D(t *testing.T) {
	r := newRig(t)
	r.mul(r.random(tensor.F32, dense, 128, 2, 10, 16, 1), r.random(tensor.F32, dense, 128))
}

func TestMulNCHWByNHWC(t *testing.T) {
	r := newRig(t)
	a, b := r.random(tensor.F16, dense, 2, 3, 5, 7), r.random(tensor.F16, dense, 2, 5, 7, 3)
	b.host, b.Tensor = must(b.host.Reorder(tensor.NHWC, tensor.NCHW)), must(b.Reorder(tensor.NHWC, tensor.NCHW))
	r.mul(a, b)
	require.Len(t, r.plan.Steps, 1)
}

func TestElementwiseProperty(t *testing.T) {
	for _, group := range [][]binary{binaries[:1], binaries[1:]} {
		t.Run(group[0].name, func(t *testing.T) {
			property(t, func(t *rapid.T, r *rig) {
				op, shape := rapid.SampledFrom(group).Draw(t, "op"), drawShape(t, 0, 6, 3000)
				options, act := drawActivation(t)
				var in [2]twin
				for i, own := range []tensor.Shape{drawBroadcast(t, shape), drawBroadcast(t, shape)} {
					in[i] = r.random(rapid.SampledFrom(allTypes).Draw(t, "type"), drawForm(t, len(own)), own...)
				}
				out := reference.Output{DType: rapid.SampledFrom(allTypes).Draw(t, "out"), Activation: act}
				switch {
				case op.name == "div" || op.name[0] == 'm' && op.name != "mul":
					out.Saturate = op.name != "div" || tensor.Promote(in[0].DType(), in[1].DType()).IsFloat()
				case !out.DType.IsFloat() && rapid.Bool().Draw(t, "saturate"):
					out.Saturate, options = true, append(options, ops.Saturate())
				}
				want := must(op.host(in[0].of(), in[1].of(), out))
				r.check(want, drawForm(t, len(want.Shape())), func(into ops.Option) (*engine.Tensor, error) {
					return op.device(r.s, in[0].Tensor, in[1].Tensor, append(options, into)...)
				})
			})
		})
	}
}

func TestMulEveryTypeThroughViewsAndBroadcasts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, a := range allTypes {
		for _, b := range allTypes {
			x, y := r.random(a, form{order: []int{2, 0, 1}, guard: 3}, 3, 1, 5), r.random(b, form{steps: []int{-2, 1}, guard: 1}, 4, 1)
			r.check(must(hostMul(x.of(), y.of(), reference.Output{DType: tensor.Promote(a, b)})), form{steps: []int{1, -1, 3}, guard: 1},
				func(into ops.Option) (*engine.Tensor, error) { return ops.Mul(r.s, x.Tensor, y.Tensor, into) })
		}
	}
}

func TestSixAxesThatDoNotMergeSpill(t *testing.T) {
	r := newRig(t)
	r.mul(r.random(tensor.F32, dense, 2, 3, 4, 5, 3, 2), r.random(tensor.F32, form{order: []int{5, 4, 3, 2, 1, 0}}, 2, 3, 4, 5, 3, 2))
	require.NotEmpty(t, r.plan.Steps[0].Uniform)
}

var roundings = map[ops.Rounding]reference.Rounding{ops.HalfEven: reference.HalfEven, ops.HalfUp: reference.HalfUp, ops.TowardZero: reference.TowardZero}

// exactModes checks a × b in every rounding, overflow mode and kind of exact scale.
func (r *rig) exactModes(a, b twin, dtype tensor.DType) {
	for _, scale := range []float64{1, 1.0 / 255, 0.5, 1.0 / 32768} {
		for rounding, onHost := range roundings {
			for _, overflow := range []ops.Option{{}, ops.Saturate()} {
				out := reference.Output{DType: dtype, Rounding: onHost, Saturate: overflow != ops.Option{}}
				got := must(ops.Mul(r.s, a.Tensor, b.Tensor, ops.Scale(scale), ops.Round(rounding), overflow, ops.OutType(dtype)))
				r.agrees(must(reference.Mul(a.of(), b.of(), scale, out)), got)
				got.Release()
			}
		}
	}
}

func TestIntegerMulOverAllPairs(t *testing.T) {
	for _, types := range [][2]tensor.DType{{tensor.U8, tensor.U8}, {tensor.I8, tensor.I8}, {tensor.U8, tensor.I16}} {
		t.Run(fmt.Sprint(types), func(t *testing.T) {
			t.Parallel()
			r, every := newRig(t), make([]float64, 256)
			low, _ := types[0].Limits()
			for i := range every {
				every[i] = low + float64(i)
			}
			r.exactModes(r.values(types[0], every, 256, 1), r.values(types[0], every, 256), types[1])
		})
	}
}

var extremes = []float64{math.MinInt32, math.MinInt32 + 1, -65537, -32768, -255, -128, -3, -1, 0, 1, 2, 127, 255, 32767, 46341, 16777217, math.MaxInt32}

func TestWideIntegersAtTheirExtremes(t *testing.T) {
	t.Parallel()
	for _, dtype := range []tensor.DType{tensor.I32, tensor.I16} {
		r := newRig(t)
		values := saturated(dtype, extremes)
		a, b := r.values(dtype, values, len(values), 1), r.values(dtype, values, len(values))
		r.exactModes(a, b, dtype)
		for _, op := range binaries[1:] {
			r.agrees(must(op.host(a.of(), b.of(), reference.Output{DType: dtype})), must(op.device(r.s, a.Tensor, b.Tensor)))
		}
		for _, op := range binaries[1:3] {
			r.agrees(must(op.host(a.of(), b.of(), reference.Output{DType: dtype, Saturate: true})), must(op.device(r.s, a.Tensor, b.Tensor, ops.Saturate())))
		}
	}
}

func TestFloatSpecials(t *testing.T) {
	t.Parallel()
	r, values := newRig(t), []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 1, -2.5, 3e38}
	a, b := r.values(tensor.F32, values, len(values), 1), r.values(tensor.F32, values, len(values))
	for _, op := range binaries {
		require.NoError(t, must(op.host(a.of(), b.of(), reference.Output{DType: tensor.F32})).Check(must(engine.ReadArray(r.s, must(op.device(r.s, a.Tensor, b.Tensor))))), op.name)
	}
}

func TestCastsRoundToEven(t *testing.T) {
	for _, limit := range []string{"none", "portable"} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, lowered(limit))
			for _, dtype := range []tensor.DType{tensor.F16, tensor.BF16} {
				bits := make([]int16, 1<<16)
				for i := range bits {
					bits[i] = int16(i)
				}
				every := r.holding(must(tensor.FromBytes(dtype, must(tensor.FromSlice(bits, len(bits))).Buffer(), len(bits))), dense)
				r.agrees(must(reference.Cast(every.of(), reference.Output{DType: tensor.F32})), must(ops.Cast(r.s, every.Tensor, tensor.F32)))
				require.Equal(t, every.host.Bytes(), must(engine.ReadArray(r.s, must(ops.Copy(r.s, every.Tensor)))).Bytes(), "a copy keeps every bit")

				// Each tie between neighbours, and the f32 values on either side of it.
				var near []float64
				for values, i := every.host.Float64s(), 1; i < len(values); i++ {
					tie := float32((values[i-1] + values[i]) / 2)
					near = append(near, float64(tie), float64(math.Nextafter32(tie, 0)), float64(math.Nextafter32(tie, 2*tie)))
				}
				near = append(near, 65519.99, 65520, 1e30, math.MaxFloat32)
				x := r.values(tensor.F32, near, len(near))
				r.agrees(must(reference.Cast(x.of(), reference.Output{DType: dtype})), must(ops.Cast(r.s, x.Tensor, dtype)))
			}
			x := r.values(tensor.F32, []float64{0.5, 1.5, 2.5, -0.5, -1.5, 254.5, 300, -300, math.NaN(), math.Inf(1), math.Inf(-1), 3e9, -3e9}, 13)
			require.Equal(t, []float64{0, 2, 2, 0, 0, 254, 255, 0, 0, 255, 0, 255, 0}, r.read(must(ops.Cast(r.s, x.Tensor, tensor.U8))))
			require.Equal(t, []float64{0, 2, 2, 0, -2, 254, 300, -300, 0, math.MaxInt32, math.MinInt32, math.MaxInt32, math.MinInt32}, r.read(must(ops.Cast(r.s, x.Tensor, tensor.I32))))
		})
	}
}

func TestScalarsKeepTheTensorsType(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	half, bytes := r.values(tensor.F16, []float64{1, 2}, 2), r.values(tensor.U8, []float64{100, 200}, 2)
	for want, got := range map[string]*engine.Tensor{
		"f16[2] [0.5 1]":  must(ops.Mul(r.s, half.Tensor, 0.5)),
		"f16[2] [2 1]":    must(ops.Sub(r.s, 3, half.Tensor)),
		"u8[2] [200 44]":  must(ops.Add(r.s, bytes.Tensor, 100)),
		"u8[2] [0 50]":    must(ops.Add(r.s, bytes.Tensor, -150, ops.Saturate())),
		"f32[2] [50 100]": must(ops.Div(r.s, bytes.Tensor, float32(2))),
		"f32[] [7]":       must(ops.Copy(r.s, 7.0)),
	} {
		require.Equal(t, want, fmt.Sprint(got, r.read(got)))
	}
}

func TestMulQuantized(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, dtype := range []tensor.DType{tensor.U8, tensor.I8, tensor.I16} {
		a, b, scales := r.random(dtype, dense, 4, 1, 9), r.random(dtype, form{order: []int{1, 0}}, 7, 9), r.random(tensor.F32, dense, 7, 1)
		_, high := dtype.Limits()
		qa, qb := ops.Quantized{Tensor: a.Tensor, Scale: 2 / high, Zero: 20}, ops.Quantized{Tensor: b.Tensor, Scale: 3 / high, Zero: 31}
		x, y := reference.Operand{Array: a.host, Scale: qa.Scale, Zero: 20}, reference.Operand{Array: b.host, Scale: qb.Scale, Zero: 31}
		out := reference.Output{DType: dtype, Scale: 4 / high, Zero: 8}
		r.agrees(must(hostMul(x, y, out)), must(ops.Mul(r.s, qa, qb, ops.QuantizeOutput(out.Scale, 8))))
		qb.Scales, y.Scales = scales.Tensor, scales.host
		r.agrees(must(hostMul(x, y, out)), must(ops.Mul(r.s, qa, qb, ops.QuantizeOutput(out.Scale, 8))))
		r.agrees(must(reference.Cast(y, reference.Output{DType: tensor.F32})), must(ops.Copy(r.s, qb)))
	}
}

func TestElementwiseAliasing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, dtype := range []tensor.DType{tensor.F32, tensor.U8} {
		a, b := r.random(dtype, form{steps: []int{1, 2}, guard: 1}, 33, 33), r.random(dtype, dense, 33)
		must(ops.Mul(r.s, a.Tensor, b.Tensor, ops.Into(a.Tensor)))
		require.Empty(t, r.plan.Scratch, "in place needs no temporary")
		r.expect(a, must(hostMul(a.of(), b.of(), reference.Output{DType: dtype})))

		a = r.random(dtype, dense, 70, 70)
		must(ops.Mul(r.s, a.Tensor, must(a.Transpose()), ops.Into(a.Tensor)))
		r.expect(a, must(hostMul(a.of(), reference.Of(must(a.host.View(a.host.Layout().Transpose()))), reference.Output{DType: dtype})))

		a = r.random(dtype, dense, 5000)
		must(ops.Copy(r.s, must(a.Slice(tensor.To(-1))), ops.Into(must(a.Slice(tensor.From(1))))))
		require.Equal(t, a.host.Float64s()[:4999], r.read(a.Tensor)[1:])
	}
}
