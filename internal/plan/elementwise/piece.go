package elementwise

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// piece is one dispatch's worth of a formula. Its space is simplified, and has at least one axis.
type piece struct {
	Formula
	space.Space
	class class
}

// class is a kind of shape, named as profiles hold it.
type class string

const (
	even   class = "each/even"   // rows are whole runs
	ragged class = "each/ragged" // they are not
	turned class = "each/turned" // an input lies along another axis than the output, and both are long and even
	boxed  class = "each/boxed"  // an input lies in another order than the output, with short or odd axes
)

func newPiece(t *launch.Target, f Formula, s space.Space) piece {
	p := piece{Formula: f, Space: s.Simplify()}
	if len(p.Axes) == 0 {
		p.Axes = []space.Axis{{Size: 1}}
	}
	p.class = p.classify(t)
	return p
}

func (p piece) classify(t *launch.Target) class {
	if input, turns := p.turnedInput(); turns && !t.CPU {
		if p.fillsTiles() {
			return turned
		}
		if !p.gathersWell(input) {
			return boxed
		}
	}
	if len(p.Axes) > 1 && p.Last().Size%(kernel.Quad*p.quads()) != 0 {
		return ragged
	}
	return even
}

// fillsTiles reports whether square tiles over the output's axis and a turned input's are mostly full, and stored in whole runs.
func (p piece) fillsTiles() bool {
	const side, leastFill = 32, 0.6
	turn, turns := p.turn()
	fill := func(a space.Axis) float64 { return float64(a.Size) / float64(space.RoundUp(a.Size, side)) }
	return turns && p.Aligned(Out, len(p.Axes)-1, kernel.Quad*p.quads()) && fill(p.Last())*fill(p.Axes[turn.axis]) >= leastFill
}

// gathersWell reports whether threads that follow the output use the whole of each sector that they read of an input.
func (p piece) gathersWell(input int) bool {
	const mostStreams = 128 // whose sectors stay in a core's cache
	last, before := p.Last(), p.Axes[len(p.Axes)-2]
	if space.Abs(last.Strides[input]) <= 1 {
		return last.Strides[input] == 0 || last.Size*p.Operands[input].DType.Size() >= kernel.SectorBytes
	}
	return p.Flat(Out) && space.Abs(before.Strides[input]) == 1 && last.Size <= mostStreams && before.Size*p.Operands[input].DType.Size() >= kernel.SectorBytes
}

// quads makes a run one chunk of the widest operand that is streamed, as opposed to broadcast.
func (p piece) quads() int {
	quads := kernel.QuadsInChunk(p.Operands[Out])
	for _, input := range []int{A, B} {
		broadcast := slices.ContainsFunc(p.Axes, func(a space.Axis) bool { return a.Strides[input] == 0 })
		if p.Operands[input].Present() && !broadcast {
			quads = min(quads, kernel.QuadsInChunk(p.Operands[input]))
		}
	}
	return quads
}

// turn is an axis other than the last, and the inputs that are contiguous along it.
type turn struct {
	axis int
	a, b bool
}

func (p piece) turn() (found turn, ok bool) {
	liesAlong := func(a space.Axis, input int) bool {
		return space.Abs(a.Strides[input]) == 1 && space.Abs(p.Last().Strides[input]) > 1
	}
	for axis, a := range p.Axes[:len(p.Axes)-1] {
		if found = (turn{axis, liesAlong(a, A), liesAlong(a, B)}); found.a || found.b {
			return found, true
		}
	}
	return turn{}, false
}

// constants returns those of arithmetic.glsl, but for the ways of access.
func (p piece) constants(threads, quads int) shaders.ArithmeticConstants {
	c := shaders.ArithmeticConstants{
		FinishConstants: p.finish.Constants(),
		TypeA:           kernel.TypeOf(p.Space, A),
		TypeB:           kernel.TypeOf(p.Space, B),
		Operation:       p.function,
		Exact:           p.exact,
		Division:        p.division,
		Dequantize:      p.dequantizes,
	}
	c.Threads, c.Quads, c.Operands = threads, quads, operands
	c.TypeOut = kernel.TypeOf(p.Space, Out)
	return c
}
