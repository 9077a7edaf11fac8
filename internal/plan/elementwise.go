package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Operation is what an elementwise kernel computes, numbered as in arithmetic.glsl.
type Operation uint8

// The operations.
const (
	Copy Operation = iota
	Mul
	Add
	Sub
	Div
	Min
	Max
	highPart
	finiteHighPart
	lowPart
)

// Elementwise is Out = Finish(A op B). Scalar stands for an absent input.
type Elementwise struct {
	Space      space.Space
	Operation  Operation
	Scalar     float64
	RealScalar bool    // it is a float, even if whole
	Scale      float64 // for Mul
	QA, QB     Quantization
	Finish     Finish
}

func (e Elementwise) walk() space.Space { return e.Space }

func (e Elementwise) plan(b *builder, s space.Space) error {
	e.joinScales()
	s.Axes = slices.Clone(s.Axes)
	for axis := range s.Axes {
		s.Axes[axis].Inner = false
	}
	if in := s.Operands[A]; e.Operation == Copy && in.DType == s.Operands[Out].DType && e.QA.Scale == 0 && e.Finish.Quantize.Scale == 0 && !e.Finish.activates() {
		s.Operands[Out].DType, s.Operands[A].DType, e.Finish = in.Bits(), in.Bits(), Finish{}
	}
	pick := func(piece space.Space) (*choice[elementwise], error) {
		e.Space = piece.Simplify()
		if len(e.Space.Axes) == 0 {
			e.Space.Axes = []space.Axis{{Size: 1}}
		}
		p := elementwise{e}
		class, defaults := p.classify(b.target)
		c, err := choose(b, elementwiseKernels, p, class, defaults...)
		if err == nil {
			b.name(class, c.name)
		}
		return c, err
	}
	load := func(piece space.Space, c *choice[elementwise]) space.Load {
		return space.Load{Groups: c.groups, Indices: piece.Count(), Cost: cost(piece.Count(), elementCost)}
	}
	return split(b, s.Simplify(), pick, load, b.addElementwise, nil)
}

// copy converts A to Out, as a cast does.
func (b *builder) copy(s space.Space) error {
	return Elementwise{Finish: Finish{Saturate: !s.Operands[Out].DType.IsFloat()}}.plan(b, s)
}

// elementwise is one dispatch's worth of an Elementwise, simplified, with at least one axis.
type elementwise struct{ Elementwise }

// classify names the shape's class, and the kernels that suit it, best first.
func (e elementwise) classify(t *launch.Target) (string, []string) {
	s := e.Space
	// Below 16 elements a row is within a few cache lines of its neighbours, and gathers do well.
	if _, turned := e.turnedAxis(); turned != [2]bool{} && s.Last().Size >= 16 && !t.CPU {
		return "each/turned", []string{"each-turn", "each-flat", "each-rows"}
	}
	if len(s.Axes) > 1 && s.Last().Size%(4*e.quads()) != 0 {
		return "each/ragged", []string{"each-flat", "each-rows"}
	}
	return "each/even", []string{"each-rows"}
}

// quads makes a run 16 bytes of the widest operand that is streamed, as opposed to broadcast.
func (e elementwise) quads() int {
	quads := 4
	for i, o := range e.Space.Operands[:3] {
		if i == Out || o.Present() && !slices.ContainsFunc(e.Space.Axes, func(a space.Axis) bool { return a.Strides[i] == 0 }) {
			quads = min(quads, quadsOf(o))
		}
	}
	return quads
}

// turnedAxis finds an axis other than the last along which inputs are contiguous, and says which are.
func (e elementwise) turnedAxis() (axis int, turned [2]bool) {
	s := e.Space
	for axis, a := range s.Axes[:len(s.Axes)-1] {
		for i := range turned {
			turned[i] = space.Abs(a.Strides[A+i]) == 1 && space.Abs(s.Last().Strides[A+i]) > 1
		}
		if turned != [2]bool{} {
			return axis, turned
		}
	}
	return 0, turned
}

// division returns arithmetic.glsl's DIVISION and shift, if integers can apply the scale exactly.
func (e elementwise) division() (kind, shift int, ok bool) {
	fraction, exponent := math.Frexp(e.Scale)
	switch {
	case e.Operation != Mul || e.Scale == 1:
		return 0, 0, true
	case fraction == 0.5 && exponent <= 0 && exponent > -15:
		return 1, 1 - exponent, true
	case float32(e.Scale) == 1.0/255:
		return 2, 0, true
	}
	return 0, 0, false
}

// exact reports whether the whole operation is in integers.
func (e elementwise) exact() bool {
	o := &e.Space.Operands
	_, _, scales := e.division()
	return scales && !e.RealScalar && e.QA.Scale == 0 && e.QB.Scale == 0 && e.Finish.keepsIntegers() &&
		!o[Out].DType.IsFloat() && !o[A].DType.IsFloat() && !o[B].DType.IsFloat()
}

// describe sets the constants of arithmetic.glsl that do not depend on the kernel.
func (e elementwise) describe(c launch.Constants, quads, rank int) {
	o := &e.Space.Operands
	division, _, _ := e.division()
	e.Finish.describe(c)
	c["TYPE_OUT"], c["TYPE_A"], c["TYPE_B"] = int(o[Out].DType), int(o[A].DType), int(o[B].DType)
	c["OPERATION"], c["EXACT"], c["DIVISION"] = int(e.Operation), launch.Flag(e.exact()), division*launch.Flag(e.exact())
	c["DEQUANTIZE"] = launch.Flag(e.QA.Scale != 0 || e.QB.Scale != 0)
	c["QUADS"], c["RANK"] = quads, rank
}

func (b *builder) addElementwise(c *choice[elementwise]) error {
	e := c.problem
	d := &dispatch{kernel: c.kernel, groups: c.groups, cost: cost(e.Space.Count(), elementCost)}
	b.bind(d, e.Space, 3)
	push := &shaders.ElementwisePush{
		Items: uint32(c.items), Width: int32(c.tiles[0]), Height: int32(c.tiles[1]), OutAt: d.at[Out], AAt: d.at[A], BAt: d.at[B],
		Scalar: word(e.Scalar, e.exact()), Scale: word(e.Scale, false),
	}
	if _, shift, _ := e.division(); e.exact() {
		push.Scale = uint32(shift)
	}
	if e.QA.Scale != 0 || e.QB.Scale != 0 {
		d.spill.ScaleA, d.spill.ZeroA = float32(cmp.Or(e.QA.Scale, 1)), int32(e.QA.Zero)
		d.spill.ScaleB, d.spill.ZeroB = float32(cmp.Or(e.QB.Scale, 1)), int32(e.QB.Zero)
		d.spilled = true
	}
	e.Finish.spillInto(d)
	d.table(c.axes, 3, push.Axes[:])
	return b.add(d, shaders.Words(push), e.Space)
}
