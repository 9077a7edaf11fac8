package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
)

// Sum adds up x along the given axes, or along all of them if axes is nil.
//
// Floats accumulate in f32, with an error that does not grow with their number, and keep their type.
// Integers are summed exactly and give i32. A sum that does not fit in it is [ErrOverflow]; ask for a float type.
// The sum of no elements is 0.
//
// Options: [Into], [OutType], [KeepAxes], [Alpha].
func Sum(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: "sum"}
	if err := cmp.Or(c.apply(options, outputOptions|optKeepAxes|optAlpha), isOperand("x", x)); err != nil {
		return nil, c.fail(err)
	}
	summed, err := axisSetOf(x.Layout(), axes)
	if err != nil {
		return nil, c.fail(err)
	}
	out := c.output(sumType(x.DType()))
	affine := epilogue.AffineCall{Alpha: c.multiplier, Out: out.dtype, IntegerTerms: !x.DType().IsFloat(), Finish: c.saturating(out.dtype)}
	return c.run(reduceCache.get(reduceKey{
		name:     c.name,
		reduce:   reduction.Sum(x.DType().IsFloat(), affine.Bind(&c.scalars)),
		x:        c.take(reduction.X, x),
		axes:     summed,
		keepAxes: c.has(optKeepAxes),
		out:      out,
	}))
}

type reduceKey struct {
	name     string
	reduce   reduction.Reduce
	x        described
	axes     axisSet
	keepAxes bool
	out      output
}

var reduceCache = newCache[reduceKey]()

func (k reduceKey) prepare() (*prepared, error) {
	s := space.Over(k.x.layout.Shape()...)
	k.x.broadcast(&s, reduction.X)
	out, err := k.axes.reduce(&s, k.out, k.keepAxes)
	if err != nil {
		return nil, err
	}
	return newPrepared(k.name, k.reduce, s, out), nil
}
