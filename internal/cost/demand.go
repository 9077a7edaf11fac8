// Package cost estimates how long a product takes on a GPU. The planner chooses a kernel, the factors
// to repack and the parts of the sum by it. tools/fit fits its coefficients to measurements.
package cost

import "slices"

// Demand is what one kernel would have to do for one product.
type Demand struct {
	Kernel string
	Family Family

	Groups       int // workgroups
	Resident     int // of which one core runs so many at once
	Tiles        int // that each takes in turn
	Area         int // sums in a tile, those beyond the edge too
	Terms, Depth int // of a sum, and in each step of the kernel's loop
	ShortestPart int
	Across       int  // groups in each row of one large matrix, between which it can be cut; otherwise 0
	Tabulates    bool // rows or columns span several axes
	Integer      bool // the sums are

	Factors [2]Factor
	Out     Output
	Counts  Counts // of an untiled kernel
}

// Family is a shader. Its kernels load and store alike.
type Family uint8

// The families.
const (
	Matrix Family = iota
	Tile
	// Those from here on are untiled, and have Counts.
	Thin
	Direct
	Dot
	DirectWide // the shader of Direct, where a subgroup's loads are always coalesced
	families
)

// IsUntiled reports whether the family's threads read their factors straight from memory.
func (f Family) IsUntiled() bool { return f >= Thin }

// Factor is how a kernel reads A or B.
type Factor struct {
	Elements int // that differ
	Size     int // bytes in each
	Lines    int // that a tile reads
	Lie      Lie
	Piece    int     // bytes that follow one another
	Copies   Choices // that may be made of it

	Overfetch float64 // the further bytes that memory reads for each of its own: again, or between them
	Scattered float64 // the same for a tile's loads from the cache, since they take whole sectors

	Reads, PackedReads Reads // in an untiled kernel, as it is and once it is copied
}

func (f *Factor) bytes() float64 { return float64(f.Elements) * float64(f.Size) }

// Lie is a way of loading.
type Lie uint8

// The lies. Along and across are of k.
const (
	AlignedAlong Lie = iota
	AlignedAcross
	ShiftedAlong
	ShiftedAcross
	Gathered
	lies
)

// Copy says whether a factor is repacked, and which way it then lies.
type Copy uint8

// The copies.
const (
	NoCopy Copy = iota
	CopyAlong
	CopyAcross
	copies
)

// Choices is a set of them.
type Choices [copies]bool

// Only returns the set of one.
func Only(c Copy) (set Choices) {
	set[c] = true
	return set
}

// First returns the least of them, which is NoCopy if that is one.
func (set Choices) First() Copy { return Copy(max(slices.Index(set[:], true), 0)) }

// Output is how a kernel writes its results.
type Output struct {
	Elements int
	Size     int
	Aligned  bool
	Width    int  // elements in each store, if it is not
	Rounded  bool // to bf16, which is done in integers
	Piece    int

	// The further bytes in the sectors that are written, for each of its own:
	Scattered float64 // by the rows that are stored together
	Shared    float64 // by a tile, whose neighbours write those
}

// Strategy is what the planner does around a kernel.
type Strategy struct {
	Copies [2]Copy
	Parts  int // of the sum
	Head   int // rows of groups that fill whole waves, and so need no parts
}
