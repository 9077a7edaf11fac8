package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
)

// thinBox is the part of the output that a workgroup of gemm_thin.comp stages at once, and its thread map.
type thinBox struct {
	*thinView
	m, n int // the axes of its rows and columns, or None

	cut   int // it has the axes inside this one whole
	width int // and so much of this one

	rows, columns             int // of each thread
	rowThreads, columnThreads int // along m and n
	innerThreads              int // along the axes inside the cut one
	rowsInFlight              int
	series                    int // boxes for a workgroup
	rotationShift             int // a thread starts at the column of its own that its index gives, shifted so
	accesses                  thinAccesses
}

// thinView is a product with one of its factors as the stationary one, B. Its free axes come first, in the output's order.
type thinView struct {
	Product
	space.Space
	integer     bool
	free, terms int
	common      cost.Demand // what no box changes
	quads       [2]bool     // a factor's terms are whole aligned quads
}

func (g Gemm) thinView(name string) *thinView {
	s := g.WithInner()
	if !slices.ContainsFunc(s.Axes, space.IsFree) {
		s.Axes = slices.Insert(s.Axes, 0, space.Axis{Size: 1, Strides: [space.MaxOperands]int{Out: 1}})
	}
	v := &thinView{
		Product: g.Product, Space: s, integer: g.integer, common: g.untiledDemand(name, cost.Thin),
		free: len(s.Free().Axes), terms: g.terms(),
	}
	for i, factor := range factors {
		v.quads[i] = v.terms%kernel.Quad == 0 && s.Last().Size == v.terms && s.Aligned(factor, len(s.Axes)-1, kernel.Quad)
	}
	return v
}

// ownAxes returns the free axes along which only a factor varies.
func (v *thinView) ownAxes(factor int) (axes []int) {
	for axis, a := range v.Axes[:v.free] {
		if a.Strides[other(factor)] == 0 {
			axes = append(axes, axis)
		}
	}
	return axes
}

// axis returns one, or a unit axis for None.
func (v *thinView) axis(axis int) space.Axis {
	if axis == space.None {
		return space.Axis{Size: 1}
	}
	return v.Axes[axis]
}

// eachAlong returns how many coordinates of an axis a thread takes.
func (b *thinBox) eachAlong(axis int) int {
	switch axis {
	case b.m:
		return b.rows
	case b.n:
		return b.columns
	}
	return 1
}

// extent returns how much of a free axis the box has.
func (b *thinBox) extent(axis int) int {
	switch {
	case axis == b.cut:
		return b.width
	case axis > b.cut:
		return b.Axes[axis].Size
	}
	return b.eachAlong(axis)
}

func (b *thinBox) threadsAlong(axis int) int { return space.CeilDiv(b.extent(axis), b.eachAlong(axis)) }

func (b *thinBox) threads() int    { return b.innerThreads * b.threadsAlong(b.cut) }
func (b *thinBox) workgroup() int  { return space.RoundUp(b.threads(), modelLanes) }
func (b *thinBox) rowsApart() bool { return b.m != space.None && b.m < b.cut }
func (b *thinBox) stretch() int    { return b.width * b.Axes[b.cut].Strides[Out] }

func (b *thinBox) boxRows() int {
	if b.m == space.None {
		return 1
	}
	return b.extent(b.m)
}

// stretches returns how many the box has.
func (b *thinBox) stretches() int {
	if b.rowsApart() {
		return b.rows
	}
	return 1
}

// team returns how many threads store a stretch together.
func (b *thinBox) team() int {
	if b.rowsApart() {
		return modelLanes
	}
	return b.workgroup()
}

// rowPitch returns the words between staged rows. Each starts as far into a quad as it does in the output.
func (b *thinBox) rowPitch() int {
	stride := b.axis(b.m).Strides[Out]
	if !b.rowsApart() {
		return stride
	}
	return b.stretch() + (stride-b.stretch())%kernel.Quad
}

// cells returns the quads of shared memory, as one of a few sizes so that pipelines are shared.
func (b *thinBox) cells() int {
	const step = 128
	words := kernel.Quad - 1 + (b.stretches()-1)*b.rowPitch() + b.stretch()
	return space.RoundUp(space.CeilDiv(words, kernel.Quad), step)
}

// extents returns the axes, with the free ones cut to a part of the output.
func (b *thinBox) extents(extent func(axis int) int) []space.Axis {
	axes := slices.Clone(b.Axes)
	for axis := range b.free {
		axes[axis].Size = min(extent(axis), axes[axis].Size)
	}
	return axes
}

// groupExtent returns how much of a free axis a workgroup takes, in all its boxes.
func (b *thinBox) groupExtent(axis int) int {
	if axis == b.m {
		return b.series * b.boxRows()
	}
	return b.extent(axis)
}

func (b *thinBox) groups() int {
	count := 1
	for axis := range b.free {
		count = space.Times(count, space.CeilDiv(b.Axes[axis].Size, b.groupExtent(axis)))
	}
	return count
}

// gemmAxes returns the axes in the order of a Gemm's: the box's m and n come before the last.
func (b *thinBox) gemmAxes() (order []int) {
	last := len(b.Axes) - 1
	for axis := range last {
		if axis != b.m && axis != b.n {
			order = append(order, axis)
		}
	}
	return append(order, b.m, b.n, last)
}

func (b *thinBox) gemm() Gemm {
	g := Gemm{Product: b.Product, Space: space.Space{Operands: b.Operands}, integer: b.integer}
	for _, axis := range b.gemmAxes() {
		g.Axes = append(g.Axes, b.axis(axis))
	}
	return g
}

// tableAxes are a part of the axis table, outermost first, with the places of two whose coordinates the shader needs, or None.
type tableAxes struct {
	axes     []space.Axis
	m, other int
}

// threadAxes returns those that count a box's threads. The other is n. The shader adds the offsets of rows and columns.
func (b *thinBox) threadAxes() tableAxes {
	table := tableAxes{m: space.None, other: space.None}
	for axis := b.cut; axis < b.free; axis++ {
		a := b.Axes[axis]
		if a.Size = b.threadsAlong(axis); a.Size == 1 {
			continue
		}
		switch axis {
		case b.m:
			table.m, a = len(table.axes), space.Axis{Size: a.Size}
		case b.n:
			table.other, a = len(table.axes), space.Axis{Size: a.Size}
		}
		table.axes = append(table.axes, a)
	}
	return table
}

// groupAxes returns those that count workgroups. The other is the cut one, unless that is m.
func (b *thinBox) groupAxes() tableAxes {
	table := tableAxes{m: space.None, other: space.None}
	for _, axis := range b.groupOrder() {
		a := b.Axes[axis].Pieces(b.groupExtent(axis))
		if a.Size == 1 {
			continue
		}
		switch axis {
		case b.m:
			table.m = len(table.axes)
		case b.cut:
			table.other = len(table.axes)
		}
		table.axes = append(table.axes, a)
	}
	return table
}

// groupOrder returns the free axes, outermost first. They are in the output's order, but that the workgroups which
// share a factor too large for the cache run together.
func (b *thinBox) groupOrder() []int {
	const keptBytes = cachedBytes / 4 // through the output's stores
	bytes := func(factor int) int {
		f := &b.common.Factors[factor-A]
		return space.Times(f.Elements, f.Size)
	}
	larger := A
	if bytes(B) > bytes(A) {
		larger = B
	}
	var outer, inner []int
	for axis, a := range b.Axes[:b.free] {
		if a.Strides[larger] == 0 && bytes(larger) > keptBytes {
			inner = append(inner, axis)
		} else {
			outer = append(outer, axis)
		}
	}
	return append(outer, inner...)
}
