package product

import (
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// The tile by which coalescing is judged, so that all sizes share the work.
const usualLines, usualDepth = 64, 64

// reading is how a family of kernels would see a product: what does not depend on the size of its tiles.
type reading struct {
	cost.Demand
	lies                   [2]lie
	rows, columns, batches int
	isOneMatrix            bool
}

// read returns how a family sees g, if it loads as given and stores runs of so many quads.
func (g Gemm) read(family cost.Family, loads Loads, storedQuads int) reading {
	r := reading{rows: g.rows(), columns: g.columns(), batches: g.batches()}
	r.isOneMatrix = r.batches == 1 && !g.hasSpans()
	r.Family, r.Terms, r.Tabulates, r.Tiles = family, g.terms(), g.hasSpans(), 1
	r.Out = cost.Output{
		Elements: g.Free().Count(), Size: space.SizeOf(g.dtype(Out)), Rounded: g.dtype(Out) == tensor.BF16,
		Aligned: g.accessOut(storedQuads) == shaders.Aligned, Piece: g.n().Size * space.SizeOf(g.dtype(Out)),
	}
	rowsAtOnce, columns, size := rowsTogether, firstOf(g.axes(ofColumns), usualLines), r.Out.Size
	if r.Out.Width = g.storeWidth(); r.Out.Aligned {
		rowsAtOnce, r.Out.Width = 1, 1
	}
	r.Out.Scattered = footprintOf(Out, size, firstOf(g.axes(ofRows), rowsAtOnce), columns).waste(kernel.SectorBytes)
	r.Out.Shared = footprintOf(Out, size, firstOf(g.axes(ofRows), usualLines), columns).waste(kernel.SectorBytes)
	for i, factor := range factors {
		l, f := g.lieOf(factor, loads.Run), &r.Factors[i]
		form := g.packing(factor, loads)
		r.lies[i] = l
		f.Elements, f.Size = g.Keep(space.Moves(factor)).Count()*len(form.parts()), form.dtype.Size()
		f.Lie, f.Piece, f.Copies = l.class(), l.piece*f.Size, form.choices
		f.Overfetch, f.Scattered = g.wasteOf(factor)
		if loads.DType == tensor.I8 && !l.alongK { // hardware turns fragments only of 16-bit types
			f.Lie = cost.Gathered
		}
		r.Terms = g.terms() * len(form.parts())
	}
	return r
}

// wasteOf returns the bytes that tiles read in vain for each of a factor's, from memory and from the cache.
// The tiles of one matrix, or of interleaved ones, run together, so only other matrices' elements are lost from memory.
func (g Gemm) wasteOf(factor int) (fromMemory, fromCache float64) {
	size, lines, sum := space.SizeOf(g.dtype(factor)), g.axes(ownRole(factor)), g.axes(ofSum)
	if g.bytesOf(factor) > cachedBytes {
		fromMemory = footprintOf(factor, size, firstOf(g.axes(ofBatch), max(g.interleaved, 1)), lines, sum).waste(burstBytes)
	}
	return fromMemory, footprintOf(factor, size, firstOf(lines, usualLines), firstOf(sum, usualDepth)).waste(kernel.SectorBytes)
}

func (l lie) class() cost.Lie {
	switch {
	case l.access == shaders.Aligned && l.alongK:
		return cost.AlignedAlong
	case l.access == shaders.Aligned:
		return cost.AlignedAcross
	case l.access == shaders.Strided:
		return cost.Gathered
	case l.alongK:
		return cost.ShiftedAlong
	}
	return cost.ShiftedAcross
}

// shallowest halves a slab's depth for as long as it still holds the whole sum, and is whole steps.
func (r *reading) shallowest(depth, step int) int {
	for depth%(2*step) == 0 && r.Terms <= depth/2 {
		depth /= 2
	}
	return depth
}

// inTiles returns the demand on a kernel whose workgroups each take up to mostTiles tiles along n.
func (r *reading) inTiles(name string, tile launch.Sides, depth, mostTiles int, hints kernel.Hints) cost.Demand {
	d, across := r.Demand, space.CeilDiv(r.columns, tile.N)
	groupsAcross := space.CeilDiv(across, mostTiles)
	d.Kernel, d.Resident, d.ShortestPart = name, max(hints.Resident, 1), hints.ShortestPart
	d.Groups, d.Tiles = r.batches*space.CeilDiv(r.rows, tile.M)*groupsAcross, space.CeilDiv(across, groupsAcross)
	d.Area, d.Depth, d.Factors[0].Lines, d.Factors[1].Lines = tile.M*tile.N, depth, tile.M, tile.N
	if r.isOneMatrix {
		d.Across = groupsAcross
	}
	return d
}

// isEstimated reports whether the cost model speaks for a demand. It knows no CPU, and no kernel that it was not fitted to.
func isEstimated(t *launch.Target, d *cost.Demand) bool {
	return !t.CPU && cost.Fitted.Knows(d)
}

// StandsInFor marks a kernel as made for scarce registers, where alone it bids. It names the kernel whose coefficients it has there.
type StandsInFor string

func (s StandsInFor) bidsOn(t *launch.Target) bool {
	return s == "" || t.Registers == launch.ScarceRegisters
}

func (s StandsInFor) fittedName(t *launch.Target, own string) string {
	if s != "" && s.bidsOn(t) {
		return string(s)
	}
	return own
}

// estimatedBid returns a bid by the cost model. speed is a percentage of the speed that it gives.
func estimatedBid(t *launch.Target, d cost.Demand, speed int) kernel.Bid {
	if !isEstimated(t, &d) {
		return kernel.Bid{}
	}
	return kernel.Bid{Rank: kernel.Estimated, Time: cost.Fitted.Best(d, 0, t.Cores).Time * asFitted / float64(speed)}
}

// tileBid is that of a kernel that works in tiles. A brief product takes little longer than its launch with any kernel,
// and compiling one takes as long as ten thousand of them, so all but those by one vector go to the same.
func tileBid(t *launch.Target, g *Classified, d cost.Demand, speed int, takesBrief bool) kernel.Bid {
	const briefMicroseconds = 12
	bid := estimatedBid(t, d, speed)
	if _, short := g.Spanning.sides(); takesBrief && bid.Rank != kernel.Unsuited && bid.Time <= briefMicroseconds && short > 1 {
		bid.Rank = kernel.Brief
	}
	return bid
}

// narrowBid is that of a kernel for a matrix by a few vectors. It has a demand only where it could win.
func narrowBid(t *launch.Target, k Kernel, g Classified) kernel.Bid {
	if !g.isNarrow(t) {
		return kernel.Bid{}
	}
	s, _ := k.Setup(t, g)
	return estimatedBid(t, s.Work.demand, asFitted)
}

// asFitted is the Speed of a kernel whose estimates stand as they are.
const asFitted = 100

// forcedParts returns into how many the sum must be cut, or 0.
func (pl planner) forcedParts(c *choice) int {
	if pl.parted {
		return 1
	}
	return c.Force.Parts
}

// estimate returns the best strategy for a kernel that the cost model knows.
func (pl planner) estimate(c *choice) cost.Estimate {
	d := c.Work.demand
	for i := range d.Factors {
		d.Factors[i].Copies = pl.allowedCopies(c, i)
	}
	return cost.Fitted.Best(d, pl.forcedParts(c), pl.Target.Cores)
}

// strategy returns what to do around the chosen kernel.
func (pl planner) strategy(c *choice) cost.Strategy {
	w := &c.Work
	if isEstimated(pl.Target, &w.demand) {
		estimate := pl.estimate(c)
		pl.Explain(estimate)
		return estimate.Strategy
	}
	s := cost.Strategy{Parts: w.Hints.PartsOrForced(pl.Target, c.Groups, w.Gemm.terms(), pl.forcedParts(c))}
	for i := range s.Copies {
		s.Copies[i] = pl.allowedCopies(c, i).First()
	}
	return s
}
