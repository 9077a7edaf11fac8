package plan

import (
	"math"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Integer sums that become real values must not wrap. As long a stretch of terms as cannot pass
// i32 runs on the usual kernels. Beyond that gemm_wide.comp takes over, with sums of 128 bits.

// termsInI32 returns how many terms of an integer sum are sure to fit in i32: none if a factor is itself that wide.
func (p Product) termsInI32(s space.Space) int {
	largest := 1
	for _, factor := range s.Operands[A : B+1] {
		dtype := factor.DType
		if dtype == 0 {
			continue
		}
		if dtype == tensor.I32 || dtype == space.Quad {
			return 0
		}
		low, high := dtype.Limits()
		if p.ZeroA != 0 || p.ZeroB != 0 {
			largest *= int(high - low)
		} else {
			largest *= int(max(high, -low))
		}
	}
	return math.MaxInt32 / largest
}

// needsWide reports whether a sum of so many terms of s's factors is beyond i32 arithmetic.
func (p Product) needsWide(s space.Space, terms int) bool {
	return p.neverWraps && terms > p.termsInI32(s)
}

var wideKernels = []row[gemm]{{"wide", launch.Constants{"THREADS": 128, "UNROLL": 8, "resident": 16}, setupWideSums}}

func setupWideSums(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	g = g.tall()
	c["LANES"] = 1
	if g.alongK(A) && !t.CPU {
		// Enough to read whole cache lines; more if there are too few sums to fill the device.
		filling := floorPow2(t.Cores * c["resident"] * c["THREADS"] / free(g.Space).Count())
		c["LANES"] = min(floorPow2(g.k().Size/c["UNROLL"]), max(32, filling), c["THREADS"])
	}
	g.describe(c, 1)
	for operand, name := range []string{Out: "OUT", A: "A", B: "B"} {
		if g.dtype(operand) == space.Quad {
			c["TYPE_"+name], c[name+"_WIDE"] = int(tensor.I32), 1
		}
	}
	c["INTEGER"], c["ACCESS_OUT"] = 0, strided // the epilogue gets the sum as an f32
	c["RANK"], c["SUBGROUP"], c["shortest"] = len(g.batch()), subgroup(t), 2*c["UNROLL"]*c["LANES"]
	return g.tiled(t.Build("gemm_wide"), 1, 1, c["THREADS"]/c["LANES"]), true
}
