package product

import (
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Thin{
		Name: "thin", Threads: kernel.Prefer(160), Results: 40, Columns: 12,
		Loads: kernel.Prefer(32), Series: kernel.Prefer(32), Box: 1,
	})
}

// Thin multiplies where the sum is short. It keeps columns of one factor in registers, and stores in the order of the output's addresses.
// Its values are bounds, within which the cost model chooses a box.
type Thin struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"` // in a workgroup
	Results int              `sweep:"results"` // that a thread stages for one box
	Columns int              `sweep:"TN"`      // that it keeps
	Loads   kernel.Preferred `sweep:"loads"`   // elements of the other factor that it has in flight
	Series  kernel.Preferred `sweep:"series"`  // boxes for a workgroup
	Box     int              `sweep:"box"`     // 1 takes the best by its estimate, 2 the next, and so on
}

// longestThinSum is the most terms that gemm_thin.comp unrolls.
const longestThinSum = 32

// Info implements Kernel.
func (k Thin) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmThin{}, Suits: launch.GPUs, OnlyThin: true}
}

// Bid implements Kernel. It passes over what the kernel cannot win, since the search for a box takes time.
func (k Thin) Bid(t *launch.Target, g Classified) kernel.Bid {
	const (
		shortSum      = 16      // beyond which tiles are quicker, if they are not mostly empty
		fewestResults = 4 << 10 // for each core
	)
	if t.CPU || g.terms() > shortSum && !g.isNarrow(t) || g.Free().Count() < fewestResults*t.Cores {
		return kernel.Bid{}
	}
	s, _ := k.Setup(t, g)
	return estimatedBid(t, s.Work.demand, asFitted)
}

// Setup implements Kernel.
func (k Thin) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	if problem.terms() > longestThinSum {
		return Setup{}, false
	}
	b, found := k.bestBox(t, problem.Gemm)
	if !found {
		return Setup{}, false
	}
	s := b.setup()
	s.Work.Loads = Loads{Run: 1, Copies: [2]cost.Copy{cost.CopyAlong, cost.CopyAlong}}
	s.Work.demand = b.demandWithCopies(t, s.Work)
	return s, true
}

// setup returns how gemm_thin.comp runs the product in such boxes.
func (b *thinBox) setup() Setup {
	g, threads, groups := b.gemm(), b.threadAxes(), b.groupAxes()
	table := slices.Concat(groups.axes, threads.axes)
	if g.sumRank() > 0 {
		table = append(table, g.axes(ofSum)...)
	}
	loads := func(factor int) shaders.Access {
		switch {
		case g.sumRank() > 0 || g.k().Strides[factor] != 1:
			return shaders.Strided
		case b.quads[factor-A]:
			return shaders.Aligned
		}
		return shaders.Shifted
	}
	c := shaders.GemmThin{
		ProductConstants: g.constants(b.workgroup(), 1),
		K:                g.terms(), TM: b.rowsInFlight, TN: b.columns,
		Rank: len(table), BoxRank: len(threads.axes), Cells: b.cells(),
		AccessA: loads(A), AccessB: loads(B),
		APrefetches: b.prefetchesOf(A), BPrefetches: b.prefetchesOf(B),
		CutsRows: b.cut == b.m, CutsColumns: b.cut == b.n, RowsApart: b.rowsApart(), Team: b.team(),
	}
	c.AccessOut = shaders.Strided // it finds the aligned quads by itself

	// The table is innermost first.
	inTable := func(first, place int) int32 {
		if place == space.None {
			return -1
		}
		return int32(len(table) - 1 - first - place)
	}
	count := space.Space{Axes: groups.axes}.Count()
	work := Tiling{Gemm: g, axes: table, rows: g.rows(), tiles: launch.Sides{M: 1, N: 1}, items: count}
	work.spill = func(to *shaders.Spill) {
		to.BoxRows, to.RowPitch, to.RotationShift = int32(b.boxRows()), int32(b.rowPitch()), int32(b.rotationShift)
		to.BoxWidth, to.CutSize, to.CutStride = int32(b.width), int32(b.Axes[b.cut].Size), int32(b.Axes[b.cut].Strides[Out])
		to.InnerThreads, to.RowThreads, to.ColumnThreads = int32(b.innerThreads), int32(b.rowThreads), int32(b.columnThreads)
		to.AInBox, to.BInBox = int32(b.accesses.prefetched[0]), int32(b.accesses.prefetched[1])
		to.AReach, to.BReach = int32(g.reach(A)), int32(g.reach(B))
		to.SeriesAxis, to.CutAxis = inTable(0, groups.m), inTable(0, groups.other)
		to.RowThreadsAxis, to.ColumnThreadsAxis = inTable(len(groups.axes), threads.m), inTable(len(groups.axes), threads.other)
	}
	return Setup{Constants: c, Groups: count, Work: work}
}
