package ops

import (
	"cmp"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/reduction"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Sum adds up x along the given axes, or along all of them if axes is nil.
//
// Floats accumulate in f32 and keep their type. Integers are summed exactly and give i32,
// modulo 2³²; into a float, or with an Alpha that is not whole, they never wrap.
// The sum of no elements is 0. For a mean, give [Alpha] 1/n.
//
// Options: [Into], [OutType], [KeepAxes], [Alpha].
func Sum(s *engine.Stream, x *engine.Tensor, axes []int, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: "sum"}
	if err := cmp.Or(c.apply(options, outputOptions|optKeepAxes|optAlpha), notNil("x", x)); err != nil {
		return nil, c.fail(err)
	}
	summed, err := axisSetOf(x.Layout(), axes)
	if err != nil {
		return nil, c.fail(err)
	}
	out := c.output(sumType(x.DType()))
	affine := epilogue.AffineCall{Alpha: c.multiplier, Integers: !x.DType().IsFloat() && !out.dtype.IsFloat(), Finish: c.saturating(out.dtype)}
	return c.run(reduceCache.get(reduceKey{
		name:     c.name,
		reduce:   reduction.Sum(x.DType().IsFloat(), affine.Bind(&c.scalars)),
		x:        c.take(reduction.X, x),
		axes:     summed,
		keepAxes: c.has(optKeepAxes),
		out:      out,
	}))
}

// axisSet says which axes are in it.
type axisSet [tensor.MaxRank]bool

// axisSetOf takes nil for all axes.
func axisSetOf(l tensor.Layout, axes []int) (set axisSet, err error) {
	if axes == nil {
		for axis := range l.Rank() {
			set[axis] = true
		}
	}
	for _, given := range axes {
		axis, err := l.Axis(given)
		if err != nil {
			return set, err
		}
		if set[axis] {
			return set, fault.New(tensor.ErrShape, "axis %d of shape %v is given twice", axis, l.Shape())
		}
		set[axis] = true
	}
	return set, nil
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
	var shape tensor.Shape
	outAxes := make([]int, len(s.Axes))
	for axis, a := range s.Axes {
		outAxes[axis] = len(shape)
		if !k.axes[axis] {
			shape = append(shape, a.Size)
		} else if k.keepAxes {
			shape = append(shape, 1)
		}
	}
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	k.x.broadcast(&s, reduction.X)
	out.place(&s, reduction.Out)
	for axis := range s.Axes {
		if k.axes[axis] {
			s.Axes[axis].Inner = true
		} else {
			s.Axes[axis].Strides[reduction.Out] = out.layout.Stride(outAxes[axis])
		}
	}
	return newPrepared(k.name, k.reduce, s, out), nil
}
