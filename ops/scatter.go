package ops

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// ScatterAdd returns x with values added to the slices along an axis that the integer indices name, as numpy.add.at
// does. It is the inverse of [Gather], to whose shape values broadcasts. An index may occur many times; the
// result is the same on every run. A negative one counts from the end. One out of range is [ErrIndex], at the
// stream's next wait or read.
//
// The result has x's type. Floats accumulate in f32. Integers, which take only integer
// values, are summed exactly, and a result that does not fit is [ErrOverflow].
//
// Options: [Into], which must have x's type, and [SkipOutOfRange].
func ScatterAdd(s *engine.Stream, x, indices, values *engine.Tensor, axis int, options ...Option) (*engine.Tensor, error) {
	sc := scatter{call: call{stream: s, name: scatterName}}
	err := cmp.Or(sc.apply(options, optInto|optSkip), isOperand("x", x), isOperand("indices", indices), isOperand("values", values))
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

const scatterName = "scatter-add"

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

// part returns a call for one of its steps.
func (sc *scatter) part() *call { return &call{stream: sc.stream, name: sc.name} }

func (sc *scatter) queue(x, indices, values *engine.Tensor) (*engine.Tensor, error) {
	var held temporaries
	defer held.release()
	count, check := indices.Layout().Count(), sc.part()
	check.given = sc.given & optSkip
	keys := held.reshaped(sc.stream, held.take(check.entryNumbers(indices, sc.entries)), count)
	if held.err != nil {
		return nil, held.err
	}
	if count == 0 || x.Layout().Count() == 0 {
		return Copy(sc.stream, x, sc.destination(x))
	}
	shape := x.Shape()
	shape[sc.axis] = count
	if x.DType().IsFloat() && !values.DType().IsFloat() {
		values = held.take(Cast(sc.stream, values, tensor.F32))
	}
	values = held.reshaped(sc.stream, values, shape...)
	switch {
	case held.err != nil:
		return nil, held.err
	case x.DType().IsFloat():
		return sc.addFloats(x, keys, values)
	}
	return sc.addIntegers(x, keys, values)
}

// destination returns the option for the step that writes the result.
func (sc *scatter) destination(x *engine.Tensor) Option {
	if sc.into != nil {
		return Into(sc.into)
	}
	return OutType(x.DType())
}

// sortedValues is up to mostSorted of the keys, in order, with their values.
type sortedValues struct {
	keys, values *engine.Tensor
	ends         *engine.Tensor // for each entry, its last place among the keys, or else one out of range
}

// sort takes the keys and values from start on. held gets what it makes.
func (sc *scatter) sort(held *temporaries, keys, values *engine.Tensor, start int) (sorted sortedValues) {
	some := tensor.Between(start, min(start+mostSorted, keys.Layout().Count()))
	keys = held.take(keys.Slice(some))
	values = held.take(values.Slice(append(make([]tensor.Range, sc.axis), some)...))
	keys, order, err := TopKAlong(sc.stream, keys, keys.Layout().Count(), 0, Smallest())
	sorted.keys, order = held.take(keys, err), held.take(order, err)
	sorted.values = held.take(Gather(sc.stream, values, order, sc.axis, SkipOutOfRange()))
	if held.err == nil {
		sorted.ends = held.take(sc.part().count(sc.entries, sorted.keys))
	}
	return sorted
}

func (sc *scatter) addFloats(x, keys, values *engine.Tensor) (*engine.Tensor, error) {
	var held temporaries
	defer held.release()
	destination := sc.destination(x)
	for start := 0; held.err == nil; start += mostSorted {
		totals := held.take(sc.floatTotals(keys, values, start))
		if held.err == nil && start+mostSorted >= keys.Layout().Count() {
			return Add(sc.stream, x, totals, destination)
		}
		sum := held.take(Add(sc.stream, x, totals, Into(totals)))
		if start > 0 {
			x.Release()
		}
		x = sum
	}
	return nil, held.err
}

// floatTotals returns what some of the keys add to each of x's elements, in f32.
func (sc *scatter) floatTotals(keys, values *engine.Tensor, start int) (*engine.Tensor, error) {
	var held temporaries
	defer held.release()
	sorted, scan := sc.sort(&held, keys, values, start), sc.part()
	if held.err != nil {
		return nil, held.err
	}
	scan.outType = tensor.F32
	if sorted.values.DType() == tensor.F32 {
		scan.into = sorted.values
	}
	sums := held.take(scan.scan(sorted.values, sorted.keys, sc.axis))
	if held.err != nil {
		return nil, held.err
	}
	return Gather(sc.stream, sums, sorted.ends, sc.axis, SkipOutOfRange())
}
