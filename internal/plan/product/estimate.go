package product

import (
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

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
		Elements: g.Free().Count(), Size: space.SizeOf(g.dtype(Out)),
		Aligned: g.accessOut(storedQuads) == shaders.Aligned, Piece: g.n().Size * space.SizeOf(g.dtype(Out)),
	}
	for i, factor := range factors {
		l, f := g.lieOf(factor, loads.Run), &r.Factors[i]
		form := g.packing(factor, loads)
		r.lies[i] = l
		f.Elements, f.Size = g.Keep(space.Moves(factor)).Count()*len(form.parts()), form.dtype.Size()
		f.Lie, f.Piece, f.Copies = l.class(), l.piece*f.Size, form.choices
		if loads.DType == tensor.I8 && !l.alongK { // hardware turns fragments only of 16-bit types
			f.Lie = cost.Gathered
		}
		r.Terms = g.terms() * len(form.parts())
	}
	return r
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

// inItems returns the demand on a kernel whose workgroups each take many small tiles side by side.
func (g Gemm) inItems(name string, family cost.Family, s Setup, tile launch.Sides, run, depth int) cost.Demand {
	r := g.read(family, Loads{Run: run}, run/kernel.Quad)
	d, items := r.inTiles(name, tile, depth, 1, s.Work.Hints), space.CeilDiv(s.Work.items, s.Groups)
	d.Groups, d.Across, d.Area = s.Groups, 0, items*d.Area
	for i := range d.Factors {
		d.Factors[i].Lines *= items
		d.Factors[i].Copies = cost.Only(cost.NoCopy)
	}
	return d
}

// isEstimated reports whether the cost model speaks for a demand. It knows no CPU, and no kernel that it was not fitted to.
func isEstimated(t *launch.Target, d *cost.Demand) bool {
	return !t.CPU && cost.Fitted.Kernels[d.Kernel] != nil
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
	// Other kernels run these at the speed of memory.
	_, short := g.Spanning.sides()
	isServed := g.Class.isTiny() || g.Class.Shape == kernel.VectorAlong && short == 1
	if isServed && !takesBrief {
		return kernel.Bid{}
	}
	bid := estimatedBid(t, d, speed)
	switch {
	case takesBrief && bid.Rank != kernel.Unsuited && bid.Time <= briefMicroseconds && short > 1:
		bid.Rank = kernel.Brief
	case isServed:
		return kernel.Bid{}
	}
	return bid
}

// narrowBid is that of a kernel for a matrix by a few vectors. It has a demand only if the matrix lies its way.
func narrowBid(t *launch.Target, k Kernel, g Classified) kernel.Bid {
	if !g.isNarrow() {
		return kernel.Bid{}
	}
	s, _ := k.Setup(t, g)
	return estimatedBid(t, s.Work.demand, asFitted)
}

// asFitted is the Speed of a kernel whose estimates stand as they are.
const asFitted = 100

// strategy returns what to do around the chosen kernel.
func (pl planner) strategy(c *choice) cost.Strategy {
	w, parts := &c.Work, c.Force.Parts
	d := w.demand
	if pl.parted {
		parts = 1
	}
	for i := range d.Factors {
		d.Factors[i].Copies = pl.allowedCopies(c, i)
	}
	if isEstimated(pl.Target, &d) {
		estimate := cost.Fitted.Best(d, parts, pl.Target.Cores)
		pl.Explain(estimate)
		return estimate.Strategy
	}
	s := cost.Strategy{Parts: w.Hints.PartsOrForced(pl.Target, c.Groups, w.Gemm.terms(), parts)}
	for i, f := range d.Factors {
		s.Copies[i] = f.Copies.First()
	}
	return s
}
