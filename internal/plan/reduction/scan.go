package reduction

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Scan's operands, after Out and X. The last has no memory: its position is the number of a part.
const (
	Keys = X + 1 + iota
	scanCarry
	scanPart
	scanOperands
)

// Scan stores the running sums of X along the one inner axis. If it has Keys, which are sorted i32, a sum starts afresh at each new one.
// An output of space.Quad gets the sums of integers as states of LongSum.
type Scan struct{}

// Plan implements plan.Problem.
func (Scan) Plan(b *steps.Builder, s space.Space) error {
	if s.Count() == 0 {
		return nil
	}
	if err := b.Afford(scanCost(s)); err != nil {
		return err
	}
	b.Name("scan", "scan")
	sc := scanner{Builder: b, keyed: s.Operands[Keys].Present()}
	switch x, terms := s.Operands[X].DType, s.Inner().Count(); {
	case x.IsFloat():
		sc.accumulator = shaders.InFloat
	case terms <= TermsInI32(epilogue.Magnitude(x)) && s.Operands[Out].DType != space.Quad:
		sc.accumulator = shaders.InWord
	case terms <= math.MaxInt/epilogue.Magnitude(x):
		sc.accumulator = shaders.InLong
	default:
		return fault.New(launch.ErrLimit, "the running sums of %d elements of %v may pass 64 bits; cast them to f32", terms, x)
	}
	return sc.plan(s)
}

func scanCost(s space.Space) int { return space.Times(s.Count(), space.ElementCost) }

type scanner struct {
	*steps.Builder
	accumulator shaders.Accumulator
	keyed       bool
}

func (sc scanner) plan(s space.Space) error {
	defer sc.GiveBack(sc.Mark())
	s = s.WithInner()
	terms, length := s.Last().Size, sc.partLength(s)
	if length >= terms {
		return sc.pass(s, false)
	}
	parts := s.Last().Pieces(length)
	if most := sc.Target.Limits.Range / space.SizeOf(space.Quad) / parts.Size; s.Free().Count() > max(most, 1) {
		return s.Halves(0, sc.plan) // which bounds the temporary
	}
	parts.Strides[scanPart] = 1
	partAxis := len(s.Axes) - 1
	if scanLanes(sc.Target, s) == 1 { // threads follow the order of the totals, and must stay side by side along the lines
		partAxis = 0
	}
	s.Axes = slices.Insert(slices.Clone(s.Axes), partAxis, parts)
	s = sc.Scratch(s, scanCarry, space.Quad, space.IsFree)

	// A part's carry is the running sum of the totals of those before it.
	totals := s.Cut(partAxis, 0, parts.Size-1).Cut(len(s.Axes)-1, 0, length).Pick(scanCarry, X, Keys)
	totals.Operands[Out].Offset += totals.Axes[partAxis].Strides[Out]
	if err := sc.pass(totals, true); err != nil {
		return err
	}
	carries := totals.Free().Pick(Out, Out)
	carries.Axes[partAxis].Inner = true
	if err := sc.plan(carries); err != nil {
		return err
	}
	return s.WholePieces(partAxis, terms, length, func(s space.Space) error { return sc.pass(s, false) })
}

// partLength returns how much of a line one set of lanes should take: enough parts to fill the device, and none beyond its limits.
func (sc scanner) partLength(s space.Space) int {
	const fewestSteps, worthCutting, keepsDigits = 4, 32, 4096
	t, terms := sc.Target, s.Last().Size
	lanes, filling := scanLanes(t, s), t.Cores*threadsToFill
	if t.CPU {
		filling = t.Cores * cpuThreads
	}
	step, length := lanes*kernel.Quad, terms
	if parts := filling / (s.Free().Count() * lanes); parts > 1 && terms > worthCutting*step {
		length = max(space.CeilPow2(terms/parts), fewestSteps*step)
	}
	length = min(length, keepsDigits*step)

	line := s.Inner()
	load := func(s space.Space) space.Load { return space.Load{Cost: scanCost(s)} }
	for length > 1 && line.Cut(0, 0, min(length, terms)).Overflow(&t.Limits, load) != space.None {
		length = space.Half(min(length, terms))
	}
	return length
}

const scanThreads = 256

// scanLanes returns how many threads share a line. Where lines lie side by side, each has its own.
func scanLanes(t *launch.Target, s space.Space) int {
	lines, _ := takeClosest(s.Free(), X)
	if t.CPU || lines.Size >= kernel.TinyRow && !s.Last().Closer(X, lines) {
		return 1
	}
	wanted := max(kernel.CacheLineLanes, t.Cores*threadsToFill/s.Free().Count())
	return space.FloorPow2(min(wanted, space.CeilDiv(s.Last().Size, kernel.Quad), scanThreads, t.Threads))
}

// failure returns what a pass may report, or nil.
func (sc scanner) failure(s space.Space) launch.Failure {
	if sc.accumulator == shaders.InLong && s.Operands[Out].DType == tensor.I32 {
		return launch.OverflowFailure{DType: tensor.I32}
	}
	return nil
}

// pass adds the dispatches for lines that fit the limits. With totals, it stores only each line's last state.
func (sc scanner) pass(s space.Space, totals bool) error {
	s = s.WithInner()
	if len(s.Axes) == 1 { // the shader locates lines along at least one axis
		s.Axes = []space.Axis{{Size: 1}, s.Last()}
	}
	t, line := sc.Target, len(s.Axes)-1
	c := shaders.Scan{
		Accumulator: sc.accumulator, Keyed: sc.keyed, Carries: s.Operands[scanCarry].Present(), Totals: totals,
		LanesConstants: kernel.Lanes(t), Lanes: scanLanes(t, s), Rank: len(s.Axes),
	}
	c.Threads, c.Quads, c.Operands = kernel.Threads(t, kernel.Prefer(scanThreads)), 1, scanOperands
	if t.CPU {
		c.Threads = cpuThreads
	}
	c.TypeX, c.FromStates = kernel.WordsOf(s, X)
	c.TypeOut, c.ToStates = kernel.WordsOf(s, Out)

	load := func(s space.Space) space.Load {
		lines := s.Free().Count()
		return space.Load{Groups: space.CeilDiv(lines, c.Threads/c.Lanes), Indices: lines, Cost: scanCost(s)}
	}
	limits := t.Limits
	limits.Loop = math.MaxInt // partLength has seen to it
	return s.Split(&limits, load, func(s space.Space) error {
		c.AccessX, c.AccessOut = kernel.Loads(s, X, line, kernel.Quad), kernel.Stores(s, line, kernel.Quad)
		specialized, err := t.Kernel(c)
		if err != nil {
			return err
		}
		d := sc.Start(specialized, load(s))
		d.BindFirst(s, scanPart)
		d.BindReport(s, sc.failure(s))
		push := &shaders.ScanPush{
			Items: uint32(s.Free().Count()), Terms: int32(s.Last().Size),
			OutAt: d.At[Out], XAt: d.At[X], KeysAt: d.At[Keys], CarryAt: d.At[scanCarry], PartAt: int32(s.Operands[scanPart].Offset),
		}
		d.Table(s.Axes, scanOperands, push.Axes[:])
		return d.Add(shaders.Words(push), s)
	}, nil)
}
