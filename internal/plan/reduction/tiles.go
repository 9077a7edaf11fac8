package reduction

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// terms is one dispatch's worth of a Fused. Its space is simplified, and ends with its inner axes.
type terms struct {
	Fused
	space.Space
	likeness
}

// likeness lets a shorter last part share the other parts' pipeline, so that the formula is compiled once.
type likeness struct {
	isPart        bool
	keepsPartAxis bool // though its size is 1
	uncutTerms    int  // of the last inner axis, if that is what was cut
}

// tiling is how reduce_formula.comp shares out terms.
type tiling struct {
	terms
	counted       space.Space // its axes in the shader's order, with sizes in runs and in tiles
	width, height int
	lanes         int
	partsToFill   int // the device
}

type fusedChoice = kernel.Choice[terms, tiling]

const fusedClass = "formula"

var fusedKernels kernel.Table[terms, tiling]

// FusedKernels returns those that can be forced on a Fused.
func FusedKernels() []launch.Candidate { return fusedKernels.All() }

func init() { fusedKernels.Add(Tiles{Name: "fused", Threads: kernel.Prefer(256)}) }

// Tiles gives each thread tiles of terms. It takes any problem. A value of 0 suits the problem.
type Tiles struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Lanes   int              `sweep:"LANES"`
	Rows    int              `sweep:"ROWS"`
	Unroll  int              `sweep:"UNROLL"`
}

// Info implements kernel.Kernel.
func (k Tiles) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.ReduceFormula{}} }

// Bid implements kernel.Kernel.
func (Tiles) Bid(*launch.Target, terms) kernel.Bid { return kernel.Bid{Rank: kernel.LastResort} }

const (
	threadsToFill = 2048 // what a GPU's core holds at once
	cpuThreads    = 32   // a workgroup on a CPU driver
	worthCutting  = 24   // tiles for a GPU's thread, from which on a second dispatch pays
)

// Setup implements kernel.Kernel.
func (k Tiles) Setup(t *launch.Target, p terms) (kernel.Setup[tiling], bool) {
	s, along := p.ordered()
	runAxis, inFlight := len(s.Axes)-1, p.inFlight(t)
	if !along {
		runAxis = len(s.Free().Axes) - 1
	}
	w := tiling{terms: p, width: s.Axes[runAxis].Size}
	c := w.constants(t, s, runAxis, p.quads(s, runAxis, inFlight))
	run := kernel.Quad * c.Quads
	w.counted = s.Cut(runAxis, 0, space.CeilDiv(w.width, run))

	if axis := p.rowAxis(s, runAxis); axis != space.None {
		w.height = s.Axes[axis].Size
		if c.Rows = cmp.Or(k.Rows, w.rows(t, inFlight/run)); c.Rows > 1 {
			w.counted = w.counted.Cut(axis, 0, space.CeilDiv(w.height, c.Rows))
			c.RowAxis = len(s.Axes) - 1 - axis
			c.Staying = p.inputs().Flags(func(input int) bool { return s.Axes[axis].Strides[input] == 0 })
		}
	}
	c.Threads, c.Lanes = k.threads(t, w.counted, c)
	w.lanes = c.Lanes
	c.Compensated = w.isCompensated(c.Rows)
	c.Unroll = cmp.Or(k.Unroll, w.unroll(t, c))
	w.partsToFill = w.parts(t)

	if !space.Divides(c.Lanes, c.Threads) || c.Threads != space.FloorPow2(c.Threads) {
		return kernel.Setup[tiling]{}, false
	}
	groups := space.CeilDiv(w.counted.Free().Count(), c.Threads/c.Lanes)
	return kernel.Setup[tiling]{Constants: c, Formula: p.Formula.Bodies(p.ending()), Groups: groups, Work: w}, true
}

// ordered returns the space with at least one free axis, and with the largest input's closest axis last among those of its kind.
// It reports whether runs should lie along the terms.
func (p terms) ordered() (s space.Space, along bool) {
	size := func(input int) int { return p.Keep(space.Moves(input)).Count() }
	largest := slices.MaxFunc(p.inputs(), func(a, b int) int { return cmp.Compare(size(a), size(b)) })
	result, free := takeClosest(p.Free(), largest)
	term, inner := takeClosest(p.Inner(), largest)
	s = p.Space
	s.Axes = slices.Concat(free.Axes, []space.Axis{result}, inner.Axes, []space.Axis{term})

	const shortestRow = 3 // that is worth a run of its own
	isCloser := term.Strides[largest] != 0 && (result.Strides[largest] == 0 || term.Closer(largest, result))
	isLong := term.Size >= kernel.TinyRow || len(inner.Axes) == 0 && term.Size >= shortestRow
	along = result.Size == 1 || isCloser && isLong
	if along && result.Size > 1 { // the threads then follow the output
		s.Axes = slices.Concat(p.Free().Axes, inner.Axes, []space.Axis{term})
	}
	if p.keepsPartAxis && result.Size > 1 {
		s.Axes = slices.Insert(s.Axes, 0, space.Axis{Size: 1})
	}
	return s, along
}

// takeClosest takes out the axis along which an input's elements lie closest, or the last if it varies along none.
func takeClosest(s space.Space, input int) (space.Axis, space.Space) {
	best := len(s.Axes) - 1 // None if there are no axes
	for axis, a := range s.Axes {
		if least := s.Axes[best].Strides[input]; a.Strides[input] != 0 && (least == 0 || space.Abs(a.Strides[input]) < space.Abs(least)) {
			best = axis
		}
	}
	return s.Take(best)
}

// inFlight returns how many terms a thread should hold.
func (p terms) inFlight(t *launch.Target) int {
	const stateWords = 64
	return min(kernel.InFlight(t, p.Formula.InputCount(), p.Formula.Weight()), stateWords/p.loopWords())
}

// loopWords returns those of a state in the inner loop, where a mean is only a sum.
func (p terms) loopWords() int {
	if p.Operator == RealMean {
		return RealSum.Words()
	}
	return p.Operator.Words()
}

// quads makes a run one chunk of the widest input that varies along it.
func (p terms) quads(s space.Space, runAxis, inFlight int) int {
	const mostQuads, mostStateQuads = 4, 2
	a := s.Axes[runAxis]
	quads := min(kernel.QuadsToCover(a.Size), inFlight/kernel.Quad, mostQuads)
	if !a.Inner { // each element has a state
		quads = min(quads, max(mostStateQuads/p.loopWords(), 1))
	}
	for _, input := range p.inputs() {
		if a.Strides[input] != 0 {
			quads = min(quads, kernel.QuadsInChunk(s.Operands[input]))
		}
	}
	return quads
}

// rowAxis returns the free axis along which results share the most loads, or None. Of equals it is the outermost,
// so that neighbouring threads share the other loads.
func (p terms) rowAxis(s space.Space, runAxis int) int {
	best, most := space.None, 0
	for axis, a := range s.Free().Axes {
		shared := 0
		for _, input := range p.inputs() {
			if a.Strides[input] == 0 && slices.ContainsFunc(s.Inner().Axes, space.Moves(input)) {
				shared++
			}
		}
		if shared > most && axis != runAxis && a.Size > 1 {
			best, most = axis, shared
		}
	}
	return best
}

// rows returns those of a tile: as many as fit, and leave the device full.
func (w tiling) rows(t *launch.Target, fitting int) int {
	const mostRows, fewestTiles = 8, 4 // for each thread
	spare := w.counted.Count() / (fewestTiles * t.Cores * threadsToFill)
	return space.FloorPow2(min(mostRows, fitting, w.height, spare))
}

// threads returns those of a workgroup, and how many of them share a tile's terms.
func (k Tiles) threads(t *launch.Target, counted space.Space, c shaders.ReduceFormula) (threads, lanes int) {
	const (
		sectorLanes = 2  // that read a whole sector together
		lineLanes   = 8  // and a whole cache line
		fewTiles    = 2  // for a lane, where the device needs filling
		ampleTiles  = 16 // beside which joining the lanes' states costs little
		largest     = 1024
	)
	threads = kernel.Threads(t, k.Threads)
	items, tiles := counted.Free().Count(), counted.Inner().Count()
	filling := t.Cores * threadsToFill / items
	switch {
	case t.CPU:
		threads, lanes = k.Threads.Or(cpuThreads), 1
	case !c.Along:
		lanes = min(tiles/(2*fewTiles), filling, threads/min(space.CeilPow2(items), lineLanes))
	default:
		together := lineLanes
		if isBusy := c.Rows > 1 || c.Ragged; isBusy { // the bound is then instructions, not memory
			together = max(sectorLanes, min(2*tiles/ampleTiles, lineLanes))
		}
		lanes = min(tiles/fewTiles, max(together, min(tiles/ampleTiles, threads), filling))
		// A larger workgroup is slower, unless it saves cutting the terms into parts.
		if t.Registers == launch.AmpleRegisters && (filling <= 2*largest || tiles < worthCutting*largest) {
			threads = k.Threads.Or(space.FloorPow2(min(max(threads, lanes), largest, t.Threads)))
		}
	}
	return threads, cmp.Or(k.Lanes, min(space.FloorPow2(lanes), threads))
}

// unroll returns the tiles that a thread has in flight. The time to compile bounds them, since each is a copy of the code.
func (w tiling) unroll(t *launch.Target, c shaders.ReduceFormula) int {
	const worthUnrolling, manyLanes = 8, 32 // with fewer tiles, those past the end cost too much
	if t.CPU || w.tilesEach() < worthUnrolling {
		return 1
	}
	terms := 8
	if isLongRow := c.Along && c.Lanes >= manyLanes; isLongRow { // the rest of its shader is short
		terms = 16
	}
	if hasManyTotals := c.Compensated && !c.Along && c.Quads > 1; hasManyTotals { // so a core holds fewer threads
		terms = 32
	}
	terms = min(terms, 2*terms/c.Inputs, w.inFlight(t))
	return space.FloorPow2(terms / (kernel.Quad * c.Quads * c.Rows))
}

// isCompensated reports whether a thread's sum needs compensation, which costs registers. A few additions keep within
// the error bound without. Parts leave some of the bound to their merge, unless a tile has several rows and so few lanes.
func (w tiling) isCompensated(rows int) bool {
	const mostPlainTiles = 16
	return isFloatSum(w.Operator) && (w.tilesEach() > mostPlainTiles || w.isPart && rows == 1)
}

// tilesEach returns the tiles of one thread.
func (w tiling) tilesEach() int { return space.CeilDiv(w.counted.Inner().Count(), w.lanes) }

// parts returns into how many to cut the terms, so that the threads fill the device. It is 1 unless that pays for a second dispatch.
func (w tiling) parts(t *launch.Target) int {
	filling, fewestTiles, long := t.Cores*threadsToFill, 8, worthCutting
	if t.CPU {
		filling, fewestTiles, long = t.Cores*cpuThreads, 256, 2048
	}
	threads := w.counted.Free().Count() * w.lanes
	if threads >= filling/2 || w.tilesEach() < long {
		return 1
	}
	return min(filling/threads, w.tilesEach()/fewestTiles)
}

// constants returns those that do not depend on how threads share the work.
func (w tiling) constants(t *launch.Target, s space.Space, runAxis, quads int) shaders.ReduceFormula {
	run := kernel.Quad * quads
	loads := func(input int) shaders.Access { return kernel.Loads(s, input, runAxis, run) }
	c := shaders.ReduceFormula{
		InputsConstants:  w.inputs().Constants(s, loads),
		FinishConstants:  w.Epilogue.Finish.Constants(),
		FormulaConstants: kernel.FormulaConstants(t, w.Formula.Weight()),
		TypeX:            shaders.I32,
		Exact:            w.Epilogue.Exact,
		Whole:            isWhole(w.Operator),
		Along:            s.Axes[runAxis].Inner,
		Ragged:           w.width%run != 0 || s.Axes[runAxis].Inner && w.uncutTerms%run != 0,
		Rows:             1,
		TermRank:         len(s.Inner().Axes),
		Rank:             len(s.Axes),
	}
	if w.Formula.DType().IsFloat() || w.ending() == formula.TakenReal {
		c.TypeX = shaders.F32
	}
	c.Quads, c.Operands, c.LanesConstants = quads, w.operands(), kernel.Lanes(t)
	c.TypeOut, c.ToStates = kernel.WordsOf(s, Out)
	c.Operator, c.Checked = w.Operator, w.Epilogue.Checked
	if c.Operator == WideSum {
		c.Operator = LongSum // one dispatch adds fewer than 2³¹ terms
	}
	return c
}

func (p terms) ending() formula.Ending {
	if p.Operator == Variance || p.Operator == LogSumExp {
		return formula.TakenReal
	}
	return formula.Taken
}

// operands returns how many the axis table has.
func (p terms) operands() int {
	if countsPositions(p.Operator) {
		return p.position() + 1
	}
	return p.position()
}

func (w tiling) load(groups int) space.Load {
	return space.Load{Groups: groups, Indices: w.Free().Count(), Cost: w.cost(w.Space)}
}
