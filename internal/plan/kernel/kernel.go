// Package kernel holds what all kinds of problem share in choosing a kernel: the
// table of kernels, the chooser, and the splitter that fits their work to a device.
package kernel

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Kernel is one way to run problems of type P. W says how it shares out their work.
//
// It is a struct of tunable values. A field's tag "sweep" gives its name for "vkt bench --sweep".
type Kernel[P, W any] interface {
	launch.Candidate
	// Bid says how well the kernel suits a problem. The best that can run it is the default.
	Bid(*launch.Target, P) Bid
	// Setup says whether the kernel can run a problem, suited or not, and how.
	Setup(*launch.Target, P) (Setup[W], bool)
}

// Setup is how a kernel would run a problem.
type Setup[W any] struct {
	Constants shaders.Constants
	Matrices  tensor.DType // of the shader's cooperative matrices, if it has them
	Formula   []spirv.Body // to splice into the shader, or nil
	Groups    int
	Work      W
}

// Bid is a kernel's claim on a problem. The zero value makes none.
type Bid struct {
	Rank Rank
	Time float64 // an estimate in any unit, which orders bids of one rank
}

// Rank says how well a kernel suits a problem. The highest wins.
type Rank int

// The ranks.
const (
	Unsuited   Rank = 0
	LastResort Rank = 10 // it takes any problem
	General    Rank = 20
	Estimated  Rank = 30 // the cost model gives its time
	Specialist Rank = 40 // it was made for such problems
	Brief      Rank = 50 // the problem is too small to be worth a pipeline of its own
)

// If returns a bid of this rank if the kernel suits, and otherwise none.
func (r Rank) If(suits bool) Bid {
	if !suits {
		return Bid{}
	}
	return Bid{Rank: r}
}

// Preferred is a tunable value that a kernel may change to suit a problem, unless a sweep has fixed it.
type Preferred struct {
	Value int
	Fixed bool
}

// Prefer returns a value that is not fixed.
func Prefer(value int) Preferred { return Preferred{Value: value} }

// Or returns the better value, unless p is fixed.
func (p Preferred) Or(better int) int {
	if p.Fixed {
		return p.Value
	}
	return better
}

// Threads returns a workgroup's size, lowered to what the device allows.
func Threads(t *launch.Target, wanted Preferred) int {
	return wanted.Or(min(wanted.Value, space.FloorPow2(t.Threads)))
}

// Lanes returns the constants of lanes.glsl. Without shuffles, each thread is a subgroup of its own.
func Lanes(t *launch.Target) shaders.LanesConstants {
	if t.Has(launch.Shuffles) {
		return shaders.LanesConstants{Subgroup: t.Subgroup}
	}
	return NoLanes
}

// NoLanes are those constants for a kernel that exchanges nothing.
var NoLanes = shaders.LanesConstants{Subgroup: 1}
