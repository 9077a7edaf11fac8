package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
)

// demand returns what the kernel would have to do.
func (b *thinBox) demand() cost.Demand {
	d := b.common
	d.Groups, d.Tiles, d.Depth, d.ShortestPart = b.groups(), b.series, b.terms, b.terms
	d.Resident = b.resident()

	// The counts are means over the workgroups along m.
	mSize, boxRows := b.axis(b.m).Size, b.boxRows()
	each := func(total int) float64 { return float64(total) / float64(space.CeilDiv(mSize, b.series*boxRows)) }
	stepsFor := func(rows int) int { return space.CeilDiv(rows, b.rowsInFlight*b.rowThreads) }
	boxes, steps := each(space.CeilDiv(mSize, boxRows)), each(mSize/boxRows*stepsFor(boxRows)+stepsFor(mSize%boxRows))
	rows, stretches := steps*float64(b.rowsInFlight), boxes
	if b.rowsApart() {
		stretches = each(mSize)
	}

	d.Factors[0].Reads, d.Factors[1].Reads = b.reads(A, rows, boxes), b.reads(B, float64(b.columns), 1)

	c := &d.Counts
	c.Subgroups, c.Axes, c.Waits, c.Barriers = b.workgroup()/modelLanes, b.free, steps, boxes
	c.Results = rows * float64(b.columns)
	c.MultiplyAdds, c.Exchanges = c.Results*float64(b.terms), c.Results*float64(b.accesses.conflicts)
	c.Stretches = stretches * float64(b.team()) / float64(b.workgroup())
	c.Stores = c.Stretches * float64(space.CeilDiv(b.stretch()/kernel.Quad+1, b.team()))
	c.Partial = stretches * b.shareUnaligned()
	return d
}

// resident returns how many workgroups a core runs at once.
func (b *thinBox) resident() int {
	const registersForPlaces = 24
	registers := b.terms*(b.columns+b.rowsInFlight) + 2*b.columns + registersForPlaces
	return residentGroups(b.workgroup(), registers, b.cells()*kernel.ChunkBytes)
}

// reads returns the loads of a factor, of which a thread takes so many lines, and a workgroup so many boxes.
func (b *thinBox) reads(factor int, lines, boxes float64) cost.Reads {
	i, elements := factor-A, lines*float64(b.terms)
	r := cost.Reads{Elements: elements, Loads: elements, Fetched: boxes * b.accesses.sectors[i]}
	if b.quads[i] {
		r.Loads /= kernel.Quad
	}
	r.Lines = r.Loads * float64(b.accesses.lines[i])
	if b.isStreamed(factor) {
		r.Touched = r.Fetched
	}
	if b.accesses.prefetched[i] > 0 {
		r.Touched -= b.accesses.sectors[i]
	}
	return r
}

// demandWithCopies is demand, with the reads of a copy of each factor.
func (b *thinBox) demandWithCopies(t *launch.Target, w Tiling) cost.Demand {
	view, packed := *b.thinView, *b
	view.Axes, packed.thinView = slices.Clone(b.Axes), &view
	for i, factor := range factors {
		g := w.afterCopy(factor)
		for axis, place := range b.gemmAxes() {
			if place != space.None {
				view.Axes[place].Strides[factor] = g.Axes[axis].Strides[factor]
			}
		}
		view.quads[i] = b.terms%kernel.Quad == 0
	}
	packed.findAccesses()
	d, ofCopies := b.demand(), packed.demand()
	wave := t.Cores * d.Resident
	for i := range d.Factors {
		d.Factors[i].Overfetch = overfetch(factors[i], &d.Factors[i], b.groupAxes().axes, wave, b.extents(b.groupExtent))
		d.Factors[i].Copies[cost.CopyAlong], d.Factors[i].PackedReads = true, ofCopies.Factors[i].Reads
	}
	return d
}
