package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// wideKernel is in no table: it alone takes wide sums, and it takes no others.
var wideKernel Kernel = wide{threads: kernel.Prefer(128), leastTerms: 8, resident: 16}

// wide multiplies factors of 32 or 128 bits, with sums of 128.
type wide struct {
	threads    kernel.Preferred
	leastTerms int // for each lane
	resident   int
}

func (wide) Info() launch.Info { return launch.Info{Name: "wide", Shader: shaders.GemmWide{}} }

func (wide) Bid(*launch.Target, Classified) kernel.Bid { return kernel.Bid{} }

func (k wide) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	g, threads, lanes := problem.tall(), kernel.Threads(t, k.threads), 1
	if g.alongK(A) && !t.CPU {
		filling := space.FloorPow2(t.Cores * k.resident * threads / g.Free().Count()) // more lanes, if there are too few sums
		lanes = min(space.FloorPow2(g.k().Size/k.leastTerms), max(kernel.CacheLineLanes, filling), threads)
	}
	c := shaders.GemmWide{ProductConstants: g.constants(threads, 1), LanesConstants: kernel.Lanes(t), Lanes: lanes, Rank: len(g.table())}
	c.TypeOut, c.OutWide = kernel.WordsOf(g.Space, Out)
	c.TypeA, c.AWide = kernel.WordsOf(g.Space, A)
	c.TypeB, c.BWide = kernel.WordsOf(g.Space, B)
	c.Integer, c.AccessOut = false, shaders.Strided // the epilogue gets the sum as an f32
	hints := kernel.Hints{Resident: k.resident, ShortestPart: 2 * k.leastTerms * lanes}
	return g.tiled(c, launch.Sides{M: 1, N: 1}, threads/lanes, hints), true
}
