package elementwise

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// piece is one dispatch's worth of a formula. Its space is simplified, and has at least one axis.
type piece struct {
	Formula
	space.Space
	inputs   kernel.Inputs
	weight   int // of what a formula evaluates for each element
	hoisted  int // the weight of what it evaluates once for a thread
	inFlight int // the most elements that a thread should hold
	class    class
}

// class is a kind of shape, named as profiles hold it.
type class string

const (
	even   class = "each/even"   // rows are whole runs
	ragged class = "each/ragged" // they are not
	turned class = "each/turned" // an input lies along another axis than the output, in long stretches
	boxed  class = "each/boxed"  // an input lies in another order than the output, in short ones
)

func newPiece(t *launch.Target, f Formula, s space.Space) piece {
	p := piece{Formula: f, Space: s.Simplify(), inputs: kernel.Inputs{A, B}, inFlight: math.MaxInt}
	if f.fused != nil {
		p.inputs = kernel.InputsUpTo(f.fused.InputCount())
		p.weigh(t, f.fused.Weight())
	}
	if len(p.Axes) == 0 {
		p.Axes = []space.Axis{{Size: 1}}
	}
	p.class = p.classify(t)
	return p
}

func (p *piece) weigh(t *launch.Target, weight int) {
	p.weight, p.inFlight = weight, kernel.InFlight(t, len(p.inputs), weight)
}

func (p piece) classify(t *launch.Target) class {
	if input, turns := p.turnedInput(); turns && !t.CPU {
		if s, found := p.sheet(); found && s.isRoomy(kernel.Quad*p.quads()) {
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

// fewInterleaved is the most interleaved rows of narrow elements that are quicker to gather than to transpose.
const fewInterleaved = 3

// gathersWell reports whether threads that follow the output use the whole of each sector that they read of an input.
func (p piece) gathersWell(input int) bool {
	const (
		mostStreams = 24       // whose sectors stay in a core's cache
		longPiece   = 512      // bytes
		cachedRow   = 64 << 10 // bytes
	)
	last, before, size := p.Last(), p.Axes[len(p.Axes)-2], p.Operands[input].DType.Size()
	// Boxes keep up with memory if their elements are words, and they read it in a better order.
	streamsWords := size == kernel.WordBytes && !p.isBroadcast(input)
	switch {
	case last.Strides[input] == 0:
		return true
	case space.Abs(last.Strides[input]) == 1:
		return last.Size*size >= longPiece || !streamsWords && last.Size*size >= kernel.SectorBytes
	case space.Abs(before.Strides[input]) == 1 && space.Abs(last.Strides[input]) <= fewInterleaved && size < kernel.WordBytes:
		return last.Size*size <= cachedRow
	}
	return !streamsWords && p.Flat(Out) && space.Abs(before.Strides[input]) == 1 && last.Size <= mostStreams && before.Size*size >= kernel.SectorBytes
}

func (p piece) isBroadcast(input int) bool {
	return slices.ContainsFunc(p.Axes, func(a space.Axis) bool { return a.Strides[input] == 0 })
}

// quads makes a run one chunk of the widest operand that is streamed, as opposed to broadcast.
func (p piece) quads() int {
	quads := min(kernel.QuadsInChunk(p.Operands[Out]), p.inFlight/kernel.Quad)
	for _, input := range p.inputs {
		if p.Operands[input].Present() && !p.isBroadcast(input) {
			quads = min(quads, kernel.QuadsInChunk(p.Operands[input]))
		}
	}
	return quads
}

// mostRuns returns how many runs of so many quads a thread should hold.
func (p piece) mostRuns(quads int) int { return max(p.inFlight/(kernel.Quad*quads), 1) }

// operands counts the output and the inputs.
func (p piece) operands() int { return A + len(p.inputs) }

// constants returns those of arithmetic.glsl, but for the way to store.
func (p piece) constants(t *launch.Target, threads, quads int, access func(input int) shaders.Access) shaders.ArithmeticConstants {
	c := shaders.ArithmeticConstants{
		FinishConstants:  p.finish.Constants(),
		InputsConstants:  p.inputs.Constants(p.Space, access),
		FormulaConstants: kernel.FormulaConstants(t, p.weight),
		Fused:            p.fused != nil,
		Operation:        p.function,
		Exact:            p.exact,
		Division:         p.division,
		Dequantize:       p.dequantizes,
	}
	c.Threads, c.Quads, c.Operands = threads, quads, p.operands()
	c.TypeOut = kernel.TypeOf(p.Space, Out)
	return c
}

// setup returns how a kernel runs the piece.
func (p piece) setup(c shaders.Constants, groups int, work walk) setup {
	s := setup{Constants: c, Groups: groups, Work: work}
	if p.fused != nil {
		s.Formula = p.fused.Bodies(formula.Stored)
	}
	return s
}
