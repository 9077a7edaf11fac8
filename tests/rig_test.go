package tests

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

var (
	background = context.Background()
	floats     = []tensor.DType{tensor.F32, tensor.F16, tensor.BF16}
	factors    = append(slices.Clone(floats), tensor.I8, tensor.U8)
	allTypes   = append(slices.Clone(factors), tensor.I16, tensor.I32)
)

// failer is what *testing.T and *rapid.T share.
type failer interface {
	require.TestingT
	Helper()
	Cleanup(func())
}

// must returns v, and fails the test with a stack trace on an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// rig is a stream, and the means to check what runs on it.
type rig struct {
	t    failer
	s    *engine.Stream
	seed uint64
	plan *launch.Plan // the latest
	ran  *launch.Plan // that of the operation last checked
}

func newRig(t failer, options ...engine.StreamOption) *rig { return rigOn(t, shared, options...) }

func rigOn(t failer, e *engine.Engine, options ...engine.StreamOption) *rig {
	r := &rig{t: t}
	r.s = e.NewStream(background, append(options, observe(&r.plan))...)
	t.Cleanup(func() {
		require.NoError(t, r.s.Close())
		require.Empty(t, vk.ValidationMessages())
	})
	return r
}

// form is how a view lies in its buffer.
type form struct {
	order []int // the axes, as stored; nil for row-major
	steps []int // nil for 1
	pad   int   // elements before and after each line of the last stored axis
	guard int   // elements before and after everything
}

var dense = form{guard: 64}

// twin is the same view on the host and the device, and the whole buffers behind both.
type twin struct {
	host, hostBuffer *tensor.Array
	*engine.Tensor
	buffer *engine.Tensor
}

func (w twin) of() reference.Operand { return reference.Of(w.host) }

type viewer[T any] interface {
	Slice(...tensor.Range) (T, error)
	Reshape(...int) (T, error)
	Permute(...int) (T, error)
}

// carve returns the view of a flat buffer that has the form and shape.
func carve[T viewer[T]](flat T, f form, shape tensor.Shape) T {
	stored, ranges, inverse := f.stored(shape)
	inner := must(flat.Slice(tensor.Between(f.guard, f.guard+must(stored.Count()))))
	return must(must(must(inner.Reshape(stored...)).Slice(ranges...)).Permute(inverse...))
}

func (f form) stored(shape tensor.Shape) (stored tensor.Shape, ranges []tensor.Range, inverse []int) {
	inverse = make([]int, len(shape))
	for i := range shape {
		axis, step, pad := i, 1, 0
		if f.order != nil {
			axis = f.order[i]
		}
		if f.steps != nil {
			step = f.steps[i]
		}
		if i == len(shape)-1 {
			pad = f.pad
		}
		length := shape[axis] * max(step, -step)
		r := tensor.Between(pad, pad+length)
		if step < 0 {
			r = tensor.Between(-pad-1, -pad-1-length)
		}
		stored, ranges, inverse[axis] = append(stored, length+2*pad), append(ranges, r.Step(step)), i
	}
	return stored, ranges, inverse
}

// place uploads a buffer that fill makes, and returns a view of it.
func (r *rig) place(f form, shape tensor.Shape, fill func(count int) *tensor.Array) twin {
	stored, _, _ := f.stored(shape)
	w := twin{hostBuffer: fill(must(stored.Count()) + 2*f.guard)}
	w.buffer = must(engine.UploadArray(r.s, w.hostBuffer))
	w.host, w.Tensor = must(w.hostBuffer.View(carve(w.hostBuffer.Layout(), f, shape))), carve(w.buffer, f, shape)
	return w
}

// random returns an operand of random values. Around a float view lies NaN, which spoils any sum that strays.
func (r *rig) random(dtype tensor.DType, f form, shape ...int) twin {
	r.seed++
	return r.holding(must(sample.Uniform(r.seed, dtype, shape...)), f)
}

// holding returns an operand with an array's values, in a buffer of poison.
func (r *rig) holding(a *tensor.Array, f form) twin {
	return r.place(f, a.Shape(), func(count int) *tensor.Array {
		buffer := poison(a.DType(), count)
		scatter(buffer, carve(buffer.Layout(), f, a.Shape()), a.Bytes())
		return buffer
	})
}

func (r *rig) values(dtype tensor.DType, values []float64, shape ...int) twin {
	return r.holding(must(tensor.FromFloat64s(dtype, values, shape...)), dense)
}

// saturated returns the values as a cast to the type leaves them.
func saturated(dtype tensor.DType, values []float64) []float64 {
	low, high := dtype.Limits()
	held := slices.Clone(values)
	for i, x := range values {
		switch {
		case dtype.IsFloat() && math.Abs(x) > high:
			held[i] = x * math.Inf(1)
		case dtype.IsFloat():
		case math.IsNaN(x):
			held[i] = 0
		default:
			held[i] = min(max(x, low), high)
		}
	}
	return held
}

// poisoned returns an output that is NaN, or 0x7f bytes, throughout.
func (r *rig) poisoned(dtype tensor.DType, f form, shape tensor.Shape) twin {
	return r.place(f, shape, func(count int) *tensor.Array { return poison(dtype, count) })
}

func poison(dtype tensor.DType, count int) *tensor.Array {
	fill := byte(0x7f)
	if dtype.IsFloat() {
		fill = 0xff
	}
	return must(tensor.FromBytes(dtype, bytes.Repeat([]byte{fill}, count*dtype.Size()), count))
}

// scatter writes row-major elements to a view of a buffer.
func scatter(buffer *tensor.Array, l tensor.Layout, data []byte) {
	size := buffer.DType().Size()
	for i := range l.Count() {
		at := l.Offset()
		for axis, rest := l.Rank()-1, i; axis >= 0; axis, rest = axis-1, rest/l.Size(axis) {
			at += rest % l.Size(axis) * l.Stride(axis)
		}
		copy(buffer.Buffer()[at*size:], data[i*size:][:size])
	}
}

// expect checks an output's values, and that nothing else in its buffer changed.
func (r *rig) expect(out twin, want *reference.Result) {
	r.t.Helper()
	r.ran = r.plan
	buffer := must(engine.ReadArray(r.s, out.buffer))
	got := must(buffer.View(out.host.Layout()))
	require.NoError(r.t, want.Check(got), "plan: %+v", r.ran)
	untouched := must(tensor.FromBytes(buffer.DType(), slices.Clone(out.hostBuffer.Buffer()), buffer.Shape()...))
	scatter(untouched, out.host.Layout(), got.Bytes())
	require.True(r.t, bytes.Equal(untouched.Buffer(), buffer.Buffer()), "a write strayed outside the output; plan: %+v", r.ran)
}

// check runs an operation into a poisoned output of the given form, and expects the result there.
func (r *rig) check(want *reference.Result, f form, run func(into ops.Option) (*engine.Tensor, error)) {
	r.t.Helper()
	out := r.poisoned(want.Array().DType(), f, want.Shape())
	_, err := run(ops.Into(out.Tensor))
	require.NoError(r.t, err)
	r.expect(out, want)
}

// checkOrFault is check for an operation whose data may be bad, as the reference's error says. The stream has then failed.
func (r *rig) checkOrFault(want *reference.Result, fault error, f func(rank int) form, run func(into ops.Option) (*engine.Tensor, error)) {
	r.t.Helper()
	if fault == nil {
		r.check(want, f(len(want.Shape())), run)
		return
	}
	must(run(ops.Option{}))
	r.reports(fault)
}

// reports expects the stream to fail as the reference did.
func (r *rig) reports(fault error) {
	r.t.Helper()
	want := ops.ErrIndex
	if !errors.Is(fault, reference.ErrIndex) {
		require.ErrorIs(r.t, fault, reference.ErrOverflow)
		want = ops.ErrOverflow
	}
	require.ErrorIs(r.t, r.s.Wait(), want, "the reference says: %v; plan: %+v", fault, r.plan)
}

// agrees checks a tensor that an operation made.
func (r *rig) agrees(want *reference.Result, got *engine.Tensor) {
	r.t.Helper()
	require.NoError(r.t, want.Check(must(engine.ReadArray(r.s, got))))
}

func (r *rig) read(t *engine.Tensor) []float64 { return must(engine.ReadArray(r.s, t)).Float64s() }

// wholes returns small whole numbers, whose products and sums are exact in every float type.
func (r *rig) wholes(dtype tensor.DType, f form, shape ...int) twin {
	r.seed++
	values := must(sample.Uniform(r.seed, tensor.F32, shape...)).Float64s()
	for i, x := range values {
		values[i] = math.Round(3 * x)
	}
	return r.holding(must(tensor.FromFloat64s(dtype, values, shape...)), f)
}
