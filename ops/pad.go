package ops

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/internal/plan/elementwise"
	"github.com/vktensor/vktensor/internal/plan/place"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Width is how many elements [Pad] adds at each end of an axis.
type Width struct{ Before, After int }

// Border is what [Pad] adds. The zero value is zeros.
type Border struct {
	kind  place.Border
	value float64
}

// Constant is a border of one value, which an integer type must hold exactly.
func Constant(value float64) Border { return Border{place.Constant, value} }

// Edge repeats the nearest element: a b c becomes a a a b c c c.
func Edge() Border { return Border{kind: place.Edge} }

// Reflect mirrors the elements about the nearest: a b c becomes c b a b c b a.
func Reflect() Border { return Border{kind: place.Reflect} }

// Pad returns x with a border, as numpy.pad does. It takes a width for each axis.
//
// Options: [Into], which must have x's type.
func Pad(s *engine.Stream, x *engine.Tensor, widths []Width, border Border, options ...Option) (*engine.Tensor, error) {
	c := call{stream: s, name: padName}
	if err := cmp.Or(c.apply(options, optInto), isOperand("x", x)); err != nil {
		return nil, c.fail(err)
	}
	if len(widths) != x.Layout().Rank() {
		return nil, c.fail(fault.New(tensor.ErrShape, "there are %d widths, but shape %v has %d axes", len(widths), x.Shape(), x.Layout().Rank()))
	}
	fill, err := c.filling(x.DType(), border.value)
	if err != nil {
		return nil, c.fail(err)
	}
	pad := place.Pad{Border: border.kind, Fill: fill}
	for axis, w := range widths {
		pad.Before[axis], pad.After[axis] = w.Before, w.After
	}
	return c.run(padCache.get(padKey{pad: pad, x: c.take(space.In, x), out: c.output(x.DType())}))
}

// filling returns the problem that stores a constant.
func (c *call) filling(dtype tensor.DType, value float64) (elementwise.Formula, error) {
	if low, high := dtype.Limits(); !dtype.IsFloat() && !(scalar.FitsI32(value) && value >= low && value <= high) {
		return elementwise.Formula{}, fault.New(tensor.ErrType, "%v cannot hold the value %g", dtype, value)
	}
	numbers := elementwise.Call{Function: function.Copy, Scale: 1, Out: dtype, Scalar: value}
	return numbers.Bind(&c.scalars), nil
}

const padName = "pad"

type padKey struct {
	pad place.Pad
	x   described
	out output
}

var padCache = newCache[padKey]()

func (k padKey) prepare() (*prepared, error) {
	const widest = math.MaxInt / 4 // so that no size overflows
	shape := k.x.layout.Shape()
	for axis, size := range shape {
		switch before, after := k.pad.Before[axis], k.pad.After[axis]; {
		case min(before, after) < 0 || max(before, after) > widest:
			return nil, fault.New(tensor.ErrShape, "axis %d of shape %v cannot be widened by %d and %d", axis, k.x.layout.Shape(), before, after)
		case size == 0 && before+after > 0 && k.pad.Border != place.Constant:
			return nil, fault.New(tensor.ErrShape, "axis %d of shape %v is empty, and has no element to repeat", axis, k.x.layout.Shape())
		default:
			shape[axis] += before + after
		}
	}
	out, err := k.out.shaped(shape)
	if err != nil {
		return nil, err
	}
	if out.dtype != k.x.dtype {
		return nil, fault.New(tensor.ErrType, "x is %v, but the output is %v", k.x.dtype, out.dtype)
	}
	s := space.Over(shape...)
	out.broadcast(&s, space.Out)
	k.x.broadcast(&s, space.In)
	return newPrepared(padName, k.pad, s, out), nil
}
