package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// emptyRounds repeats each check: most of these cases run no kernel, so many are cheap.
const emptyRounds = 8

// hollow draws operands whose extents are often 0.
type hollow struct {
	*rig
	draw *rapid.T
}

func emptyProperty(t *testing.T, holds func(h hollow)) {
	property(t, func(t *rapid.T, r *rig) {
		for range emptyRounds {
			holds(hollow{r, t})
		}
	})
}

// shape returns one with at least one extent of 0.
func (h hollow) shape(least, rank int) tensor.Shape {
	shape := rapid.SliceOfN(rapid.SampledFrom([]int{3, 1, 2, 0}), least, rank).Draw(h.draw, "shape")
	shape[rapid.IntRange(0, len(shape)-1).Draw(h.draw, "empty axis")] = 0
	return shape
}

// operand lies in a larger buffer, or has its own, which has no memory at all if it is empty.
func (h hollow) operand(dtype tensor.DType, shape tensor.Shape) twin {
	if h.coin("own buffer") {
		return h.random(dtype, form{}, shape...)
	}
	return h.random(dtype, drawForm(h.draw, len(shape)), shape...)
}

// part returns an f32 operand that broadcasts to the shape.
func (h hollow) part(shape tensor.Shape) twin {
	return h.operand(tensor.F32, drawBroadcast(h.draw, shape))
}

// quantized returns a u8 operand with scales that broadcast to it.
func (h hollow) quantized(shape tensor.Shape) (ops.Quantized, reference.Operand) {
	q, scales := h.operand(tensor.U8, shape), h.part(shape)
	return ops.Quantized{Tensor: q.Tensor, Zero: 9, Scales: scales.Tensor}, reference.Operand{Array: q.host, Zero: 9, Scales: scales.host}
}

func (h hollow) coin(name string) bool { return rapid.Bool().Draw(h.draw, name) }

func (h hollow) axis(shape tensor.Shape) int {
	return rapid.IntRange(0, len(shape)-1).Draw(h.draw, "axis")
}

// gives checks an operation with an output of its own making, and with a given one.
func (h hollow) gives(want *reference.Result, run func(into ops.Option) (*engine.Tensor, error)) {
	h.agrees(want, must(run(ops.Option{})))
	h.check(want, drawForm(h.draw, len(want.Shape())), run)
}

var intoF32 = reference.Output{DType: tensor.F32}

func TestEmptyElementwiseProperty(t *testing.T) {
	emptyProperty(t, func(h hollow) {
		shape, op := h.shape(1, 6), rapid.SampledFrom(binaries).Draw(h.draw, "op")
		a, b := h.operand(tensor.F32, shape), h.part(shape)
		q, hostQ := h.quantized(shape)
		h.gives(must(hostMul(b.of(), hostQ, intoF32)), func(into ops.Option) (*engine.Tensor, error) { return ops.Mul(h.s, b.Tensor, q, into) })
		h.gives(must(reference.Cast(hostQ, intoF32)), func(into ops.Option) (*engine.Tensor, error) { return ops.Copy(h.s, q, into) })
		h.gives(must(reference.Cast(a.of(), reference.Output{DType: tensor.I8})), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Cast(h.s, a.Tensor, tensor.I8, into)
		})
		must(ops.Copy(h.s, b.Tensor, ops.Into(a.Tensor)))
		must(ops.Add(h.s, 1, a.Tensor, ops.Into(a.Tensor)))
		require.NoError(h.t, engine.Clear(h.s, a.Tensor))
		require.NoError(h.t, engine.Write(h.s, a.Tensor, []float32{}))
		h.expect(a, must(reference.Cast(a.of(), intoF32)))
		if h.coin("swapped") {
			a, b = b, a
		}
		h.gives(must(op.host(a.of(), b.of(), intoF32)), func(into ops.Option) (*engine.Tensor, error) { return op.device(h.s, a.Tensor, b.Tensor, into) })
	})
}

func TestEmptyMatMulProperty(t *testing.T) {
	emptyProperty(t, func(h hollow) {
		sizes := h.shape(3, 5)
		batch, m, n, k := sizes[3:], sizes[0], sizes[1], sizes[2]
		shapes := [2]tensor.Shape{append(drawBroadcast(h.draw, batch), m, k), append(drawBroadcast(h.draw, batch), k, n)}
		if k == 0 && h.coin("vector") {
			shapes[h.axis(tensor.Shape{0, 1})] = tensor.Shape{k}
		}
		a, b := h.operand(tensor.F32, shapes[0]), h.operand(tensor.F32, shapes[1])
		qa, hostA := h.quantized(shapes[0])
		qb, hostB := h.quantized(shapes[1])
		shape := must(reference.MatMul(reference.Product{A: a.of(), B: b.of()}, intoF32)).Shape()
		c := h.part(shape)
		want := func(a, b reference.Operand) *reference.Result {
			return must(reference.MatMul(reference.Product{A: a, B: b, C: c.host, Alpha: 1, Beta: 2}, intoF32))
		}
		addC := ops.AddC(c.Tensor, 2)
		h.gives(want(a.of(), b.of()), func(into ops.Option) (*engine.Tensor, error) { return ops.MatMul(h.s, a.Tensor, b.Tensor, addC, into) })
		h.gives(want(hostA, b.of()), func(into ops.Option) (*engine.Tensor, error) { return ops.MatMul(h.s, qa, b.Tensor, addC, into) })
		h.gives(want(a.of(), hostB), func(into ops.Option) (*engine.Tensor, error) { return ops.MatMul(h.s, a.Tensor, qb, addC, into) })
		h.gives(want(hostA, hostB), func(into ops.Option) (*engine.Tensor, error) { return ops.MatMul(h.s, qa, qb, addC, into) })
	})
}

func TestEmptyScalesAlongK(t *testing.T) {
	r := newRig(t)
	zeros := func(dtype tensor.DType, shape ...int) *engine.Tensor { return must(engine.Zeros(r.s, dtype, shape...)) }
	q := ops.Quantized{Tensor: zeros(tensor.U8, 3, 0), Scales: zeros(tensor.F32, 3, 0)}
	require.Equal(t, make([]float64, 15), r.read(must(ops.MatMul(r.s, q, zeros(tensor.F32, 0, 5)))))
}

func TestEmptySumAndEinsumProperty(t *testing.T) {
	emptyProperty(t, func(h hollow) {
		sizes, dtype := h.shape(3, 3), rapid.SampledFrom([]tensor.DType{tensor.F32, tensor.I8}).Draw(h.draw, "type")
		f32 := ops.OutType(tensor.F32)
		x, axes := h.operand(dtype, sizes), slices.Compact([]int{h.axis(sizes), h.axis(sizes)})
		h.gives(must(reference.Sum(x.host, axes, 1, intoF32)), func(into ops.Option) (*engine.Tensor, error) { return ops.Sum(h.s, x.Tensor, axes, f32, into) })

		equation := rapid.SampledFrom([]string{"ij,jk->ik", "ij,jk->", "ij,k->k", "ij,jk->kji", "ii,jk->j", "ijk,ik->j", "ijk->ki", "ijk->kji", "iij->"}).Draw(h.draw, "equation")
		var in [2]twin
		inputs, _, _ := strings.Cut(equation, "->")
		for i, term := range strings.Split(inputs, ",") {
			var shape tensor.Shape
			for _, letter := range term {
				shape = append(shape, sizes[letter-'i'])
			}
			in[i] = h.operand(dtype, shape)
		}
		h.gives(must(reference.Einsum(equation, in[0].host, in[1].host, intoF32)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Einsum(h.s, equation, in[0].Tensor, in[1].Tensor, f32, into)
		})
	})
}

func TestEmptyRowsProperty(t *testing.T) {
	emptyProperty(t, func(h hollow) {
		shape := h.shape(1, 4)
		x, gain, bias, axis := h.operand(tensor.F32, shape), h.part(shape), h.part(shape), h.axis(shape)
		h.gives(must(reference.Softmax(x.host, axis, intoF32)), func(into ops.Option) (*engine.Tensor, error) { return ops.Softmax(h.s, x.Tensor, axis, into) })
		h.gives(must(reference.LayerNorm(x.host, gain.host, bias.host, 1e-5, intoF32)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.LayerNorm(h.s, x.Tensor, gain.Tensor, bias.Tensor, into)
		})
		h.gives(must(reference.RMSNorm(x.host, gain.host, 1e-5, intoF32)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.RMSNorm(h.s, x.Tensor, gain.Tensor, into)
		})
		h.topK(x, rapid.IntRange(0, shape[len(shape)-1]).Draw(h.draw, "k"))
	})
}

func TestEmptyGatherProperty(t *testing.T) {
	emptyProperty(t, func(h hollow) {
		sizes := h.shape(2, 5)
		rank := rapid.IntRange(1, len(sizes)).Draw(h.draw, "the table's rank")
		x, indices, axis := h.operand(tensor.F32, sizes[:rank]), h.wholes(tensor.I32, form{}, sizes[rank:]...), h.axis(sizes[:rank])
		h.gives(must(reference.Gather(x.host, indices.host, axis, reference.Skip)), func(into ops.Option) (*engine.Tensor, error) {
			return ops.Gather(h.s, x.Tensor, indices.Tensor, axis, ops.SkipOutOfRange(), into)
		})
	})
}
