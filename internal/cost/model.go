package cost

import (
	"math"

	"github.com/vktensor/vktensor/internal/space"
)

// Model holds the coefficients. Times are microseconds of one core, so that a device is taken to
// have memory in proportion to its cores; those of the device's memory are for each byte.
type Model struct {
	Launch                     float64 // the wait for a dispatch to start and end
	Read, Write, Cached        float64
	OddWrite, ScrapWrite       float64 // further, where runs are not aligned, and where pieces are only a sector long
	Copy, Turn                 float64 // repacking, in a factor's own direction and in the other
	Merge, MergeWait, PartWait float64 // adding up parts
	Families                   [families]FamilyCosts
	Kernels                    map[string]*KernelCosts // by name; a kernel without them cannot be estimated
}

// FamilyCosts are those that a shader has at any tile size.
type FamilyCosts struct {
	Load      [lies]float64 // for each byte of a slab
	Scrap     float64       // further, where pieces are only a sector long
	Line      float64       // for each row and column in a table
	Wait      float64       // of a workgroup's start and end
	OddWait   float64       // further, at each step that has unaligned loads
	MissWait  float64       // further, at a step whose loads all miss the cache
	OddRead   float64       // further, for each byte from memory in unaligned rows along k
	WideStore float64       // further, for each result of 32 bits
}

// KernelCosts are those of one tile size.
type KernelCosts struct {
	Term, OddTerm         float64 // a multiply-add; further, if a factor is not aligned, since that takes registers
	SpanTerm, OddOutTerm  float64 // further, for the same reason, if lines span axes and if results are not aligned
	Across                float64 // further, for each byte of A that lies across k
	Store, OddStore       float64 // a result, in an aligned run and not
	Start, OddStart       float64 // a tile; further, if its results are not aligned
	Wait                  float64 // a step of the loop, which other workgroups can hide
	ReadAlong, ReadAcross float64 // further, for each byte from memory, since it reads short stretches
}

const (
	sectorBytes = 32
	partBytes   = 4
	wholeLine   = 1 << 10 // a piece so long that its ends cost nothing
)

// Time returns the microseconds that a strategy takes on a device with so many cores.
func (m *Model) Time(d Demand, s Strategy, cores int) (time float64) {
	for i, c := range s.Copies {
		if c != NoCopy {
			time += m.repack(&d.Factors[i], c, cores)
		}
	}
	if s.Head > 0 {
		head := d.cut(s.Head * d.Across)
		time += m.dispatch(&head, cores)
	}
	if s.Parts > 1 {
		time += m.split(&d, s.Parts, cores)
	}
	return time + m.Launch + m.dispatch(&d, cores)
}

// repack returns the time for a copy, and leaves the copy in f.
func (m *Model) repack(f *Factor, c Copy, cores int) float64 {
	rate := m.Turn
	if isAlong := f.Lie == AlignedAlong || f.Lie == ShiftedAlong; f.Lie != Gathered && isAlong == (c == CopyAlong) {
		rate = m.Copy
	}
	f.Lie, f.Piece = AlignedAcross, wholeLine
	if c == CopyAlong {
		f.Lie = AlignedAlong
	}
	return m.Launch + rate*f.bytes()/float64(cores)
}

// cut takes so many groups off d, and returns them.
func (d *Demand) cut(groups int) Demand {
	head, share := *d, float64(groups)/float64(d.Groups)
	head.Groups, d.Groups = groups, d.Groups-groups
	head.Out.Elements = int(share * float64(d.Out.Elements))
	head.Factors[0].Elements = int(share * float64(d.Factors[0].Elements))
	d.Out.Elements -= head.Out.Elements
	d.Factors[0].Elements -= head.Factors[0].Elements
	return head
}

// split returns the time to add up so many parts, and leaves in d the work of making them.
func (m *Model) split(d *Demand, parts, cores int) float64 {
	const addedInTurn = 64 // beyond which the merge is itself split
	d.Groups, d.Terms = d.Groups*parts, space.CeilDiv(d.Terms, parts)
	d.Out.Elements, d.Out.Size = space.Times(d.Out.Elements, parts), partBytes
	return m.MergeWait + m.PartWait*float64(min(parts, addedInTurn)) + m.Merge*float64(d.Out.Elements)*partBytes/float64(cores)
}

// dispatch returns the time of the busiest core, or of memory. Each hides most of the other.
func (m *Model) dispatch(d *Demand, cores int) float64 {
	work, wait, loaded := m.group(d)
	together := func(groups int) float64 { return overlapped(wait, float64(groups)*work) }
	groups := space.CeilDiv(d.Groups, cores)
	core := float64(groups/d.Resident) * together(d.Resident)
	if left := groups % d.Resident; left > 0 {
		core += together(left)
	}

	own, write := m.Kernels[d.Kernel], m.Write
	if !d.Out.Aligned {
		write += m.OddWrite
	}
	memory := (write+m.ScrapWrite*sectorBytes/float64(d.Out.Piece))*float64(d.Out.Elements)*float64(d.Out.Size) + m.Cached*loaded*float64(d.Groups)
	for _, f := range d.Factors {
		read := own.ReadAcross
		switch f.Lie {
		case AlignedAlong:
			read = own.ReadAlong
		case ShiftedAlong:
			read = own.ReadAlong + m.Families[d.Family].OddRead
		}
		memory += (m.Read + read) * f.bytes()
	}
	return overlapped(core, memory/float64(cores))
}

// group returns the time for which a workgroup occupies its core, that for which it waits, and the bytes that it loads.
func (m *Model) group(d *Demand) (work, wait, loaded float64) {
	family, own := &m.Families[d.Family], m.Kernels[d.Kernel]
	steps := float64(space.CeilDiv(d.Terms, d.Depth) * d.Tiles)
	terms, stepWait := steps*float64(d.Depth), own.Wait
	multiplyAdds := terms * float64(d.Area)
	if d.Family == Matrix && d.Factors[0].Size == 1 {
		multiplyAdds /= 2
	}
	work = own.Start*float64(d.Tiles) + own.Term*multiplyAdds
	if d.Tabulates {
		work += own.SpanTerm * multiplyAdds
	}
	for _, f := range d.Factors {
		bytes := terms * float64(f.Lines*f.Size)
		loaded += bytes
		work += bytes * (family.Load[f.Lie] + family.Scrap*sectorBytes/float64(f.Piece))
		if f.Lie > AlignedAcross {
			stepWait += family.OddWait
			work += own.OddTerm * multiplyAdds
		}
		if d.Tabulates {
			work += family.Line * float64(f.Lines)
		}
	}
	stepWait += family.MissWait * min((d.Factors[0].bytes()+d.Factors[1].bytes())/(loaded*float64(d.Groups)), 1)
	if a := d.Factors[0]; a.Lie == AlignedAcross || a.Lie == ShiftedAcross {
		work += own.Across * terms * float64(a.Lines*a.Size)
	}
	store := own.Store
	if !d.Out.Aligned {
		store = own.OddStore
		work += own.OddStart*float64(d.Tiles) + own.OddOutTerm*multiplyAdds
	}
	if d.Out.Size == partBytes {
		store += family.WideStore
	}
	return work + store*float64(d.Out.Elements)/float64(d.Groups), family.Wait + steps*stepWait, loaded
}

// overlapped returns the time for two things that go on at once, and hinder each other most when they are equal.
func overlapped(a, b float64) float64 { return math.Sqrt(a*a + b*b) }
