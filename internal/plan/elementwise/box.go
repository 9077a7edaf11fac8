package elementwise

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

func init() {
	kernels.Add(Box{Name: "each-box", Threads: kernel.Prefer(256), Steps: 8, Series: kernel.Prefer(4)})
}

// Box passes inputs that lie in another order than the output through shared memory, in boxes of several axes that suit the sizes.
type Box struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Steps   int              `sweep:"STEPS"`  // elements to a thread
	Series  kernel.Preferred `sweep:"series"` // the most boxes for a workgroup
}

// What elementwise_box.comp fixes.
const (
	boxRank = 4
	// Its further columns of the axis table.
	firstXColumn, firstYColumn = B + 1, B + 2
	boxColumns                 = B + 3
	// Its walks, in the spilled part of the table.
	firstWalkWord, walkRowWords = 16, 8
	reciprocalBits              = 20
	mostBoxThreads              = 1024 // whose indices those reciprocals divide exactly
	// The fields of its word of coordinates, and the extents that leave them room for steps past the end.
	yShift, stepShift          = 11, 22
	longestCut, longestStepped = 960, 448
	mostSteps                  = 64
)

// Info implements kernel.Kernel.
func (k Box) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.ElementwiseBox{}} }

// Bid implements kernel.Kernel.
func (Box) Bid(_ *launch.Target, p piece) kernel.Bid { return kernel.Specialist.If(p.class == boxed) }

// Setup implements kernel.Kernel.
func (k Box) Setup(t *launch.Target, p piece) (setup, bool) {
	input, turns := p.turnedInput()
	if !turns || p.operands() > firstXColumn || k.Steps > mostSteps || k.Threads.Value > mostBoxThreads || len(p.Axes) > tensor.MaxRank {
		return setup{}, false
	}
	gathers := func(int) shaders.Access { return shaders.Strided }
	c := shaders.ElementwiseBox{ArithmeticConstants: p.constants(t, kernel.Threads(t, k.Threads), 1, gathers), Steps: k.Steps}
	c.Operands, c.Cells = boxColumns, c.Threads*c.Steps*kernel.PaddedWordBytes/kernel.WordBytes
	fit := fitting{piece: p, input: input, threads: c.Threads, steps: c.Steps, writing: p.orderOf(Out), reading: p.orderOf(input)}
	b, found := fit.best()
	if !found {
		return setup{}, false
	}
	c.TurnA, c.TurnB = fit.isTurned(A), fit.isTurned(B)

	cells := fit.cells(b, c.Cells)
	boxes, series := k.inSeries(t, p, b.boxes(p))
	work := walk{
		piece: p, axes: boxes, columns: boxColumns,
		items: space.Space{Axes: boxes}.Count(), width: b.sizeOf(p, b.x), height: b.sizeOf(p, b.y),
	}
	walks := slices.Concat(b.walk(p, fit.writing, b.write, cells, b.x), b.walk(p, fit.reading, b.read, cells, b.y), series)
	work.spill = func(to *shaders.Spill) {
		copy(to.Axes[firstWalkWord:], walks)
	}
	c.Rank = len(work.axes)
	return p.setup(c, work.items, work), true
}

// inSeries cuts one of the axes that count boxes into series. It returns the axes that count those, and the rows that describe one.
func (k Box) inSeries(t *launch.Target, p piece, boxes []space.Axis) ([]space.Axis, []uint32) {
	const groupsToKeep = 16 // for each core
	most := min(k.Series.Value, space.Space{Axes: boxes}.Count()/(groupsToKeep*t.Cores))
	if p.Operands[Out].DType.Size() == kernel.WordBytes { // memory is the bound, and sees the boxes of a series in a worse order
		most = 1
	}
	most = k.Series.Or(max(most, 1))
	// The outermost axis that will do, since boxes that share sectors should run together.
	const worthGoingInward = 1.33
	along, longest := 0, 0.0
	for axis, a := range boxes {
		if length := float64(a.Size) / float64(space.CeilDiv(a.Size, most)); length > worthGoingInward*longest {
			along, longest = axis, length
		}
	}
	a := boxes[along]
	length := space.EvenLength(a.Size, most)
	boxes[along] = a.Pieces(length)
	var words []uint32
	for _, value := range slices.Concat(a.Strides[:boxColumns], []int{len(boxes) - 1 - along, a.Size, length}) {
		words = append(words, uint32(value))
	}
	return boxes, words
}

// box is the part of a piece that a workgroup takes.
type box struct {
	extents     [tensor.MaxRank]int
	x, y        int // the axes of which it has only a part, or None
	write, read stepper
}

// stepper is the axis along which a walk's threads step.
type stepper struct {
	axis    int
	threads int // that lie along it, which is also the length of a step
}

func (b box) extentOf(axis int) int {
	if axis == space.None {
		return 1
	}
	return b.extents[axis]
}

func (box) sizeOf(p piece, axis int) int {
	if axis == space.None {
		return 1
	}
	return p.Axes[axis].Size
}

// boxes returns the axes that count boxes.
func (b box) boxes(p piece) []space.Axis {
	var whole, cut []space.Axis
	for axis, a := range p.Axes {
		counted := a.Pieces(b.extents[axis])
		switch axis {
		case b.x:
			counted.Strides[firstXColumn] = b.extents[axis]
		case b.y:
			counted.Strides[firstYColumn] = b.extents[axis]
		}
		// Boxes that share sectors run together.
		if axis == b.x || axis == b.y {
			cut = append(cut, counted)
		} else if counted.Size > 1 {
			whole = append(whole, counted)
		}
	}
	if len(whole)+len(cut) == 0 {
		return []space.Axis{{Size: 1}}
	}
	return append(whole, cut...)
}

// walkRow is what a walk adds for one coordinate along an axis.
type walkRow struct{ out, a, b, cell, coordinates int }

// plus returns r + n × other.
func (r walkRow) plus(n int, other walkRow) walkRow {
	return walkRow{r.out + n*other.out, r.a + n*other.a, r.b + n*other.b, r.cell + n*other.cell, r.coordinates + n*other.coordinates}
}

func (r walkRow) words(more ...int) []uint32 {
	words := make([]uint32, walkRowWords)
	for i, value := range append([]int{r.out, r.a, r.b, r.cell, r.coordinates}, more...) {
		words[i] = uint32(value)
	}
	return words
}

// walk returns a walk's rows, as elementwise_box.comp describes them. They also carry the box's extent along side.
func (b box) walk(p piece, order []int, s stepper, cells [tensor.MaxRank]int, side int) (words []uint32) {
	var step, pass walkRow // pass is one along the axis before, which a carry takes back
	threads := 1
	for _, axis := range order {
		strides, extent := p.Axes[axis].Strides, b.extents[axis]
		row := walkRow{out: strides[Out], a: strides[A], b: strides[B], cell: cells[axis]}
		if axis == b.x {
			row.coordinates = 1
		}
		if axis == b.y {
			row.coordinates = 1 << yShift
		}
		if axis == s.axis {
			row.coordinates += 1 << stepShift
			step, extent = step.plus(s.threads, row), s.threads
		}
		if extent > 1 {
			words = append(words, row.plus(-1, pass).words(space.CeilDiv(1<<reciprocalBits, threads))...)
			pass, threads = walkRow{}.plus(extent, row), threads*extent
		}
	}
	words = append(words, make([]uint32, boxRank*walkRowWords-len(words))...)
	return append(words, step.words(b.extents[s.axis]-1, threads, b.extentOf(side))...)
}
