package launch

import "github.com/vktensor/vktensor/shaders"

// Candidate is a kernel that the planner can choose: a shader, and values for its tunable constants.
type Candidate interface{ Info() Info }

// Info is what a kernel says of itself to tests, benchmarks and the tuner.
type Info struct {
	Name   string            // as profiles and scripts hold it
	Shader shaders.Constants // the zero value of its shader's struct
	Needs  Feature
	Suits  DeviceKind
	Tile   Sides // of the output, at whose multiples it has edges; 0 where that follows the problem

	OnlyThin bool // a product's kernel takes only short sums, into an output whose rows are contiguous
}

// Sides are those of a tile.
type Sides struct{ M, N int }

// Feature is something that not every device has.
type Feature uint8

// The features.
const (
	Nothing Feature = iota
	Shuffles
	Matrices // cooperative ones
)

// String names the feature.
func (f Feature) String() string {
	return [...]string{Nothing: "nothing", Shuffles: "subgroup shuffles", Matrices: "cooperative matrices"}[f]
}

// Has reports whether the device has a feature.
func (t *Target) Has(f Feature) bool {
	switch f {
	case Shuffles:
		return t.Shuffles
	case Matrices:
		return len(t.Fragments) > 0
	}
	return true
}

// DeviceKind is what a kernel is shaped for. On the other kind it is right, but slow to compile and to run.
type DeviceKind uint8

// The kinds.
const (
	AnyDevice DeviceKind = iota
	CPUs
	GPUs
)

// Includes reports whether the kind includes CPU drivers, or if cpu is false, GPUs.
func (k DeviceKind) Includes(cpu bool) bool { return k == AnyDevice || (k == CPUs) == cpu }

// Force overrides the choice of the main kernel, wherever the given one can run.
type Force struct {
	Kernel  Candidate
	Parts   int // into which to split a sum, or 0 for the planner's choice
	Packing Packing
	Lines   LineOrder
	Shader  *Shader         // replaces the kernel's SPIR-V
	Further []shaders.Value // for constants that only that Shader has

	Interleave bool // runs interleaved matrices together even where they fit in the cache
}

// Packing says whether a product copies its factors first. Sweeps hold these numbers.
type Packing uint8

// The ways to pack.
const (
	PackIfItPays Packing = 0
	PackIfNeeded Packing = 1
	PackAlongK   Packing = 2
	PackAcrossK  Packing = 3
)

// LineOrder says which axis is the innermost of a tiled product's rows or columns, where
// those span axes that the factor and the output have in different orders. Sweeps hold these numbers.
type LineOrder uint8

// The orders.
const (
	LinesAsPays     LineOrder = 0
	LinesAsInFactor LineOrder = 1 // loads coalesce, and stores may scatter
	LinesAsInOutput LineOrder = 2 // the other way round, unless the factor is repacked
)
