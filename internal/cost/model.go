package cost

import (
	"math"

	"github.com/vktensor/vktensor/internal/space"
)

// Model holds the coefficients. Times are microseconds of one core, so that a device is taken to
// have memory in proportion to its cores; those of the device's memory are for each byte.
type Model struct {
	Launch      float64 // the wait for a dispatch to start and end
	CachedSpeed float64 // how much quicker memory is if the operands stay in the cache

	// The memory traffic of a tiled kernel.
	Read, Write, Cached         float64
	Overfetch, ScatteredRead    float64 // a byte that is read in vain, from memory and from the cache
	OddWrite, ScrapWrite        float64 // further, where runs are not aligned, and where pieces are only a sector long
	ScatteredWrite, SharedWrite float64 // further, for each other byte of the sectors that are written

	// Repacking a factor.
	Copy, Turn, Regroup float64 // in its own direction, in the other, and from short pieces into lines across k
	NarrowTurn          float64 // further, for each element of fewer than 32 bits that is turned
	CopyPiece, CopyLine float64 // further, for each piece that is read, and each line along k that is written

	Merge, MergeWait, PartWait float64 // adding up parts

	Families [Thin]FamilyCosts
	Untiled  [families - Thin]UntiledCosts
	Kernels  map[string]*KernelCosts // of the tiled families, by name; a kernel without them cannot be estimated
}

// FamilyCosts are those that a tiled shader has at any tile size.
type FamilyCosts struct {
	Load      [lies]float64 // for each byte of a slab
	Gather    float64       // further, for each element that is gathered
	Scrap     float64       // further, where pieces are only a sector long
	ByteTerm  float64       // a multiply-add of 8-bit factors, as a share of any other
	Line      float64       // for each row and column in a table
	Wait      float64       // of a workgroup's start and end
	OddWait   float64       // further, at each step that has unaligned loads
	MissWait  float64       // further, at a step whose loads all miss the cache
	OddRead   float64       // further, for each byte from memory in unaligned rows along k
	Scattered float64       // further, for each other byte of the sectors that a result is stored in
	Width     float64       // the share of an unaligned store's speed that each further element in it adds
	Round     float64       // further, for each result in bf16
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
	wordBytes   = 4
	partBytes   = wordBytes
	wholeLine   = 1 << 10 // a piece so long that its ends cost nothing
)

// Time returns the microseconds that a strategy takes on a device with so many cores.
func (m *Model) Time(d Demand, s Strategy, cores int) (time float64) {
	for i, c := range s.Copies {
		if c != NoCopy {
			time += m.repack(&d.Factors[i], c, d.Terms, cores)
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
func (m *Model) repack(f *Factor, c Copy, terms, cores int) float64 {
	var time float64
	switch isAlong := f.Lie == AlignedAlong || f.Lie == ShiftedAlong; {
	case f.Lie != Gathered && isAlong == (c == CopyAlong):
		time = m.Copy * f.bytes()
	case f.Lie == Gathered && c == CopyAcross:
		time = m.Regroup * f.bytes()
	default:
		time = m.Turn * f.bytes()
		if f.Size < wordBytes {
			time += m.NarrowTurn * float64(f.Elements)
		}
	}
	time += m.CopyPiece * f.bytes() / float64(max(f.Piece, f.Size))
	if c == CopyAlong {
		time += m.CopyLine * float64(f.Elements) / float64(terms)
	}
	f.Overfetch, f.Scattered, f.Reads = 0, 0, f.PackedReads
	f.Lie, f.Piece = AlignedAcross, wholeLine
	if c == CopyAlong {
		f.Lie = AlignedAlong
	}
	return m.Launch + time/float64(cores)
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
	d.Out.Elements, d.Out.Size, d.Out.Rounded = space.Times(d.Out.Elements, parts), partBytes, false
	return m.MergeWait + m.PartWait*float64(min(parts, addedInTurn)) + m.Merge*float64(d.Out.Elements)*partBytes/float64(cores)
}

// dispatch returns the time of the busiest core, or of memory. Each hides most of the other.
func (m *Model) dispatch(d *Demand, cores int) float64 {
	if d.Family.IsUntiled() {
		return m.untiled(d, cores)
	}
	work, wait, loaded := m.group(d)
	core := d.onBusiestCore(work, wait, cores, overlapped)

	own, write := m.Kernels[d.Kernel], m.Write+m.ScatteredWrite*d.Out.Scattered+m.SharedWrite*d.Out.Shared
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
		memory += (m.Read + read + m.Overfetch*f.Overfetch) * f.bytes()
		memory += m.ScatteredRead * f.Scattered * float64(d.Groups) * float64(d.Terms*d.Tiles) * float64(f.Lines*f.Size)
	}
	return overlapped(core, memory/(1+m.CachedSpeed*d.shareInCache())/float64(cores))
}

// shareInCache returns how much of the operands a large GPU's cache is likely to hold, from the work that made or last used them.
func (d *Demand) shareInCache() float64 {
	const allUpTo, noneFrom = 24 << 20, 56 << 20
	bytes := d.Factors[0].bytes() + d.Factors[1].bytes() + float64(d.Out.Elements)*float64(d.Out.Size)
	return min(max((noneFrom-bytes)/(noneFrom-allUpTo), 0), 1)
}

// onBusiestCore returns its time, given that for which each workgroup occupies it, and that for which each waits.
func (d *Demand) onBusiestCore(work, wait float64, cores int, both func(a, b float64) float64) float64 {
	together := func(groups int) float64 { return both(wait, float64(groups)*work) }
	groups := space.CeilDiv(d.Groups, cores)
	time := float64(groups/d.Resident) * together(d.Resident)
	if left := groups % d.Resident; left > 0 {
		time += together(left)
	}
	return time
}

// Knows reports whether the model has coefficients for a demand's kernel.
func (m *Model) Knows(d *Demand) bool { return d.Family.IsUntiled() || m.Kernels[d.Kernel] != nil }

// group returns the time for which a workgroup occupies its core, that for which it waits, and the bytes that it loads.
func (m *Model) group(d *Demand) (work, wait, loaded float64) {
	family, own := &m.Families[d.Family], m.Kernels[d.Kernel]
	steps := float64(space.CeilDiv(d.Terms, d.Depth) * d.Tiles)
	terms, stepWait := steps*float64(d.Depth), own.Wait
	multiplyAdds := terms * float64(d.Area)
	if d.Factors[0].Size == 1 {
		multiplyAdds *= family.ByteTerm
	}
	work = own.Start*float64(d.Tiles) + own.Term*multiplyAdds
	if d.Tabulates {
		work += own.SpanTerm * multiplyAdds
	}
	for _, f := range d.Factors {
		bytes := terms * float64(f.Lines*f.Size)
		loaded += bytes
		work += bytes * (family.Load[f.Lie] + family.Scrap*sectorBytes/float64(f.Piece))
		if f.Lie == Gathered {
			work += family.Gather * terms * float64(f.Lines)
		}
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
		store = own.OddStore / (1 + family.Width*float64(max(d.Out.Width, 1)-1))
		work += own.OddStart*float64(d.Tiles) + own.OddOutTerm*multiplyAdds
	}
	if d.Out.Size == partBytes {
		store += family.WideStore
	}
	if d.Out.Rounded {
		store += family.Round
	}
	store += family.Scattered * d.Out.Scattered * float64(d.Out.Size)
	return work + store*float64(d.Out.Elements)/float64(d.Groups), family.Wait + steps*stepWait, loaded
}

// overlapped returns the time for two things that go on at once, and hinder each other most when they are equal.
func overlapped(a, b float64) float64 { return math.Sqrt(a*a + b*b) }
