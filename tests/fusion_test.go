package tests

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/expr"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
)

// dispatches checks a value, and returns how many it took. The engine must be the test's own.
func (r *rig) dispatches(l lazy) int {
	r.t.Helper()
	require.NoError(r.t, r.s.Wait())
	before := r.s.Engine().Stats().Dispatches
	r.evaluates(l)
	return r.s.Engine().Stats().Dispatches - before
}

func TestWhatIsOneDispatch(t *testing.T) {
	t.Parallel()
	r := rigOn(t, open(t))
	a, b := r.lazy(r.random(tensor.F16, dense, 8, 64)), r.lazy(r.random(tensor.F16, dense, 8, 64))
	require.Equal(t, 1, r.dispatches(step("silu(a)*b + a", a, b)))

	left := r.lazy(r.random(tensor.F32, form{order: []int{5, 3, 1, 0, 2, 4}}, 3, 1, 2, 1, 4, 5))
	right := r.lazy(r.random(tensor.U8, form{steps: []int{-1, 1, 2, 1, 1}}, 2, 1, 3, 4, 5))
	require.Equal(t, 1, r.dispatches(step("exp(-(a-b)*(a-b))", left, right)), "6-D, broadcast and strided")
	require.Equal(t, 1, r.dispatches(step("abs(a-b)", left, right).reduced("argmin", 1, -1)), "a run and its reduction")
	require.Equal(t, 1, r.dispatches(step("a*b", step("a+1", a).viewed(unsqueezed), step("a-1", b).viewed(unsqueezed))), "views within a run")
	require.Equal(t, 2, r.dispatches(step("exp(a-b)*c", a, a.reduced("max", -1), b)), "a reduction, and then a run")
}

func TestWhatFoldsIntoAProduct(t *testing.T) {
	t.Parallel()
	r := rigOn(t, open(t))
	x, w := r.wholes(tensor.F32, dense, 9, 12), r.wholes(tensor.F32, dense, 12, 7)
	bias, residual := r.lazy(r.random(tensor.F32, dense, 7)), r.lazy(r.random(tensor.F32, form{order: []int{1, 0}}, 9, 7))
	product := lazy{
		r.lazy(x).MatMul(r.lazy(w).Value),
		must(reference.MatMul(reference.Product{A: x.of(), B: w.of(), Alpha: 1}, reference.Output{DType: tensor.F32})).Term(),
	}
	for text, want := range map[string]int{
		"gelu(a + b + c)":                 1,
		"f16(clamp(relu(a/4 - c), 1, 5))": 1,
		"c + (b + 0.5*a)":                 1,
		"b - a":                           2,
		"relu(a) + c":                     2,
		"a*a + b":                         2,
		"relu(f16(a + b))":                2,
	} {
		require.Equal(t, want, r.dispatches(step(text, product, bias, residual)), text)
	}
}

func TestANewScalarNeitherPlansNorCompiles(t *testing.T) {
	t.Parallel()
	r := rigOn(t, open(t))
	x := r.lazy(r.random(tensor.F32, dense, 5, 8))
	var first engine.Stats
	for i, c := range []struct{ real, whole float64 }{{0.3, 3}, {0, 0}, {1, 1}, {2, 2}, {-1e20, -7}} {
		real, whole := lazy{expr.Float(c.real), reference.Float(c.real)}, lazy{expr.Int(int(c.whole)), reference.Int(int(c.whole))}
		v := step("pow(a*b, c) + b*c", x, real, whole)
		r.evaluates(v)
		r.evaluates(v.reduced("min", 0))
		if i == 0 {
			first = r.s.Engine().Stats()
		}
	}
	last := r.s.Engine().Stats()
	require.Equal(t, first.Plans, last.Plans)
	require.Equal(t, first.Pipelines, last.Pipelines)
}

func TestFiftyAdditionsHoldLittleMemory(t *testing.T) {
	t.Parallel()
	const count, additions = 1 << 18, 50 // of f32: 1 MiB
	// chain makes a lazy chain, in which each step also passes through then.
	chain := func(then func(expr.Value) expr.Value) func(*engine.Stream, *engine.Tensor) (*engine.Tensor, error) {
		return func(s *engine.Stream, x *engine.Tensor) (*engine.Tensor, error) {
			g := expr.On(s)
			sum := g.Of(x)
			for range additions {
				sum = then(sum.Add(g.Of(x)))
			}
			return g.Eval(sum)
		}
	}
	for name, add := range map[string]func(*engine.Stream, *engine.Tensor) (*engine.Tensor, error){
		"fused":  chain(func(v expr.Value) expr.Value { return v }),
		"stored": chain(func(v expr.Value) expr.Value { return expr.Concat(0, v) }),
		"eager": func(s *engine.Stream, x *engine.Tensor) (*engine.Tensor, error) {
			sum := must(ops.Add(s, x, x))
			for range additions - 2 {
				next := must(ops.Add(s, sum, x))
				sum.Release()
				sum = next
			}
			return ops.Add(s, sum, x)
		},
	} {
		for _, recorded := range []bool{false, true} {
			e := open(t)
			r := rigOn(t, e)
			x := must(engine.Upload(r.s, slices.Repeat([]float32{1}, count), count))
			if recorded {
				program := must(e.Record(background, nil, func(s *engine.Stream, _ []*engine.Tensor) error {
					return errorOf(ops.Copy(s, must(add(s, x)), ops.Into(x)))
				}))
				require.NoError(t, program.Run(r.s))
			} else {
				x = must(add(r.s, x))
			}
			require.True(t, slices.Equal(slices.Repeat([]float64{additions + 1}, count), r.read(x)), name)
			require.Less(t, e.Stats().PeakBytes, 4<<20, "%s, recorded: %t", name, recorded)
		}
	}
}

// A temporary that takes another's memory must start as zeros on each run, and wait for that one's readers.
func TestProgramsReuseTemporariesSafely(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	x, out := r.values(tensor.F32, []float64{1, 2, 3, 4}, 4), r.poisoned(tensor.F32, dense, tensor.Shape{4})
	program := must(shared.Record(background, nil, func(s *engine.Stream, _ []*engine.Tensor) error {
		first := must(ops.Mul(s, x.Tensor, 10))
		kept := must(ops.Add(s, first, 1))
		view := must(kept.Slice(tensor.All().Step(-1)))
		first.Release()
		half := must(engine.Zeros(s, tensor.F32, 4))
		must(ops.Copy(s, 100, ops.Into(must(half.Slice(tensor.Between(0, 2))))))
		return errorOf(ops.Add(s, view, half, ops.Into(out.Tensor)))
	}))
	defer program.Close()
	for range 2 {
		require.NoError(t, program.Run(r.s))
		require.Equal(t, []float64{141, 131, 21, 11}, r.read(out.Tensor))
	}
}

func TestABadStepIsNamedAndQueuesNothing(t *testing.T) {
	t.Parallel()
	queued := 0
	s := shared.NewStream(background, func(s *settings.Stream) { s.Observe = func(*launch.Plan) { queued++ } })
	defer s.Close()
	g := expr.On(s)
	f := func(shape ...int) expr.Value { return g.From(engine.Zeros(s, tensor.F32, shape...)).Exp().Softmax(0) }
	released := must(engine.Zeros(s, tensor.F32, 2))
	stale := g.Of(released)
	released.Release()
	first, second := f(13).Add(f(17)), f(2).Permute(1)
	for _, c := range []struct {
		v    expr.Value
		kind error
		says string
	}{
		{first.Exp().Sum(), tensor.ErrShape, "Add(f32[13], f32[17]): shapes [13] and [17] do not broadcast"},
		{second.Mul(first), tensor.ErrShape, "Add(f32[13], f32[17])"},
		{second, tensor.ErrShape, "fusion_test.go:"},
		{f(2, 3).MatMul(f(4, 2)), tensor.ErrShape, "MatMul(f32[2 3], f32[4 2]): matmul: inner sizes differ"},
		{f(2, 3).Mean(2), tensor.ErrShape, "Mean(f32[2 3]): mean: axis 2 is out of range"},
		{f(2, 0).ArgMax(1), tensor.ErrShape, "empty axis"},
		{f(2, 3).Reshape(4), tensor.ErrShape, "Reshape(f32[2 3])"},
		{f(2, 3).Squeeze(0), tensor.ErrShape, "does not have size 1"},
		{f(2, 3).Unsqueeze(3), tensor.ErrShape, "out of range"},
		{f(5).Windows(0, 6, 1), tensor.ErrShape, "Windows(f32[5])"},
		{f(2).Cast(99), tensor.ErrType, "Cast(f32[2])"},
		{f(2).Gather(f(2), 0), tensor.ErrType, "indices are f32"},
		{f(2).Add(expr.Int(1 << 40)), tensor.ErrType, "does not fit in i32"},
		{f(2).Add(expr.Value{}), engine.ErrArgument, "operand 2 is the zero Value"},
		{f(2).Add(g.Of(nil)), engine.ErrArgument, "the tensor is nil"},
		{f(2).Add(g.From(engine.Zeros(s, tensor.F32, -1))), tensor.ErrShape, "From"},
		{f(2).Add(stale), engine.ErrReleased, "released"},
		{expr.Concat(0), engine.ErrArgument, "Concat"},
		{expr.Value{}, engine.ErrArgument, "zero value"},
	} {
		_, err := g.EvalAll(f(2), c.v)
		require.ErrorIs(t, err, c.kind, c.says)
		require.ErrorContains(t, err, c.says)
	}
	require.ErrorIs(t, g.Store(must(engine.Zeros(s, tensor.F32, 3)), f(2)), tensor.ErrShape)
	require.ErrorIs(t, g.Store(nil, f(2)), engine.ErrArgument)
	require.ErrorIs(t, errorOf(expr.On(nil).Eval(f(2))), engine.ErrArgument)
	require.Zero(t, queued)

	var failure *expr.Error
	require.ErrorAs(t, first.Err(), &failure)
	require.Equal(t, "Add(f32[13], f32[17])", failure.Step)
	require.Nil(t, first.Shape())
}

// Drivers regroup sums and products unless they are told not to, which here would change every digit.
func TestStepsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	a, b, c := r.vector(tensor.F32, []float64{1}), r.vector(tensor.F32, []float64{0x1p30}), r.vector(tensor.F32, []float64{1 + 0x1p-23})
	for text, want := range map[string]float64{"(a + b) - b": 0, "(a + 1e10) - 1e10": 0, "c*c - f32(c*c)": 0, "(b - b*a) + c": 1 + 0x1p-23, "b*b*b*b*1e-30*1e-30 > 0": 1} {
		require.Equal(t, []float64{want}, r.read(must(expr.On(r.s).Eval(step(text, a, b, c).Value))), text)
	}
}
