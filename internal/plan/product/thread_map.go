package product

import (
	"math/bits"
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// threadMap is how gemm_direct.comp or gemm_dot.comp shares out a product: a tile of it to each thread, or to a few along k.
type threadMap struct {
	family  cost.Family
	threads int // in a workgroup
	tile    launch.Sides
	lanes   int    // that share a tile
	run     int    // terms that each of them takes in a step
	vectors [2]int // elements of each factor in a load, where it is aligned
}

// items returns the axes that count the tiles, outermost first.
func (m threadMap) items(g Gemm) []space.Axis {
	tiles := []space.Axis{g.m().Pieces(m.tile.M), g.n().Pieces(m.tile.N)}
	if g.interleaved > 0 {
		return append(tiles, g.axes(ofBatch)...)
	}
	return append(g.axes(ofBatch), tiles...)
}

// axes returns those that count the threads.
func (m threadMap) axes(g Gemm) []space.Axis {
	lanes := g.k().Pieces(m.run)
	lanes.Size = m.lanes
	return append(m.items(g), lanes)
}

// tileAxes returns m, n and k, cut to a thread's tile and so many terms.
func (m threadMap) tileAxes(g Gemm, terms int) []space.Axis {
	axes := slices.Clone(g.Axes[g.mAxis():])
	for i, most := range []int{m.tile.M, m.tile.N, terms} {
		axes[i].Size = min(axes[i].Size, most)
	}
	return axes
}

// vector returns the elements of a factor that one load takes.
func (m threadMap) vector(g Gemm, factor int) int {
	axis, whole, size := g.kAxis(), m.vectors[factor-A], g.dtype(factor).Size()
	if m.family == cost.Direct && factor == B {
		axis = g.nAxis()
	}
	switch access := kernel.Loads(g.Space, factor, axis, whole); {
	case access == shaders.Aligned:
		return min(whole, kernel.ChunkBytes/size)
	case access == shaders.Shifted && size < kernel.WordBytes && whole*size >= kernel.ChunkBytes:
		return kernel.WordBytes / size
	}
	return 1
}

// words returns those that hold a thread's sums and a step's loads. A vector of narrow elements stays packed until its use.
func (m threadMap) words(g Gemm) int {
	words := m.tile.M * m.tile.N
	for i, lines := range []int{m.tile.M, m.tile.N} {
		inWord := min(m.vector(g, factors[i]), kernel.WordBytes/g.dtype(factors[i]).Size())
		words += m.run * lines / inWord
	}
	return words
}

// reads returns how a factor is loaded.
func (m threadMap) reads(g Gemm, factor int) (r cost.Reads) {
	size, threads, depth := g.dtype(factor).Size(), m.axes(g), m.lanes*m.run
	r.Elements = float64(m.run * []int{m.tile.M, m.tile.N}[factor-A])
	r.Loads = r.Elements / float64(m.vector(g, factor))
	r.Lines = r.Loads * float64(offsetsOf(threads, factor).distinct(cacheLineBytes/size))
	r.Touched = footprintOf(factor, size, firstOf(threads, m.threads), m.tileAxes(g, m.run)).sectors()

	items := firstOf(m.items(g), space.CeilDiv(m.threads, m.lanes))
	r.Fetched = footprintOf(factor, size, items, m.tileAxes(g, g.k().Size)).sectors() / float64(space.CeilDiv(g.k().Size, depth))
	return r
}

// demand returns what the kernel that has this map would have to do.
func (m threadMap) demand(t *launch.Target, name string, s Setup) cost.Demand {
	g := s.Work.Gemm
	d := g.untiledDemand(name, m.family)
	d.Groups, d.Depth, d.ShortestPart = s.Groups, m.lanes*m.run, s.Work.Hints.ShortestPart
	d.Resident = residentGroups(m.threads, m.words(g), 0)
	for i, factor := range factors {
		f := &d.Factors[i]
		f.Reads = m.reads(g, factor)
		f.Overfetch = overfetch(factor, f, m.items(g), t.Cores*d.Resident*m.threads/m.lanes, m.tileAxes(g, g.k().Size))
		if choice := s.Work.Loads.Copies[i]; choice != cost.NoCopy {
			f.Copies[choice], f.PackedReads = true, m.reads(s.Work.afterCopy(factor), factor)
		}
	}
	d.Counts = m.counts(g, len(s.Work.axes))
	return d
}

// counts returns what a subgroup executes, where the axis table has such a rank.
func (m threadMap) counts(g Gemm, rank int) (c cost.Counts) {
	results := float64(m.tile.M * m.tile.N)
	c.Subgroups, c.Axes, c.Waits = space.CeilDiv(m.threads, modelLanes), rank, 1
	c.MultiplyAdds, c.Results = results*float64(m.run), results
	if m.family == cost.Dot {
		c.Exchanges = results * float64(bitsOf(m.lanes))
		c.Results = float64(space.CeilDiv(m.tile.M*m.tile.N, m.lanes))
	}
	c.Stores = c.Results
	size, isAligned := g.dtype(Out).Size(), m.family == cost.Direct && g.accessOut(m.tile.N/kernel.Quad) == shaders.Aligned
	if isAligned {
		c.Stores /= float64(min(m.tile.N, kernel.ChunkBytes/size))
	}
	// Each store is a write of its own for every sector that it touches, but for as many as it fills.
	touched := float64(offsetsOf(m.axes(g), Out).distinct(kernel.SectorBytes / size))
	filled := c.Results * modelLanes * float64(size) / kernel.SectorBytes
	stores := c.Stores * float64(min(g.m().Size, m.tile.M)*min(g.n().Size, m.tile.N)) / results
	c.Partial = max(stores*touched-filled, 0) * float64(c.Subgroups)
	return c
}

func bitsOf(powerOfTwo int) int { return bits.Len(uint(powerOfTwo)) - 1 }

// untiledDemand returns the part of such a kernel's demand that the problem alone decides.
func (g Gemm) untiledDemand(name string, family cost.Family) cost.Demand {
	d := cost.Demand{Kernel: name, Family: family, Tiles: 1, Terms: g.terms(), Integer: g.integer}
	d.Out = cost.Output{Elements: g.Free().Count(), Size: space.SizeOf(g.dtype(Out)), Rounded: g.dtype(Out) == tensor.BF16}
	for i, factor := range factors {
		f := &d.Factors[i]
		f.Elements, f.Size, f.Copies = g.Keep(space.Moves(factor)).Count(), g.dtype(factor).Size(), cost.Only(cost.NoCopy)
		l := g.lieOf(factor, 1)
		f.Lie, f.Piece = l.class(), l.piece*f.Size
	}
	return d
}

// residentGroups returns how many workgroups a core runs at once, if each thread holds so many words of data.
func residentGroups(threads, words, sharedBytes int) int {
	const (
		coreRegisters, coreThreads, coreShared = 64 << 10, 2048, 200 << 10
		otherRegisters, reservedShared         = 32, 1 << 10
	)
	return max(min(coreRegisters/(threads*(words+otherRegisters)), coreShared/(sharedBytes+reservedShared), coreThreads/threads), 1)
}
