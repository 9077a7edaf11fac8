package cost

import (
	"math"

	"github.com/vktensor/vktensor/internal/space"
)

// Counts are what a subgroup executes, in a kernel whose threads read their factors straight from memory.
// Those kernels take any tile, so they are estimated by their instructions and transactions.
type Counts struct {
	Subgroups int // in a workgroup
	Axes      int // along which a thread finds its place

	// For each step along k:
	Waits        float64 // for loads
	MultiplyAdds float64

	// Once:
	Results   float64
	Exchanges float64 // turns of shared memory, or shuffles
	Barriers  float64
	Stretches float64 // that it begins to store
	Stores    float64
	Partial   float64 // sectors of which the whole workgroup writes only a part
}

// Reads are the loads of one factor in such a kernel, for each step along k.
type Reads struct {
	Elements float64 // of a thread
	Loads    float64 // its instructions
	Lines    float64 // cache lines that a subgroup's loads touch
	Fetched  float64 // sectors that a workgroup takes from the shared cache, if its own keeps them for as long as they are needed
	Touched  float64 // those that its threads ask for a few at a time, in the step
}

// UntiledCosts are the coefficients of one such shader.
type UntiledCosts struct {
	// Issuing a subgroup's instructions.
	Start, Axis, Step, MultiplyAdd, IntegerMultiplyAdd, Load, Widen, Result, Round, Stretch, Store float64
	// Its turns in the core's unit for loads and stores.
	LoadTurn, LineTurn, ExchangeTurn, StoreTurn float64
	// What it waits for, which other subgroups can hide.
	StartWait, LoadWait, ElementWait, BarrierWait, StoreWait float64
	// The same for earlier instructions' results, as a multiple of the time to issue.
	Dependent float64
	// How much quicker the waits are if the operands stay in the cache.
	CachedWait float64
	// The device's memory, for each byte and then for each sector.
	Read, Overfetch, Write, Partial, Fetched, Touched float64
	// A further share of that, for each doubling of a workgroup's series, since memory sees those in a worse order.
	Series float64
	// The shared cache, for each sector that is read again or written in part.
	CacheFetched, CacheTouched, CachePartial float64
}

// untiled returns the time of a dispatch that has Counts.
func (m *Model) untiled(d *Demand, cores int) float64 {
	own, c := &m.Untiled[d.Family-Thin], &d.Counts
	steps, groups := float64(space.CeilDiv(d.Terms, d.Depth)), float64(d.Groups)
	multiplyAdd := own.MultiplyAdd
	if d.Integer {
		multiplyAdd = own.IntegerMultiplyAdd
	}
	issue := own.Start + own.Axis*float64(c.Axes) + steps*(own.Step*c.Waits+multiplyAdd*c.MultiplyAdds) +
		own.Result*c.Results + own.Stretch*c.Stretches + own.Store*c.Stores
	if d.Out.Rounded {
		issue += own.Round * c.Results
	}
	turns := own.ExchangeTurn*c.Exchanges + own.StoreTurn*c.Stores
	wait := own.StartWait + steps*own.LoadWait*c.Waits + own.BarrierWait*c.Barriers*float64(c.Subgroups) + own.StoreWait*c.Stores
	memory := own.Write*float64(d.Out.Elements)*float64(d.Out.Size) + own.Partial*c.Partial*groups
	cache := own.CachePartial * c.Partial * groups
	for i := range d.Factors {
		f := &d.Factors[i]
		issue += steps * own.Load * f.Reads.Loads
		if f.Size < wordBytes {
			issue += steps * own.Widen * f.Reads.Elements
		}
		turns += steps * (own.LoadTurn*f.Reads.Loads + own.LineTurn*f.Reads.Lines)
		wait += steps * own.ElementWait * f.Reads.Loads
		fetched, touched, once := steps*groups*f.Reads.Fetched, steps*groups*f.Reads.Touched, f.bytes()/sectorBytes
		memory += f.bytes()*(own.Read+own.Overfetch*f.Overfetch) + own.Fetched*fetched + own.Touched*touched
		cache += own.CacheFetched*max(fetched-once, 0) + own.CacheTouched*max(touched-once, 0)
	}
	inCache := d.shareInCache()
	memory *= (1 + own.Series*math.Log2(float64(d.Tiles))) / (1 + m.CachedSpeed*inCache)
	wait /= 1 + own.CachedWait*inCache
	work := bounded(issue, turns) * float64(c.Subgroups)
	return bounded(d.onBusiestCore(work, wait+own.Dependent*issue, cores, bounded), bounded(memory, cache)/float64(cores))
}

// bounded is overlapped for things that hinder each other less.
func bounded(a, b float64) float64 { return math.Cbrt(a*a*a + b*b*b) }
