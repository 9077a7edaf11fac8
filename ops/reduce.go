package ops

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/fused"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/tensor"
)

// Mean returns the mean of x along the given axes, or along all of them if axes is nil.
// Integers are summed exactly, and give f32. The mean of no elements is NaN.
//
// Options: [Into], [OutType], [KeepAxes].
func Mean(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.Mean, x, axes, options)
}

// Prod multiplies x's elements along the axes. Floats are multiplied in f32 and keep their type. Integers
// give i32. A product that does not fit in it is [ErrOverflow]; into a float type, such a one is taken in f32.
// The product of no elements is 1. It takes the options of [Mean].
func Prod(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.Prod, x, axes, options)
}

// ReduceMax returns the largest element along the axes, or NaN if there is one. An empty axis is an error. It takes the options of [Mean].
func ReduceMax(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.Max, x, axes, options)
}

// ReduceMin is [ReduceMax] for the smallest.
func ReduceMin(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.Min, x, axes, options)
}

// ArgMax returns, as i32, the index of the first NaN along the axes, or else of the first largest
// element. Several axes count as one, in row-major order. An empty axis is an error.
//
// Options: [Into], which must be i32, and [KeepAxes].
func ArgMax(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.ArgMax, x, axes, options)
}

// ArgMin is [ArgMax] for the smallest.
func ArgMin(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.ArgMin, x, axes, options)
}

// Variance returns the mean square distance from the mean along the axes: it divides by n. A large mean
// costs it no digits. Integers give f32, and no elements give NaN. It takes the options of [Mean].
func Variance(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.Variance, x, axes, options)
}

// LogSumExp returns log Σ exp(x) along the axes, without overflow. Integers give f32,
// and no elements give -Inf. It takes the options of [Mean].
func LogSumExp(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	return reduce(s, fused.LogSumExp, x, axes, options)
}

// reducer is how a reduction takes floats and integers.
type reducer struct {
	name           string
	real, integer  reduction.Operator
	result         func(tensor.DType) tensor.DType
	needsElements  bool
	givesPositions bool
}

func sameType(dtype tensor.DType) tensor.DType { return dtype }
func indexType(tensor.DType) tensor.DType      { return tensor.I32 }

var reducers = [...]reducer{
	fused.Sum:       {name: "sum", real: reduction.RealSum, integer: reduction.WideSum, result: sumType},
	fused.Mean:      {name: "mean", real: reduction.RealMean, integer: reduction.WideSum, result: realType},
	fused.Prod:      {name: "prod", real: reduction.RealProduct, integer: reduction.IntegerProduct, result: sumType},
	fused.Max:       {name: "max", real: reduction.RealMax, integer: reduction.IntegerMax, result: sameType, needsElements: true},
	fused.Min:       {name: "min", real: reduction.RealMin, integer: reduction.IntegerMin, result: sameType, needsElements: true},
	fused.ArgMax:    {name: "argmax", real: reduction.FirstLargest, integer: reduction.FirstLargest, result: indexType, needsElements: true, givesPositions: true},
	fused.ArgMin:    {name: "argmin", real: reduction.FirstSmallest, integer: reduction.FirstSmallest, result: indexType, needsElements: true, givesPositions: true},
	fused.Variance:  {name: "variance", real: reduction.Variance, integer: reduction.Variance, result: realType},
	fused.LogSumExp: {name: "logsumexp", real: reduction.LogSumExp, integer: reduction.LogSumExp, result: realType},
}

func reduce(s *engine.Stream, kind fused.Reduction, x *engine.Tensor, axes []int, options []Option) (*engine.Tensor, error) {
	c := call{stream: s, name: reducers[kind].name}
	if err := cmp.Or(c.apply(options, outputOptions|optKeepAxes), isOperand("x", x)); err != nil {
		return nil, c.fail(err)
	}
	f := fused.Call{Formula: formula.Identity(x.DType()), Shape: x.Shape(), Reduction: kind, Axes: axes, KeepAxes: c.has(optKeepAxes)}
	f.Inputs[0] = x
	return c.fused(&f)
}

// reducedKey is a formula's reduction.
type reducedKey struct {
	formulaKey
	reduce   reduction.Reduce
	axes     axisSet
	keepAxes bool
}

var reducedCache = newCache[reducedKey]()

func (c *call) reduction(k formulaKey, f *fused.Call) (*prepared, error) {
	axes, err := axisSetOf(k.over, f.Axes)
	if err != nil {
		return nil, err
	}
	r, dtype, terms := &reducers[f.Reduction], f.Formula.DType(), axes.count(k.over)
	k.out = c.output(r.result(dtype))
	switch {
	case r.needsElements && terms == 0:
		return nil, fault.New(tensor.ErrShape, "it has no value over an empty axis, of shape %v", f.Shape)
	case r.givesPositions && terms > math.MaxInt32:
		return nil, fault.New(engine.ErrLimit, "the %d elements of shape %v have indices beyond i32", terms, f.Shape)
	case r.givesPositions && k.out.dtype != tensor.I32:
		return nil, fault.New(tensor.ErrType, "indices are i32, but the output is %v", k.out.dtype)
	}
	affine := epilogue.AffineCall{Alpha: 1, Out: k.out.dtype, IntegerTerms: !r.result(dtype).IsFloat(), Finish: c.saturating(k.out.dtype)}
	if f.Reduction == fused.Mean {
		affine.Alpha = 1 / float64(terms) // of no elements, 0 × Inf is NaN
	}
	reduce := reduction.Reduce{Operator: r.integer, Epilogue: affine.Bind(&c.scalars)}
	if dtype.IsFloat() {
		reduce.Operator = r.real
	}
	if reduce.Operator == reduction.RealMean && dtype == tensor.F16 { // whose sums cannot pass f32
		reduce.Operator = reduction.RealSum
	}
	reduce.Epilogue.Checked = reduce.Epilogue.Checked && (f.Reduction == fused.Sum || f.Reduction == fused.Prod)
	return reducedCache.get(reducedKey{k, reduce, axes, f.KeepAxes})
}

func (k reducedKey) prepare() (*prepared, error) {
	s, _ := k.space()
	out, err := k.axes.reduce(&s, k.out, k.keepAxes)
	if err != nil {
		return nil, err
	}
	return newPrepared(k.name, reduction.Fused{Reduce: k.reduce, Formula: &k.formula}, s, out), nil
}
