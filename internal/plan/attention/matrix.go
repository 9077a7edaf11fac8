package attention

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// The first that suits a problem, and fits the device, runs it.
func init() {
	hints := func(resident int) kernel.Hints { return kernel.Hints{Resident: resident, ShortestPart: 128} }
	kernels.Add(
		Matrix{Name: "attention-16x16", Rows: 16, Keys: 16, SubgroupRows: 16, Hints: hints(8)},
		Matrix{Name: "attention-64x64", Rows: 64, Keys: 64, SubgroupRows: 16, Narrowest: 80, AheadUpTo: 96, Hints: hints(2)},
		Matrix{Name: "attention-64x32", Rows: 64, Keys: 32, SubgroupRows: 16, AheadUpTo: 128, Hints: hints(2)},
		Matrix{Name: "attention-32x16", Rows: 32, Keys: 16, SubgroupRows: 16, Hints: hints(4)},
	)
}

// Matrix works on cooperative matrices, and rounds the weights to their type.
type Matrix struct {
	Name         string
	Rows         int `sweep:"BM"` // a workgroup's
	Keys         int `sweep:"BN"` // in shared memory
	SubgroupRows int `sweep:"WM"`
	Narrowest    int // width for which it bids where scores stay in registers; below that, smaller slabs let a core hold another workgroup
	AheadUpTo    int `sweep:"ahead"` // the width up to which there are registers for the next keys and values together
	kernel.Hints
}

// Info implements Kernel.
func (k Matrix) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.AttentionMatrix{}, Needs: launch.Matrices, Suits: launch.GPUs}
}

// fragmentSide divides every tile's sides.
const fragmentSide = 16

// padded returns the width, and the columns in a tile. Wider values take several tiles, each of which finds the scores again.
func (h Heads) padded() (width, columns int) {
	const mostColumns = 128
	all := h.columns().Size
	return space.RoundUp(h.width().Size, fragmentSide), space.RoundUp(space.EvenLength(all, mostColumns), fragmentSide)
}

// Bid implements Kernel.
func (k Matrix) Bid(t *launch.Target, h Heads) kernel.Bid {
	width, _ := h.padded()
	isWideEnough := width >= k.Narrowest || !t.Fragments[h.Operands[Q].DType].Reduces
	suits := (k.Rows <= fewRows) == (h.rows() <= fewRows) && isWideEnough
	return kernel.Specialist.If(suits && !t.CPU && !k.spillsOn(t, h))
}

// spillsOn goes by the words that a thread keeps: its queries, scores and sums, and its share of the next slabs.
func (k Matrix) spillsOn(t *launch.Target, h Heads) bool {
	const wordsForGathered = 4 // for each pair of elements: their own, and their addresses
	most := map[launch.Registers]int{launch.AmpleRegisters: 240, launch.ModestRegisters: 128}[t.Registers]
	width, columns := h.padded()
	slab := max(width, columns)
	if width <= k.AheadUpTo {
		slab = width + columns
	}
	if run := kernel.ChunkBytes / 2; h.access(K, run) != shaders.Aligned || h.access(V, run) != shaders.Aligned {
		slab *= wordsForGathered
	}
	subgroups := max(k.Rows/k.SubgroupRows, 1)
	return (k.SubgroupRows*(width/2+k.Keys+columns+2*fragmentSide)+k.Keys*slab/2/subgroups)/t.Subgroup > most
}

// Setup implements Kernel.
func (k Matrix) Setup(t *launch.Target, h Heads) (Setup, bool) {
	const quads = 2
	dtype := h.Operands[Q].DType
	fragment, exists := t.Fragments[dtype]
	isAlike := h.Operands[K].DType == dtype && h.Operands[V].DType == dtype
	fits := space.Divides(fragment.M, k.SubgroupRows) && space.Divides(k.SubgroupRows, k.Rows) &&
		space.Divides(fragment.N, k.Keys) && space.Divides(fragment.K, k.Keys) && space.Divides(fragment.K, fragmentSide)
	if !exists || !isAlike || !fits || t.BrokenMatrixAttention && !fragment.Reduces {
		return Setup{}, false
	}
	width, columns := h.padded()
	c := shaders.AttentionMatrix{
		AttentionConstants: h.constants(t, k.Rows/k.SubgroupRows*t.Subgroup, quads, width, columns),
		MatrixConstants:    shaders.MatrixConstants{FM: fragment.M, FN: fragment.N, FK: fragment.K},

		BM: k.Rows, BN: k.Keys, WM: k.SubgroupRows, Ahead: width <= k.AheadUpTo,
	}
	return Setup{Constants: c, Matrices: dtype, Work: Tiling{Rows: k.Rows, Columns: columns, Hints: k.Hints}}, true
}
