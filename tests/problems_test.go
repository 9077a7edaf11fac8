package tests

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tools/bench"
	"github.com/vktensor/vktensor/tools/language"
)

// drawer draws calls of every size on a stream that only plans. It does not use rapid, whose
// sequence may change with its version: the recorded plans depend on this one.
type drawer struct {
	*rand.Rand
	s *engine.Stream
}

func oneOf[T any](d drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d drawer) oneIn(n int) bool { return d.IntN(n) == 0 }

// side returns a size up to about most, of any magnitude, which is often round.
func (d drawer) side(most int) int {
	size := 1 << d.IntN(int(math.Log2(float64(max(most, 1))))+1)
	switch d.IntN(3) {
	case 0:
		return size
	case 1:
		return size + d.IntN(size)&^7
	}
	return size + d.IntN(size)
}

// shape returns one of the rank with up to about most elements.
func (d drawer) shape(rank, most int) tensor.Shape {
	shape := make(tensor.Shape, rank)
	for _, axis := range d.Perm(rank) {
		shape[axis] = d.side(most)
		most /= shape[axis]
	}
	if rank > 0 && d.oneIn(60) {
		shape[d.IntN(rank)] = 0
	}
	return shape
}

// part returns a shape that broadcasts to the given one.
func (d drawer) part(shape tensor.Shape) tensor.Shape {
	part := slices.Clone(shape)
	for axis := range part {
		if d.oneIn(3) {
			part[axis] = 1
		}
	}
	return part
}

// view returns a tensor that is dense half of the time.
func (d drawer) view(dtype tensor.DType, shape tensor.Shape) *engine.Tensor {
	var f form
	if d.oneIn(2) {
		f = form{guard: oneOf(d, 0, 0, 1, 2, 4), pad: oneOf(d, 0, 0, 1, 8)}
		if d.oneIn(2) {
			f.order = d.Perm(len(shape))
		}
		if d.oneIn(4) {
			for range shape {
				f.steps = append(f.steps, oneOf(d, 1, 1, -1, 2))
			}
		}
	}
	stored, _, _ := f.stored(shape)
	return carve(must(engine.Zeros(d.s, dtype, must(stored.Count())+2*f.guard)), f, shape)
}

// output returns the options for an output of the shape and type.
func (d drawer) output(dtype tensor.DType, shape tensor.Shape) []ops.Option {
	if d.oneIn(2) {
		return []ops.Option{ops.OutType(dtype)}
	}
	return []ops.Option{ops.Into(d.view(dtype, shape))}
}

// finish returns options for an output, with any activation, clamp and quantisation.
func (d drawer) finish(usual tensor.DType, shape tensor.Shape) []ops.Option {
	if d.oneIn(2) {
		return d.output(usual, shape)
	}
	dtype := oneOf(d, allTypes...)
	options := append(d.output(dtype, shape), oneOf(d, activations...).option)
	if d.oneIn(4) {
		options = append(options, ops.Clamp(-d.Float64(), 9*d.Float64()))
	}
	if !dtype.IsFloat() && dtype != tensor.I32 && d.oneIn(2) {
		options = append(options, ops.QuantizeOutput(oneOf(d, 0.1, 0.25, 7), d.IntN(100)))
	}
	return options
}

func (d drawer) quantized(shape tensor.Shape) ops.Quantized {
	q := ops.Quantized{Tensor: d.view(oneOf(d, tensor.U8, tensor.I8), shape), Scale: oneOf(d, 1, 0.1, 0.5), Zero: oneOf(d, 0, 0, 3, 127)}
	if d.oneIn(3) {
		q.Scales = d.view(oneOf(d, floats...), d.part(d.part(shape)))
	}
	return q
}

func (d drawer) elementwise() error {
	shape, dtype := d.shape(d.IntN(7), 1<<28), oneOf(d, allTypes...)
	a, options := d.view(dtype, shape), d.finish(dtype, shape)
	b := d.view(oneOf(d, dtype, dtype, oneOf(d, allTypes...)), d.part(shape))
	scale := ops.Scale(oneOf(d, 1, 0.5, 1.0/255, 0.3, -2))
	switch d.IntN(12) {
	case 0:
		return errorOf(ops.Copy(d.s, a, options...))
	case 1:
		return errorOf(ops.Copy(d.s, d.quantized(shape), options...))
	case 2:
		return errorOf(ops.Copy(d.s, d.IntN(100), ops.Into(a)))
	case 3:
		return errorOf(ops.Sub(d.s, d.IntN(100), a, options...))
	case 4:
		return errorOf(ops.Mul(d.s, a, d.Float64(), append(options, scale)...))
	case 5:
		return errorOf(ops.Mul(d.s, d.quantized(shape), b, append(options, scale)...))
	case 6:
		withQuantized := oneOf(d, ops.Add[ops.Quantized, ops.Quantized], ops.Div[ops.Quantized, ops.Quantized], ops.Max[ops.Quantized, ops.Quantized])
		return errorOf(withQuantized(d.s, d.quantized(shape), d.quantized(d.part(shape)), options...))
	case 7:
		rounding := ops.Round(oneOf(d, ops.HalfEven, ops.HalfUp, ops.TowardZero))
		return errorOf(ops.Mul(d.s, a, b, scale, rounding, ops.OutType(tensor.I16), oneOf(d, ops.Saturate(), ops.Option{}), ops.Clamp(-2.5, 99.5)))
	case 8: // the output overlaps an input
		square := d.view(dtype, slices.Repeat([]int{d.side(1 << 12)}, 2))
		return errorOf(ops.Add(d.s, square, must(square.Transpose()), ops.Into(square)))
	}
	return errorOf(oneOf(d, binaries...).device(d.s, a, b, options...))
}

func (d drawer) product() error {
	longest := oneOf(d, 8, 32, 512, 1<<13, 1<<17)
	sides := d.shape(3, min(longest*longest*longest, 1<<34))
	for i := range sides {
		if sides[i] = min(sides[i], longest); d.oneIn(2) && longest <= 1<<13 {
			sides[i] = longest/8*(1+d.IntN(7)) + oneOf(d, 0, 0, 1)
		}
	}
	m, n, k := sides[0], sides[1], sides[2]
	batch := d.shape(d.IntN(5), 1<<26/max(m*k, k*n, m*n, 1))
	aShape, bShape, shape := append(d.part(batch), m, k), append(d.part(batch), k, n), append(slices.Clone(batch), m, n)
	copy(shape, must(tensor.Broadcast(aShape[:len(batch)], bShape[:len(batch)])))
	dtype := oneOf(d, tensor.F32, tensor.F16, oneOf(d, factors...))
	options := append(d.finish(sumType(dtype), shape), ops.Alpha(oneOf(d, 1, 1, -2, 0.3)), oneOf(d, ops.Option{}, ops.FastF32()))
	if d.oneIn(4) {
		options = append(options, ops.AddC(d.view(oneOf(d, allTypes...), d.part(shape)), oneOf(d, 0, 1, 0.5)))
	}
	if d.oneIn(2) {
		slices.Reverse(bShape[len(batch):])
		options = append(options, ops.TransposeB())
	}
	switch d.IntN(8) {
	case 0:
		return errorOf(ops.MatMul(d.s, d.quantized(aShape), d.quantized(bShape), options...))
	case 1:
		return errorOf(ops.MatMul(d.s, d.view(dtype, aShape), d.quantized(bShape), options...))
	case 2:
		return errorOf(ops.MatMul(d.s, d.view(dtype, aShape), d.view(oneOf(d, factors...), bShape), options...))
	}
	return errorOf(ops.MatMul(d.s, d.view(dtype, aShape), d.view(dtype, bShape), options...))
}

func (d drawer) einsum() error {
	equation := oneOf(d, "ij,jk->", "ij,jk->k", "ijk,kjl->li", "ijk,jkl->il", "ij,kl->", "ijk,ik->j", "ij,jk->kji", "iij->j", "ijk->kji", "ijkl,ijkl->i")
	sizes, dtype := d.shape(4, 1<<26), oneOf(d, factors...)
	var operands [2]*engine.Tensor
	inputs, _, _ := strings.Cut(equation, "->")
	for i, term := range strings.Split(inputs, ",") {
		var shape tensor.Shape
		for _, letter := range term {
			shape = append(shape, min(sizes[letter-'i'], 1<<12))
		}
		operands[i] = d.view(dtype, shape)
	}
	return errorOf(ops.Einsum(d.s, equation, operands[0], operands[1], oneOf(d, ops.Option{}, ops.OutType(tensor.F32))))
}

func (d drawer) sum() error {
	x := d.view(oneOf(d, allTypes...), d.shape(d.IntN(7), 1<<28))
	axes := d.Perm(len(x.Shape()))[:d.IntN(len(x.Shape())+1)]
	return errorOf(ops.Sum(d.s, x, axes, ops.Alpha(oneOf(d, 1, 3, 0.01)), oneOf(d, ops.Option{}, ops.KeepAxes(), ops.OutType(tensor.F32))))
}

func (d drawer) rows() error {
	shape, dtype := d.shape(1+d.IntN(4), 1<<27), oneOf(d, floats...)
	x, gain, options := d.view(dtype, shape), d.view(dtype, d.part(shape)), d.output(dtype, shape)
	switch d.IntN(3) {
	case 0:
		return errorOf(ops.Softmax(d.s, x, d.IntN(len(shape)), options...))
	case 1:
		return errorOf(ops.RMSNorm(d.s, x, gain, options...))
	}
	return errorOf(ops.LayerNorm(d.s, x, oneOf(d, gain, nil), d.view(tensor.F32, d.part(shape)), append(options, ops.Epsilon(d.Float64()))...))
}

func (d drawer) topK() error {
	x := d.view(oneOf(d, allTypes...), d.shape(1+d.IntN(3), 1<<26))
	_, _, err := ops.TopK(d.s, x, min(d.side(1023), x.Layout().Size(-1)))
	return err
}

func (d drawer) gather() error {
	x := d.view(oneOf(d, allTypes...), d.shape(1+d.IntN(3), 1<<26))
	indices := d.view(oneOf(d, tensor.I32, tensor.U8), d.shape(d.IntN(3), 64))
	return errorOf(ops.Gather(d.s, x, indices, d.IntN(len(x.Shape())), oneOf(d, ops.Option{}, ops.SkipOutOfRange())))
}

// formula returns a run of steps on several views.
func (d drawer) formula() expr.Value {
	shape, operands := d.shape(d.IntN(7), 1<<27), map[string]expr.Value{}
	for _, name := range []string{"a", "b", "c"} {
		operands[name] = expr.On(d.s).Of(d.view(oneOf(d, tensor.F32, tensor.F16, oneOf(d, allTypes...)), shape))
		shape = d.part(shape)
	}
	return must(language.Device.Evaluate(oneOf(d, "a", "abs(a-b)", "silu(a)*b + a", "where(c > 0, a, b*2)", "a*cos(c) + b*sin(c)", "pow(a, b)"), operands))
}

func (d drawer) expression() error { return errorOf(expr.On(d.s).Eval(d.formula())) }

func (d drawer) statistic() error {
	v := d.formula()
	axes := d.Perm(len(v.Shape()))[:d.IntN(len(v.Shape())+1)]
	_, err := expr.On(d.s).Eval(must(language.Device.Reduction(oneOf(d, reductions...)))(v, axes...))
	return errors.Unwrap(err) // without the line of source
}

func (d drawer) movement() error {
	x := d.view(oneOf(d, allTypes...), d.shape(1+d.IntN(4), 1<<26))
	axis := d.IntN(len(x.Shape()))
	switch d.IntN(5) {
	case 0:
		return errorOf(ops.Concat(d.s, []*engine.Tensor{x, d.view(x.DType(), x.Shape())}, axis))
	case 1:
		widths := slices.Repeat([]ops.Width{{Before: 1, After: d.IntN(2)}}, len(x.Shape()))
		return errorOf(ops.Pad(d.s, x, widths, oneOf(d, ops.Constant(1), ops.Edge(), ops.Reflect())))
	case 2:
		return errorOf(ops.ScatterAdd(d.s, x, d.view(tensor.I32, x.Shape()[axis:][:1]), x, axis))
	case 3:
		_, _, err := ops.TopKAlong(d.s, x, x.Shape()[axis], axis, ops.Smallest())
		return err
	}
	return errorOf(ops.CumSum(d.s, x, axis))
}

// benchmark queues a case of a built-in suite.
func (d drawer) attention() error {
	batch, dtype := d.shape(d.IntN(4), 1<<8), oneOf(d, floats...)
	queries, keys, width := oneOf(d, 1, d.side(1<<12)), d.side(1<<15), oneOf(d, 32, 64, 80, 128, 256, 1+d.IntN(256))
	shared := d.part(batch)
	matrices := func(dtype tensor.DType, leading tensor.Shape, sides ...int) *engine.Tensor {
		return d.view(dtype, slices.Concat(leading, sides))
	}
	options := oneOf(d, nil, []ops.Option{ops.Causal()})
	if d.oneIn(3) {
		options = append(options, ops.Mask(matrices(dtype, nil, oneOf(d, 1, queries), keys)))
	}
	if d.oneIn(3) {
		options = append(options, ops.KeyLengths(d.view(tensor.I32, d.part(shared))))
	}
	q := matrices(oneOf(d, dtype, dtype, tensor.F32), batch, queries, width)
	return errorOf(ops.Attention(d.s, q, matrices(dtype, shared, keys, width), matrices(dtype, shared, keys, oneOf(d, width, 1+d.IntN(256))), options...))
}

func (d drawer) blocks() error {
	format, dtype := oneOf(d, tensor.BlockTypes()...), oneOf(d, floats...)
	length, _ := format.Block()
	batch, columns, terms := d.shape(d.IntN(3), 1<<4), d.side(1<<15), length*d.side((1<<14)/length)
	w := must(engine.Zeros(d.s, format, slices.Concat(d.part(batch), []int{columns, terms})...))
	switch rows := d.side(1 << 9); d.IntN(8) {
	case 0:
		return errorOf(ops.Gather(d.s, w, d.view(tensor.I32, tensor.Shape{rows}), -2, ops.OutType(dtype)))
	case 1:
		return errorOf(ops.MatMul(d.s, d.view(dtype, tensor.Shape{rows, columns}), w))
	default:
		x := d.view(dtype, slices.Concat(batch, []int{rows, terms}))
		return errorOf(ops.MatMul(d.s, x, w.T(), d.finish(dtype, slices.Concat(batch, []int{rows, columns}))...))
	}
}

func (d drawer) benchmark(c bench.Case) error {
	return errorOf(c.QueueOnZeros(d.s))
}
