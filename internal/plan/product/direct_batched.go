package product

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(DirectBatched{Name: "direct-batched", Registers: Registers{
		Threads: kernel.Prefer(128), Rows: kernel.Prefer(8), Unroll: 4, Hints: kernel.Hints{Resident: 4, ShortestPart: shortestDirectPart},
	}})
}

// DirectBatched streams a factor whose matrices are interleaved: neighbouring threads take neighbouring matrices.
type DirectBatched struct {
	Name string
	Registers
}

// Info implements Kernel.
func (k DirectBatched) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.GemmDirect{}, Suits: launch.GPUs}
}

// Bid implements Kernel.
func (k DirectBatched) Bid(t *launch.Target, g Classified) kernel.Bid { return narrowBid(t, k, g) }

// Setup implements Kernel.
func (k DirectBatched) Setup(t *launch.Target, problem Classified) (Setup, bool) {
	const mostQuads, mostInTile = 4, 16
	g := problem.inOrderOfLarger()
	g.interleaved = g.batches()
	quads := cmp.Or(k.Quads, min(kernel.QuadsToCover(g.n().Size), mostQuads))
	s, threads := k.eachThread(t, g, k.Rows.Or(max(min(k.Rows.Value, mostInTile/quads), 1)), quads)
	s.Work.Loads = Loads{Run: 1, Copies: [2]cost.Copy{cost.NoCopy, cost.CopyAcross}, Interleaved: true}
	isFastest := func(a space.Axis) bool { return a.Strides[A] != 0 && a.Closer(A, g.k()) && a.Closer(A, g.m()) }
	if problem.isNarrow(t) && slices.ContainsFunc(g.axes(ofBatch), isFastest) {
		s.Work.demand = threads.demand(t, k.Name, s)
	}
	return s, true
}

// inOrderOfLarger returns g with the larger factor as A, and the batch's axes in its order.
// The rows are those that lie furthest apart, which leaves the nearer ones to neighbouring threads.
func (g Gemm) inOrderOfLarger() Gemm {
	if g.bytesOf(B) > g.bytesOf(A) {
		g = g.transposed()
	}
	free := g.Free().Keep(func(a space.Axis) bool { return a.Size > 1 })
	slices.SortStableFunc(free.Axes, func(a, b space.Axis) int { return space.Abs(b.Strides[A]) - space.Abs(a.Strides[A]) })
	m, rest := free.Take(slices.IndexFunc(free.Axes, func(a space.Axis) bool { return a.Strides[B] == 0 }))
	n, rest := rest.TakeBest(B, func(a space.Axis) bool { return a.Strides[A] == 0 })
	g.Axes = slices.Concat(rest.Axes, g.Inner().Axes[:len(g.axes(ofSum))-1], []space.Axis{m, n, g.k()})
	return g
}
