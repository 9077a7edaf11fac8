package elementwise

import (
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

func init() {
	kernels.Add(Turn{Name: "each-turn", Threads: kernel.Prefer(128), Width: 128, Height: 32, Band: 8})
}

// Turn passes inputs that lie along another axis than the output through tiles of shared memory, whose sides each span axes.
type Turn struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Width   int              `sweep:"TX"`   // of the usual tile, along the output; runs of one quad take half
	Height  int              `sweep:"TY"`   // along the inputs
	Band    int              `sweep:"band"` // rows of tiles that run together
}

// What elementwise_turn.comp fixes.
const (
	mostTurnedRows, mostTurnedColumns = 64, 256
	firstDivisorWord                  = 40
)

// Info implements kernel.Kernel.
func (k Turn) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.ElementwiseTurn{}, Tile: launch.Sides{M: k.Height, N: k.Width}}
}

// Bid implements kernel.Kernel.
func (Turn) Bid(_ *launch.Target, p piece) kernel.Bid {
	if p.class == boxed && p.operands() > firstXColumn { // more inputs than a box takes
		s, found := p.sheet()
		return kernel.Specialist.If(found && s.fillsSectors())
	}
	return kernel.Specialist.If(p.class == turned)
}

// Setup implements kernel.Kernel.
func (k Turn) Setup(t *launch.Target, p piece) (setup, bool) {
	s, found := p.sheet()
	if !found || len(p.Axes) > tensor.MaxRank {
		return setup{}, false
	}
	run := kernel.Quad * p.quads()
	loads := func(input int) shaders.Access { return s.loads(input, run) }
	c := shaders.ElementwiseTurn{
		ArithmeticConstants: p.constants(t, kernel.Threads(t, k.Threads), p.quads(), loads),
		Rank:                len(p.Axes), ColumnRank: len(s.columns.Axes), Lags: s.lags(run),
	}
	c.AccessOut = shaders.Aligned
	s.placeInputs(&c, p.inputs, run)
	c.Turns = min(max(k.area(t, c)/(c.Threads*run), 1), p.mostRuns(c.Quads))

	tile, tiles := k.tile(s, c)
	if tile.N == 0 {
		return setup{}, false
	}
	bands := space.CeilDiv(tiles.M, k.Band)
	band := space.CeilDiv(tiles.M, bands)
	work := walk{
		piece: p, axes: slices.Concat(s.rows.Axes, s.columns.Axes),
		items: bands * band * tiles.N, width: s.columns.Count(), height: s.rows.Count(),
	}
	work.spill = func(to *shaders.Spill) {
		for i, divisor := range []int{tile.M, tile.N, band, tiles.N} {
			copy(to.Axes[firstDivisorWord+2*i:], []uint32{uint32(divisor), space.Reciprocal(divisor)})
		}
	}
	return p.setup(c, work.items, work), true
}

// placeInputs says which inputs are turned, and gives those and the gathered ones their places in shared memory.
func (s sheet) placeInputs(c *shaders.ElementwiseTurn, inputs kernel.Inputs, run int) {
	var turned, gathered []int
	c.TurnedBytes = 1
	for _, input := range inputs {
		switch {
		case !s.rows.Operands[input].Present(), s.loads(input, run) != shaders.Strided:
		case s.liesAcross(input):
			turned, c.TurnedBytes = append(turned, input), max(c.TurnedBytes, s.rows.Operands[input].DType.Size())
		default:
			gathered = append(gathered, input)
		}
	}
	strided := slices.Concat(turned, gathered)
	c.Turned = inputs.Flags(func(input int) bool { return slices.Contains(turned, input) })
	c.Slots = kernel.Digits(inputs, func(input int) int { return max(slices.Index(strided, input), 0) })
	c.TurnedInputs, c.StridedInputs = len(turned), len(strided)
}

// area returns the elements in a tile. Several turned inputs, or a device with little shared memory, take a smaller one.
func (k Turn) area(t *launch.Target, c shaders.ElementwiseTurn) int {
	const tableBytes = 5 << 10 // of the offsets of its lines, and its padding
	area, elementBytes := k.Width*k.Height, c.TurnedBytes*c.TurnedInputs
	if c.Quads == 1 || c.TurnedInputs > 1 {
		area /= 2
	}
	for area*elementBytes > t.Shared-tableBytes {
		area /= 2
	}
	return area
}

// tile returns the rows and the runs of a tile that suits the sheet, and how many such cover it. It has no runs if none fits.
func (k Turn) tile(s sheet, c shaders.ElementwiseTurn) (tile, tiles launch.Sides) {
	const perUnusualHeight = 0.2 // further time, for each factor of e
	run, lag, early := kernel.Quad*c.Quads, 0, 0
	if c.Lags { // the tile then reads a run before its own
		lag, early = run-1, 1
	}
	runs, least := space.CeilDiv(s.columns.Count()+lag, run), math.Inf(1)
	for rows := 1; rows <= min(mostTurnedRows, s.rows.Count()); rows++ {
		mostRuns := min(c.Turns*c.Threads/rows, mostTurnedColumns/run) - early
		if mostRuns <= 0 {
			break
		}
		count := launch.Sides{M: space.CeilDiv(s.rows.Count(), rows), N: space.CeilDiv(runs, mostRuns)}
		unusual := math.Abs(math.Log(float64(rows) / float64(k.Height)))
		if time := float64(count.M*count.N) * (1 + perUnusualHeight*unusual); time < least {
			tile, tiles, least = launch.Sides{M: rows, N: space.CeilDiv(runs, count.N)}, count, time
		}
	}
	return tile, tiles
}
