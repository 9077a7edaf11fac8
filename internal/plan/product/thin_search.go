package product

import (
	"cmp"
	"iter"
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
)

// bestBox returns the box with the best estimate, by branch and bound: how a box's accesses
// coalesce is worked out only if it could win with the best that there are.
func (k Thin) bestBox(t *launch.Target, g Gemm) (thinBox, bool) {
	type rated struct {
		thinBox
		time float64
	}
	timeOf := func(b *thinBox) float64 { return cost.Fitted.Time(b.demand(), cost.Strategy{Parts: 1}, t.Cores) }
	var best []rated // quickest first
	for b := range k.boxes(t, g) {
		if len(best) == k.Box && timeOf(&b) >= best[k.Box-1].time {
			continue
		}
		b.findAccesses()
		time := timeOf(&b)
		if place, isKnown := slices.BinarySearchFunc(best, time, func(r rated, time float64) int { return cmp.Compare(r.time, time) }); !isKnown {
			best = slices.Insert(best, place, rated{b, time})
			best = best[:min(len(best), k.Box)]
		}
	}
	if len(best) < k.Box {
		return thinBox{}, false
	}

	chosen := best[k.Box-1]
	try := func(b thinBox) {
		if time := timeOf(&b); time < chosen.time {
			chosen = rated{b, time}
		}
	}
	for loads := k.Loads.Value / 2; loads > 0 && !k.Loads.Fixed; loads /= 2 {
		try(chosen.withLoads(loads))
	}
	for series := k.Series.Value; series > 0 && !k.Series.Fixed; series = series * 3 / 4 {
		try(chosen.withSeries(series))
	}
	return chosen.thinBox, true
}

// boxes yields those worth comparing, with either factor as the stationary one.
func (k Thin) boxes(t *launch.Target, g Gemm) iter.Seq[thinBox] {
	const mostStaged = 5 << 10 // words; more leave a core too few workgroups to hide one another's barriers
	return func(yield func(thinBox) bool) {
		for _, v := range []*thinView{g.thinView(k.Name), g.transposed().thinView(k.Name)} {
			for b := range k.threadTiles(t, v) {
				for _, threads := range k.workgroups(t) {
					most := min(k.Results, min(t.Shared/kernel.PaddedWordBytes, mostStaged)/threads)
					for _, results := range []int{most, most / 2} {
						if filled, runs := k.filled(t, b, threads, results); runs && !yield(filled) {
							return
						}
					}
				}
			}
		}
	}
}

// workgroups returns the sizes to try: by default five, four and two subgroups.
func (k Thin) workgroups(t *launch.Target) []int {
	most := kernel.Threads(t, k.Threads)
	if k.Threads.Fixed {
		return []int{most}
	}
	return []int{most, most * 4 / 5, most * 2 / 5}
}

// threadTiles yields boxes that have only their axes for m and n, and a number of columns that shares n out evenly.
func (k Thin) threadTiles(t *launch.Target, v *thinView) iter.Seq[thinBox] {
	mostColumns := min(k.Columns, 2*mostLoads(t)/v.terms)
	rowAxes, columnAxes := v.ownAxes(A), v.ownAxes(B)
	if rowAxes == nil {
		rowAxes = []int{space.None}
	}
	return func(yield func(thinBox) bool) {
		for _, m := range rowAxes {
			if !yield(thinBox{thinView: v, m: m, n: space.None, columns: 1}) {
				return
			}
			for _, n := range columnAxes {
				for columns := 2; columns <= mostColumns && n != m; columns++ {
					if space.EvenLength(v.Axes[n].Size, columns) == columns && !yield(thinBox{thinView: v, m: m, n: n, columns: columns}) {
						return
					}
				}
			}
		}
	}
}

// mostLoads returns the words of rows that a thread has room for, beside twice as many of columns.
func mostLoads(t *launch.Target) int {
	if t.Registers == launch.ScarceRegisters {
		return 12
	}
	return 32
}

// filled grows a box from the output's innermost axis until it takes so many threads. It reports whether the kernel can run it.
func (k Thin) filled(t *launch.Target, b thinBox, threads, results int) (thinBox, bool) {
	b.rows = space.EvenLength(b.axis(b.m).Size, max(results/b.columns, 1))
	b.rowThreads, b.columnThreads, b.innerThreads, b.cut = 1, 1, 1, space.None
	for axis, stride, along := b.free-1, 1, 1; axis >= 0 && b.Axes[axis].Strides[Out] == stride; axis-- {
		size, each := b.Axes[axis].Size, b.eachAlong(axis)
		b.innerThreads *= along
		along = space.EvenLength(space.CeilDiv(size, each), threads/b.innerThreads)
		b.cut, b.width = axis, min(along*each, size)
		switch axis {
		case b.m:
			b.rowThreads = along
		case b.n:
			b.columnThreads = along
		}
		if b.width < size {
			break
		}
		stride *= size
	}
	if b.cut == space.None || b.n != space.None && b.n < b.cut {
		return b, false
	}
	const groupsToKeep = 24 // for each core
	b.series, b.rotationShift, b.accesses = 1, noRotation, idealAccesses
	spare := max(b.groups()/(groupsToKeep*t.Cores), 1)
	return b.withLoads(k.Loads.Or(min(k.Loads.Value, mostLoads(t)))).withSeries(k.Series.Or(min(k.Series.Value, spare))), true
}

// withLoads returns the box with at most so many elements of A in flight for each thread, or else one row.
func (b thinBox) withLoads(most int) thinBox {
	b.rowsInFlight = space.EvenLength(b.rows, max(most/b.terms, 1))
	return b
}

// withSeries returns the box with at most so many for a workgroup.
func (b thinBox) withSeries(most int) thinBox {
	b.series = space.EvenLength(space.CeilDiv(b.axis(b.m).Size, b.boxRows()), most)
	return b
}
