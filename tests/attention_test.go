package tests

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/attention"
	"github.com/vktensor/vktensor/internal/sample"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// attending is a call of Attention. The mask and the lengths may be absent, and a nil scale is the default.
type attending struct {
	q, k, v, mask, lengths twin
	causal                 bool
	scale                  *float64
}

func (a attending) want(dtype tensor.DType) *reference.Result {
	terms := reference.Attending{Q: a.q.host, K: a.k.host, V: a.v.host, Mask: a.mask.host, KeyLengths: a.lengths.host, Causal: a.causal}
	if terms.Scale = 1 / math.Sqrt(float64(a.q.Layout().Size(-1))); a.scale != nil {
		terms.Scale = *a.scale
	}
	return must(reference.Attention(terms, reference.Output{DType: dtype}))
}

func (a attending) options() (options []ops.Option) {
	if a.mask.Tensor != nil {
		options = append(options, ops.Mask(a.mask.Tensor))
	}
	if a.lengths.Tensor != nil {
		options = append(options, ops.KeyLengths(a.lengths.Tensor))
	}
	if a.causal {
		options = append(options, ops.Causal())
	}
	if a.scale != nil {
		options = append(options, ops.Scale(*a.scale))
	}
	return options
}

func (r *rig) attend(a attending, dtype tensor.DType, f form) {
	r.t.Helper()
	r.check(a.want(dtype), f, func(into ops.Option) (*engine.Tensor, error) {
		return ops.Attention(r.s, a.q.Tensor, a.k.Tensor, a.v.Tensor, append(a.options(), into)...)
	})
}

// changed returns an operand of random values, each of which has been through a function of its number.
func (r *rig) changed(dtype tensor.DType, f form, change func(i int, x float64) float64, shape ...int) twin {
	r.seed++
	values := must(sample.Uniform(r.seed, tensor.F32, shape...)).Float64s()
	for i, x := range values {
		values[i] = change(i, x)
	}
	return r.holding(must(tensor.FromFloat64s(dtype, values, shape...)), f)
}

func times(factor float64) func(int, float64) float64 {
	return func(_ int, x float64) float64 { return factor * x }
}

// eachAttentionKernel runs a test for each kernel, type and build that the device has. On a CPU driver one small tile stands for all.
func eachAttentionKernel(t *testing.T, test func(t *testing.T, force func(parts int) *rig, dtype tensor.DType)) {
	t.Parallel()
	for _, k := range attention.Kernels() {
		types, builds := []tensor.DType{tensor.F32}, []bool{false}
		if matrix, isMatrix := k.(attention.Matrix); isMatrix {
			types = slices.DeleteFunc(typesFor(k), func(dtype tensor.DType) bool { return !dtype.IsFloat() || target.CPU && matrix.Rows != 64 })
			builds = slices.Compact([]bool{false, target.Fragments[tensor.F16].Reduces})
			if matrix.Keys == 64 && target.CPU { // each build takes one of the two orders of loads
				matrix.AheadUpTo, builds = 0, builds[:1]
			} else if target.CPU {
				builds = builds[len(builds)-1:]
			}
			k = quick(matrix)
		}
		for _, dtype := range types {
			for _, reduces := range builds {
				t.Run(fmt.Sprint(k.Info().Name, "/", dtype, "/reductions=", reduces), func(t *testing.T) {
					t.Parallel()
					test(t, func(parts int) *rig { return forcedAttention(t, launch.Force{Kernel: k, Parts: parts}, reduces) }, dtype)
				})
			}
		}
	}
}

func forcedAttention(t *testing.T, force launch.Force, reduces bool) *rig {
	r := newRig(t, retarget(func(t *launch.Target) {
		t.Force, t.Fragments = force, maps.Clone(t.Fragments)
		for dtype, fragment := range t.Fragments {
			fragment.Reduces = reduces
			t.Fragments[dtype] = fragment
		}
	}))
	t.Cleanup(func() {
		if !t.Failed() {
			r.requireRan(force.Kernel)
		}
	})
	return r
}

// These share a pipeline, whose loads are aligned.
func TestEveryAttentionKernelAroundItsEdges(t *testing.T) {
	eachAttentionKernel(t, func(_ *testing.T, force func(int) *rig, dtype tensor.DType) {
		const width, columns = 16, 8
		for _, parts := range []int{1, 3} {
			r := force(parts)
			for _, c := range []struct{ queries, keys int }{{1, 1}, {1, 130}, {33, 64}, {43, 65}, {70, 17}, {2, 0}} {
				a := attending{q: r.changed(dtype, dense, times(4), 2, 3, c.queries, width), causal: c.keys != 64}
				a.k, a.v = r.random(dtype, dense, 2, 1, c.keys, width), r.random(dtype, dense, 2, 1, c.keys, columns)
				r.attend(a, dtype, dense)
			}

			// What lies beyond a length is never read.
			const keys = 90
			lengths := []float64{keys + 5, 41, 0, -1}
			cached := func(width int) twin {
				return r.changed(dtype, dense, func(i int, x float64) float64 {
					if float64(i/width%keys) >= lengths[i/width/keys] {
						return math.NaN()
					}
					return x
				}, len(lengths), keys, width)
			}
			q := r.random(dtype, dense, 5, width)
			r.attend(attending{q: q, k: cached(width), v: cached(columns), lengths: r.values(tensor.I32, lengths, len(lengths)), causal: true}, dtype, dense)

			// Scores that climb or fall by far more than f16's range keep moving each row's top.
			climbing := r.changed(dtype, dense, func(i int, x float64) float64 { return x + float64(i/width)/3 }, keys, width)
			r.attend(attending{q: r.changed(dtype, dense, times(3), 9, width), k: climbing, v: r.random(dtype, dense, keys, columns)}, dtype, dense)
		}
	})
}

// These share a pipeline too, with a mask, and no aligned load or store.
func TestEveryAttentionKernelWithStridesAndMasks(t *testing.T) {
	eachAttentionKernel(t, func(t *testing.T, force func(int) *rig, dtype tensor.DType) {
		const queries, keys, width, columns = 19, 45, 7, 5
		r := force(2)
		a := attending{
			q: r.random(dtype, form{steps: []int{1, -1, 2}, guard: 1}, 2, queries, width),
			k: r.random(dtype, form{order: []int{1, 0}}, keys, width), v: r.random(dtype, form{steps: []int{-1, -1}}, keys, columns),
		}
		backward := form{order: []int{2, 0, 1}, steps: []int{1, 1, -1}, guard: 3}
		// Rows are hidden wholly, at their start, at their end, and by the lowest f32 that some libraries use for -Inf.
		a.mask = r.changed(tensor.F32, form{order: []int{1, 0}}, func(i int, x float64) float64 {
			switch query, key := i/keys, i%keys; {
			case query == 0, query == 1 && key < 40, query == 2 && key > 3:
				return math.Inf(-1)
			case query == 3 && key != 30:
				return -math.MaxFloat32
			}
			return 3 * x
		}, queries, keys)
		for _, scale := range []float64{2, -2, 0} {
			a.scale, a.causal = &scale, scale < 0
			r.attend(a, tensor.F32, backward)
		}

		for _, special := range []float64{math.NaN(), math.Inf(1)} {
			a.mask = r.changed(tensor.F32, dense, func(i int, x float64) float64 { return []float64{special, x}[min(max(i-30, 30-i), 1)] }, queries, keys)
			r.attend(a, tensor.F32, backward)
			require.True(t, math.IsNaN(a.want(tensor.F32).Float64s()[0]))
		}

		// A row of that lowest value throughout is an even mean.
		a.mask = r.values(tensor.F32, []float64{-math.MaxFloat32}, 1)
		out := r.poisoned(tensor.F32, backward, tensor.Shape{2, queries, columns})
		must(ops.Attention(r.s, a.q.Tensor, a.k.Tensor, a.v.Tensor, append(a.options(), ops.Into(out.Tensor))...))
		a.mask = twin{}
		r.expect(out, a.want(tensor.F32))
	})
}

// NaN lies beside each row, in the same word as its last element.
func TestAttentionReadsNothingBeyondAnOddWidth(t *testing.T) {
	t.Parallel()
	r, padded := newRig(t), form{pad: 1, guard: 1}
	a := attending{q: r.random(tensor.F32, padded, 3, 63), k: r.random(tensor.BF16, padded, 9, 63), v: r.random(tensor.F16, padded, 9, 63)}
	r.attend(a, tensor.F16, padded)
}

// A CPU driver takes seconds to compile each of these, so it takes few.
func TestAttentionOnDrawnCalls(t *testing.T) {
	t.Parallel()
	calls := map[bool]int{true: 3, false: 48}[target.CPU]
	for call := range calls {
		t.Run(fmt.Sprint(call), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			d := drawer{rand.New(rand.NewPCG(2, uint64(call))), r.s}
			dtype, batch := floats[(call+1)%len(floats)], tensor.Shape{1 + d.IntN(2), 1 + d.IntN(3)}
			width := []int{256, 40, 100, 32, 64, 80, 128, 1, 192, 96, 255}[call%11]
			queries, keys, shared := oneOf(d, 1, 3, 20+d.IntN(60)), 1+d.IntN(400), d.part(batch)
			lying := func() form {
				return oneOf(d, dense, dense, form{order: []int{0, 2, 1, 3}}, form{order: d.Perm(4), guard: 1})
			}
			a := attending{
				q:      r.changed(oneOf(d, dtype, dtype, dtype, tensor.F32), lying(), times(3), slices.Concat(batch, []int{queries, width})...),
				k:      r.random(dtype, lying(), slices.Concat(shared, []int{keys, width})...),
				v:      r.random(dtype, lying(), slices.Concat(shared, []int{keys, oneOf(d, width, 1+d.IntN(256))})...),
				causal: d.oneIn(2),
			}
			if d.oneIn(3) {
				a.mask = r.random(oneOf(d, floats...), dense, d.part(slices.Concat(batch, []int{queries, keys}))...)
			}
			r.attend(a, oneOf(d, dtype, tensor.F32), lying())
		})
	}
}

func TestAttentionWithinTinyLimits(t *testing.T) {
	t.Parallel()
	for name, lower := range map[string]func(*launch.Limits){
		"range": func(l *launch.Limits) { l.Range = 4096 },
		"loop":  func(l *launch.Limits) { l.Loop = 256 },
		"cost":  func(l *launch.Limits) { l.Cost = 1 << 17 },
		"index": func(l *launch.Limits) { l.Index = 6 },
	} {
		r := newRig(t, retarget(func(t *launch.Target) { lower(&t.Limits) }))
		a := attending{q: r.random(tensor.F32, dense, 2, 3, 7, 16), v: r.random(tensor.F32, dense, 2, 1, 600, 8), causal: true}
		a.k, a.lengths = r.random(tensor.F32, dense, 2, 1, 600, 16), r.values(tensor.I32, []float64{600, 259}, 2, 1)
		r.attend(a, tensor.F32, dense)
		require.Greater(t, len(r.ran.Steps), 2, name)
		if name == "range" { // a key's elements, and a result's, lie too far apart to bind
			a.k = r.random(tensor.F32, form{order: []int{0, 1, 3, 2}}, 2, 1, 600, 16)
			r.attend(a, tensor.F32, form{order: []int{3, 0, 1, 2}, pad: 9})
		}
	}
}

func TestOneProgramAttendsAtEveryLength(t *testing.T) {
	t.Parallel()
	const capacity = 700
	r := newRig(t)
	a := attending{q: r.random(tensor.F32, dense, 4, 1, 16), k: r.random(tensor.F32, dense, capacity, 16), v: r.random(tensor.F32, dense, capacity, 8)}
	length, out := must(engine.Zeros(r.s, tensor.I32)), must(engine.Zeros(r.s, tensor.F32, 4, 1, 8))
	program := must(shared.Record(background, nil, func(s *engine.Stream, _ []*engine.Tensor) error {
		g := expr.On(s)
		return g.Store(out, g.Of(a.q.Tensor).Attention(g.Of(a.k.Tensor), g.Of(a.v.Tensor), expr.Attending{KeyLengths: g.Of(length)}))
	}))
	defer program.Close()
	for _, n := range []int32{1, 0, 2, 65, 333, capacity} {
		require.NoError(t, engine.Write(r.s, length, []int32{n}))
		require.NoError(t, program.Run(r.s))
		a.lengths = r.values(tensor.I32, []float64{float64(n)})
		r.agrees(a.want(tensor.F32), out)
	}
}

func TestAttentionMayReplaceItsQueries(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	x := r.random(tensor.F32, dense, 40, 16)
	g, how := expr.On(r.s), expr.Attending{Mask: expr.Float(5), KeyLengths: expr.Int(38), Causal: true, Scale: 2}
	require.NoError(t, g.Store(x.Tensor, g.Of(x.Tensor).Attention(g.Of(x.Tensor), g.Of(x.Tensor), how)))
	a := attending{q: x, k: x, v: x, mask: r.values(tensor.F32, []float64{5}), lengths: r.values(tensor.I32, []float64{38}), causal: true, scale: &how.Scale}
	r.expect(x, a.want(tensor.F32))
}

func TestAttentionNeverStoresItsScores(t *testing.T) {
	t.Parallel()
	const length = 1 << 15
	for _, device := range knownDevices() {
		scratch := 0
		s := planOnly(device, func(p *launch.Plan) { scratch = slices.Max(append(p.Scratch, 0)) })
		x := must(engine.Zeros(s, tensor.F16, length, 64))
		must(ops.Attention(s, x, x, x))
		require.Less(t, scratch, length*length/16, device.Device)
		require.NoError(t, s.Close())
	}
}

func TestBadAttentionNamesItsCause(t *testing.T) {
	r := newRig(t)
	f := func(shape ...int) *engine.Tensor { return must(engine.Zeros(r.s, tensor.F32, shape...)) }
	x, whole, endless := f(3, 4), must(engine.Zeros(r.s, tensor.I32, 3, 4)), must(f(1, 4).Broadcast(1<<30+1, 4))
	for _, c := range []struct {
		q, k, v *engine.Tensor
		option  ops.Option
		kind    error
		says    string
	}{
		{x, nil, x, ops.Option{}, engine.ErrArgument, "attention: k is nil"},
		{f(4), x, x, ops.Option{}, tensor.ErrShape, "each needs at least two axes"},
		{x, f(3, 5), x, ops.Option{}, tensor.ErrShape, "the widths of q and k differ: q is [3 4], k is [3 5]"},
		{x, x, f(2, 4), ops.Option{}, tensor.ErrShape, "numbers of keys and values differ"},
		{f(2, 3, 4), f(3, 3, 4), x, ops.Option{}, tensor.ErrShape, "the leading axes differ"},
		{f(3, 0), f(3, 0), x, ops.Option{}, tensor.ErrShape, "the width is 0"},
		{f(1, 257), f(3, 257), x, ops.Option{}, engine.ErrLimit, "at most 256 wide"},
		{x, endless, endless, ops.Option{}, engine.ErrLimit, "the most queries or keys is 1073741824"},
		{x, x, whole, ops.Option{}, tensor.ErrType, "v is i32"},
		{x, x, x, ops.Mask(x), tensor.ErrShape, "the mask does not fit"},
		{x, x, x, ops.Mask(whole), tensor.ErrType, "the mask is i32"},
		{x, x, x, ops.KeyLengths(x), tensor.ErrType, "they must be i32"},
		{x, x, x, ops.KeyLengths(whole), tensor.ErrShape, "the key lengths, [3 4], do not fit"},
		{x, x, x, ops.Alpha(2), ops.ErrOption, "Alpha does not apply"},
	} {
		_, err := ops.Attention(r.s, c.q, c.k, c.v, c.option)
		require.ErrorIs(t, err, c.kind)
		require.ErrorContains(t, err, c.says)
	}
	require.Equal(t, tensor.Shape{3, 0}, must(ops.Attention(r.s, x, x, f(3, 0))).Shape())
	require.Equal(t, tensor.Shape{0, 4}, must(ops.Attention(r.s, f(0, 4), x, x)).Shape())
}

func TestKeyLengthsAlignWithTheFirstAxes(t *testing.T) {
	r := newRig(t)
	// With equal scores, a result is the mean of the values that its query sees: here of 0, 2, 4 and 6.
	same, values := r.filled(tensor.F32, 1, 2, 2, 4, 1), r.values(tensor.F32, []float64{0, 2, 4, 6}, 4, 1).Tensor
	attend := func(q *engine.Tensor, options ...ops.Option) []float64 {
		return r.read(must(ops.Attention(r.s, q, same, values, append(options, ops.KeyLengths(r.words(2, 4)))...)))
	}
	last := must(same.Slice(tensor.All(), tensor.All(), tensor.From(-1)))
	require.InDeltaSlice(t, []float64{1, 1, 3, 3}, attend(last), 1e-5)
	require.InDeltaSlice(t, []float64{1, 1, 3, 3}, attend(last, ops.Causal()), 1e-5)
	padded, whole := []float64{0, 1, 1, 1}, []float64{0, 1, 2, 3}
	require.InDeltaSlice(t, slices.Concat(padded, padded, whole, whole), attend(same, ops.Causal()), 1e-5)
}
