package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// classify names the class of the shape and types, and the kernels that suit it, best first.
func (g gemm) classify(t *launch.Target) (string, []string) {
	tall := g.tall()
	long, short, k := tall.m().Size, tall.n().Size, g.k().Size
	_, onMatrices := t.Fragments[g.matrixType()]
	// CPU drivers only emulate cooperative matrices, and splitting f32 pays only where arithmetic is the bound.
	onMatrices = onMatrices && !t.CPU && (min(g.dtype(A), g.dtype(B)) != tensor.F32 || short >= 256 && k >= 64)
	types := "/" + g.narrowSumType().String()
	if onMatrices {
		types = "/" + g.matrixType().String()
	}
	// Past these widths, arithmetic outgrows memory traffic without shared tiles.
	narrow := 8
	if onMatrices {
		narrow = 4
	}
	switch {
	case k == 0:
		return "empty", []string{"direct"}
	case long <= 32 && k <= 32 && (!onMatrices || short < 16), short <= 8 && k <= 8:
		if t.CPU || g.n().Size%4 == 0 && k%4 == 0 && long <= 32 || g.dtype(A) == 0 || g.dtype(B) == 0 && !tall.alongK(A) {
			return "tiny-even" + types, []string{"direct"}
		}
		return "tiny-odd" + types, []string{"small", "direct"}
	case (short <= narrow || tall.dtype(B) == 0) && tall.alongK(A):
		return "vector-along" + types, []string{"dot", "direct"}
	case short <= narrow && (short == 1 || !onMatrices) || tall.dtype(B) == 0:
		return "vector-across" + types, []string{"direct-wide", "direct"}
	}
	class := "large"
	switch {
	case short <= 32 && g.m().Size == short:
		class = "few-rows"
	case short <= 32:
		class = "few-columns"
	case long <= 256:
		class = "batched"
	case long*short*g.batches() < 2*t.Cores*128*256:
		class = "medium"
	}
	switch {
	case t.SlowLoads && short >= 64 && g.cost() >= 1<<26: // it takes seconds to compile
		return class + types, []string{"direct-cpu-dealt", "direct-cpu", "direct"}
	case t.CPU:
		return class + types, []string{"direct-cpu", "direct"}
	case onMatrices && short >= 96 && g.n().Size%8 == 0 && k*g.matrixType().Size() <= longestSweep:
		return "shallow" + types, slices.Concat([]string{"sweep"}, g.rankTiles(t, "matrix"), []string{"direct"})
	case onMatrices:
		return class + types, slices.Concat(g.rankTiles(t, "matrix"), g.rankTiles(t, "tile"), []string{"direct"})
	}
	return class + types, append(g.rankTiles(t, "tile"), "direct")
}

// rankTiles orders a family's tile sizes by estimated time: whole waves of workgroups, counting
// the batch, each as slow as its padded tile and its row's measured speed make it.
func (g gemm) rankTiles(t *launch.Target, family string) []string {
	times := map[string]float64{}
	var ranked []string
	for _, r := range productKernels {
		if c := r.constants; strings.HasPrefix(r.name, family) {
			groups := g.batches() * space.CeilDiv(g.m().Size, c["BM"]) * space.CeilDiv(g.n().Size, c["BN"])
			parts := sumParts(t, groups, c["resident"], g.k().Size, shortestTilePart)
			// A tile's start and end cost about this many steps of k, which other resident groups can hide.
			steps := g.k().Size/parts + 128/c["resident"] + launch.Flag(parts > 1)*shortestTilePart/2
			times[r.name] = float64(space.CeilDiv(groups*parts, t.Cores)*c["BM"]*c["BN"]) * float64(steps) / float64(c["speed"])
			ranked = append(ranked, r.name)
		}
	}
	slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(times[a], times[b]) })
	return ranked
}

// shortestTilePart keeps a part's partial results cheap beside its arithmetic.
const shortestTilePart = 256

// shortestSplit is the shortest sum worth the further dispatch that splitting it costs.
const shortestSplit = 256

// sumParts returns into how many parts to cut a sum, so that the groups fill the device once.
func sumParts(t *launch.Target, groups, resident, k, shortest int) int {
	return max(min(t.Cores*resident/groups, k/shortest), 1)
}

// partLength returns the length of the parts into which the sum should be split.
func (g gemm) partLength(t *launch.Target, c *choice[gemm]) int {
	k := g.k().Size
	if g.parted || k < shortestSplit && c.steering["split"] == 0 {
		return k
	}
	parts := cmp.Or(c.steering["split"], sumParts(t, c.groups, c.steering["resident"], k, cmp.Or(c.steering["shortest"], shortestTilePart)))
	return space.RoundUp(space.CeilDiv(k, parts), 32)
}

func (b *builder) chooseGemm(g gemm) (*choice[gemm], error) {
	if g.neverWraps {
		return try(b, wideKernels, "wide", g)
	}
	if c, err := try(b, productKernels, g.kernel, g); c != nil || err != nil {
		return c, err
	}
	class, defaults := g.classify(b.target)
	return choose(b, productKernels, g, class, defaults...)
}
