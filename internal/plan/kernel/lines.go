package kernel

import (
	"cmp"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// Lines are the tunable values of a kernel whose threads share the rows of an operand that lies along its sums.
type Lines struct {
	Threads  Preferred `sweep:"THREADS"`
	Rows     int       `sweep:"ROWS"`  // the most that one set of lanes takes
	Lanes    int       `sweep:"LANES"` // threads that share them; 0 suits the problem
	Resident int       `sweep:"resident"`
}

// LinesSetup is what Lines come to for one problem.
type LinesSetup struct {
	Threads, Rows, Lanes, Quads int
	Hints                       Hints
}

// CacheLineLanes is enough lanes to read whole cache lines.
const CacheLineLanes = 32

// For suits the values to so many matrices, each of rows by terms, of an operand. It reports whether they can run.
func (l Lines) For(t *launch.Target, operand space.Operand, matrices, rows, terms int) (LinesSetup, bool) {
	const (
		leastRuns     = 2    // for each lane
		threadsToFill = 1024 // a core
		cpuThreads    = 32
		leastPartRuns = 4 // for each lane
		scarceQuads   = 2
	)
	s := LinesSetup{Threads: Threads(t, l.Threads), Quads: min(QuadsInChunk(operand), QuadsToCover(terms))}
	if t.Registers == launch.ScarceRegisters {
		s.Quads = min(s.Quads, scarceQuads)
	}
	run, allRows := Quad*s.Quads, rows*matrices
	filling := space.FloorPow2(t.Cores * threadsToFill / allRows) // more lanes, if there are too few rows
	lanes := min(space.FloorPow2(space.CeilDiv(terms, run)/leastRuns), max(CacheLineLanes, filling), s.Threads)
	if t.CPU {
		lanes, s.Threads = 1, min(s.Threads, cpuThreads)
	}
	s.Lanes = cmp.Or(l.Lanes, lanes)
	// Several rows to a lane share other loads, as long as that leaves the device half full.
	spare := space.FloorPow2(allRows * s.Lanes / (t.Cores * threadsToFill / 2))
	s.Rows = min(l.Rows, space.FloorPow2(rows), spare)
	s.Hints = Hints{Resident: l.Resident, ShortestPart: leastPartRuns * run * s.Lanes}
	return s, s.Lanes <= s.Threads
}
