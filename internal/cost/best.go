package cost

import (
	"fmt"
	"math"

	"github.com/vktensor/vktensor/internal/space"
)

// Estimate is a strategy for a demand, and its microseconds.
type Estimate struct {
	Demand
	Strategy
	Time float64
}

// String is for people.
func (e Estimate) String() string {
	return fmt.Sprintf("%.1f µs, with the sum in %d", e.Time, e.Parts)
}

// Best returns the quickest strategy. If parts is not 0, the sum must have so many.
func (m *Model) Best(d Demand, parts, cores int) Estimate {
	best := Estimate{Demand: d, Strategy: Strategy{Parts: max(parts, 1)}, Time: math.Inf(1)}
	// Each further dispatch may bring a pipeline to compile and takes memory, so it must gain clearly.
	try := func(s Strategy) {
		const worthADispatch = 1.02
		if time := m.Time(d, s, cores); time*worthADispatch < best.Time {
			best.Strategy, best.Time = s, time
		}
	}
	for i, f := range d.Factors {
		best.Copies[i] = f.Copies.First()
	}
	try(best.Strategy)
	if parts == 0 {
		d.splits(best.Strategy, cores, try)
	}
	for i, f := range d.Factors {
		for s := best.Strategy; s.Copies[i] < copies-1; {
			if s.Copies[i]++; f.Copies[s.Copies[i]] {
				try(s)
			}
		}
	}
	return best
}

// splits tries the ways to cut the sum that fill a few waves of workgroups: for all of them, and for those of the last wave.
func (d *Demand) splits(s Strategy, cores int, try func(Strategy)) {
	const mostWaves = 4
	wave, most := cores*d.Resident, d.Terms/max(d.ShortestPart, 1)
	fill := func(groups int) {
		s.Parts = 1
		for filled := cores; filled <= mostWaves*wave; filled += max(filled/4/cores, 1) * cores {
			if parts := min(filled/groups, most); parts > s.Parts {
				s.Parts = parts
				try(s)
			}
		}
	}
	fill(d.Groups)
	if d.Across > 0 && d.Groups > wave {
		if s.Head = d.Groups / wave * wave / d.Across; s.Head > 0 && s.Head < space.CeilDiv(d.Groups, d.Across) {
			fill(d.Groups - s.Head*d.Across)
		}
	}
}
