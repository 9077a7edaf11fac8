package ops

import (
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// An integer total may pass i32 and come back, so until x is added each is a 64-bit state of reduction.LongSum.
// A tensor of those is i32, and has a last axis for the words of a state.
const stateWords = 4

// addIntegers keeps a stack of totals. The first layer has those so far, and the second those of the latest keys.
func (sc *scatter) addIntegers(x, keys, values *engine.Tensor) (*engine.Tensor, error) {
	var held temporaries
	defer held.release()
	count, shape := keys.Layout().Count(), x.Shape()
	outer, _ := shape[:sc.axis].Count() // it divides x's own count
	layers := min(space.CeilDiv(count, mostSorted), 2)
	stack := held.take(engine.Zeros(sc.stream, tensor.I32, layers, outer, sc.entries, x.Layout().Count()/outer/sc.entries, stateWords))
	for start := 0; start < count && held.err == nil; start += mostSorted {
		layer := held.take(stack.Slice(tensor.Index(min(start/mostSorted, 1))))
		if held.err == nil {
			held.err = sc.integerTotals(keys, values, start, layer)
		}
		if held.err == nil && start > 0 && start+mostSorted < count {
			merge := sc.part()
			merge.into = held.take(stack.Slice(tensor.Index(0)))
			held.take(merge.run(totalsCache.get(totalsKey{stack: merge.take(reduction.X, stack), out: merge.output(tensor.I32)})))
		}
	}
	if held.err != nil {
		return nil, held.err
	}
	finish := sc.part()
	finish.into = sc.into
	return finish.run(totalsCache.get(totalsKey{finish.take(reduction.X, stack), finish.take(epilogue.C, x), finish.output(x.DType())}))
}

// integerTotals writes what some of the keys add to each of x's elements to a layer, of shape [outer, entries, inner, stateWords].
func (sc *scatter) integerTotals(keys, values *engine.Tensor, start int, layer *engine.Tensor) error {
	var held temporaries
	defer held.release()
	sorted, scan := sc.sort(&held, keys, values, start), sc.part()
	lines := held.take(sorted.values.Reshape(layer.Layout().Size(0), -1, layer.Layout().Size(2)))
	if held.err != nil {
		return held.err
	}
	states := held.take(scan.run(statesCache.get(statesKey{x: scan.take(reduction.X, lines), keys: scan.take(reduction.Keys, sorted.keys)})))
	held.take(Gather(sc.stream, states, sorted.ends, 1, SkipOutOfRange(), Into(layer)))
	return held.err
}

// statesOf describes dense states of a shape, for the planner.
func statesOf(shape ...int) described {
	layout, _ := tensor.Dense(shape...) // the tensor that holds them is larger
	return described{layout, space.Quad}
}

// statesKey is the running states along axis 1.
type statesKey scanKey

var statesCache = newCache[statesKey]()

func (k statesKey) prepare() (*prepared, error) {
	shape := k.x.layout.Shape()
	out, err := output{described: described{dtype: tensor.I32}}.shaped(append(slices.Clip(shape), stateWords))
	if err != nil {
		return nil, err
	}
	return newPrepared(scatterName, reduction.Scan{}, scanKey(k).space(statesOf(shape...), 1), out), nil
}

// totalsKey is the sum of a stack's layers: with x, as elements that must fit its type, and otherwise as states.
type totalsKey struct {
	stack, x described
	out      output
}

var totalsCache = newCache[totalsKey]()

func (k totalsKey) prepare() (_ *prepared, err error) {
	out, count := k.out.described, k.stack.layout.Count()/k.stack.layout.Size(0)/stateWords
	shape, result, sum := tensor.Shape{count}, statesOf(count), reduction.Bare(reduction.LongSum)
	if k.x.present() {
		shape = k.x.layout.Shape()
		if out, err = k.out.shaped(shape); err != nil {
			return nil, err
		}
		result, sum.Epilogue.Beta, sum.Epilogue.Checked = out, scalar.IntegerOne, true
	}
	s := space.Over(shape...)
	result.broadcast(&s, reduction.Out)
	statesOf(shape...).broadcast(&s, reduction.X)
	k.x.broadcast(&s, epilogue.C)
	layers := space.Axis{Size: k.stack.layout.Size(0), Inner: true}
	layers.Strides[reduction.X] = count
	s.Axes = append(s.Axes, layers)
	return newPrepared(scatterName, sum, s, out, epilogue.C), nil
}
