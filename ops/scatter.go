package ops

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/fused"
	"github.com/vktensor/vktensor/tensor"
)

// ScatterAdd returns x with values added to the slices along an axis that the integer indices name, as numpy.add.at
// does. It is the inverse of [Gather], to whose shape values broadcasts. An index may occur many times; the
// result is the same on every run. One out of range adds nothing, and nor does a negative one without [FromEnd].
//
// The result has x's type. Floats accumulate in f32. Integers, which take only integer values, wrap.
//
// Options: [Into], which must have x's type, and [FromEnd].
func ScatterAdd(s *engine.Stream, x, indices, values *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	sc := scatter{call: call{stream: s, name: "scatter-add"}}
	err := cmp.Or(sc.apply(options, optInto|optFromEnd), isOperand("x", x), isOperand("indices", indices), isOperand("values", values))
	if err == nil {
		values, err = sc.check(x, indices, values, axis)
	}
	if err != nil {
		return nil, sc.fail(err)
	}
	out, err := sc.queue(x, indices, values)
	if err != nil {
		return nil, sc.fail(err)
	}
	return out, nil
}

// scatter sorts the indices, takes the running sums of the values that share each, and gathers the last of those.
// No order of arrival matters, and one popular index costs no more than many rare ones.
type scatter struct {
	call
	axis    int
	entries int // along it
}

// mostSorted is how many indices are taken at a time. Their sort fits the smallest binding that Vulkan allows.
const mostSorted = 1 << 23

// check returns the values, broadcast.
func (sc *scatter) check(x, indices, values *engine.Tensor, axis int) (_ *engine.Tensor, err error) {
	if sc.axis, err = x.Layout().Axis(axis); err != nil {
		return nil, err
	}
	out, err := sc.output(x.DType()).shaped(x.Shape())
	switch sc.entries = x.Layout().Size(sc.axis); {
	case err != nil:
		return nil, err
	case out.dtype != x.DType():
		return nil, fault.New(tensor.ErrType, "x is %v, but the output is %v", x.DType(), out.dtype)
	case out.layout.Overlaps():
		return nil, fault.New(tensor.ErrShape, "cannot write to the view %v: its elements overlap", out.layout)
	case indices.DType().IsFloat():
		return nil, fault.New(tensor.ErrType, "the indices are %v, not integers", indices.DType())
	case values.DType().IsFloat() && !x.DType().IsFloat():
		return nil, fault.New(tensor.ErrType, "cannot add %v values to %v; cast one of them", values.DType(), x.DType())
	case sc.entries > math.MaxInt32:
		return nil, fault.New(engine.ErrLimit, "axis %d has size %d, which is beyond i32", sc.axis, sc.entries)
	}
	values, err = values.Broadcast(slices.Replace(x.Shape(), sc.axis, sc.axis+1, indices.Shape()...)...)
	if err != nil {
		return nil, fmt.Errorf("the values do not suit x, %v, and the indices, %v: %w", x.Shape(), indices.Shape(), err)
	}
	return values, nil
}

func (sc *scatter) queue(x, indices, values *engine.Tensor) (*engine.Tensor, error) {
	count, final := indices.Layout().Count(), []Option{OutType(x.DType())}
	if sc.into != nil {
		final = []Option{Into(sc.into)}
	}
	if count == 0 || x.Layout().Count() == 0 {
		return Copy(sc.stream, x, final...)
	}
	var held temporaries
	defer held.release()
	if sc.has(optFromEnd) {
		indices = held.take(sc.fromStart(indices))
	}
	shape := x.Shape()
	shape[sc.axis] = count
	indices = held.reshaped(sc.stream, indices, count)
	if x.DType().IsFloat() && !values.DType().IsFloat() {
		values = held.take(Cast(sc.stream, values, tensor.F32))
	}
	values = held.reshaped(sc.stream, values, shape...)

	for start := 0; held.err == nil; start += mostSorted {
		totals := held.take(sc.totals(indices, values, tensor.Between(start, min(start+mostSorted, count))))
		if held.err == nil && start+mostSorted >= count {
			return Add(sc.stream, x, totals, final...)
		}
		x = held.take(Add(sc.stream, x, totals, Into(totals)))
	}
	return nil, held.err
}

// fromStart returns i32 indices of which the negative ones are counted from the end.
func (sc *scatter) fromStart(indices *engine.Tensor) (*engine.Tensor, error) {
	index, zero, entries := formula.Term{}, formula.Term{Kind: formula.Literal}, formula.Term{Kind: formula.Literal, Index: 1}
	result := func(step uint8) formula.Term { return formula.Term{Kind: formula.Result, Index: step} }
	f := fused.Call{Formula: formula.Identity(indices.DType()), Shape: indices.Shape()}
	f.Inputs[0], f.Literals[entries.Index] = indices, float64(sc.entries)
	f.Formula.Literals[zero.Index], f.Formula.Literals[entries.Index] = tensor.I32, tensor.I32
	f.Formula.Steps[0] = formula.NewStep(function.Less, tensor.U8, index, zero)
	f.Formula.Steps[1] = formula.NewStep(function.Add, tensor.I32, index, entries)
	f.Formula.Steps[2] = formula.NewStep(function.Where, tensor.I32, result(0), result(1), index)
	f.Formula.Value = result(2)
	own := call{stream: sc.stream, name: sc.name}
	return own.fused(&f)
}

// totals returns what some of the indices add to each of x's elements, in f32 or i32.
func (sc *scatter) totals(indices, values *engine.Tensor, some tensor.Range) (*engine.Tensor, error) {
	var held temporaries
	defer held.release()
	indices = held.take(indices.Slice(some))
	values = held.take(values.Slice(append(make([]tensor.Range, sc.axis), some)...))
	if indices.DType() != tensor.I32 {
		indices = held.take(Cast(sc.stream, indices, tensor.I32))
	}
	keys, order, err := TopKAlong(sc.stream, indices, indices.Layout().Count(), 0, Smallest())
	keys, order = held.take(keys, err), held.take(order, err)

	scan, search := call{stream: sc.stream, name: sc.name}, call{stream: sc.stream, name: sc.name}
	sorted := held.take(Gather(sc.stream, values, order, sc.axis))
	if scan.outType = tensor.Promote(sumType(sorted.DType()), tensor.I32); scan.outType == sorted.DType() {
		scan.into = sorted
	}
	sums := held.take(scan.scan(sorted, keys, sc.axis))
	ends := held.take(search.count(sc.entries, keys))
	if held.err != nil {
		return nil, held.err
	}
	return Gather(sc.stream, sums, ends, sc.axis) // -1 gives zeros
}
