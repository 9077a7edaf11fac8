package product

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// fragments is what the kernels on cooperative matrices have in common.
type fragments struct {
	product shaders.ProductConstants
	matrix  shaders.MatrixConstants // but for BK and Band
	loads   Loads
}

// fragments reports whether the device's cooperative matrices suit the types, and the tiles of a workgroup and a subgroup.
func (g Gemm) fragments(t *launch.Target, block, subgroup launch.Sides) (fragments, bool) {
	const (
		mostFragmentRows = 8 // that matrix_exit.glsl unrolls
		mostExitQuads    = 2
		slabStep         = 16 // a chunk of the narrowest type
	)
	dtype := g.matrixType()
	shape, exist := t.Fragments[dtype]
	fits := dividesSides(launch.Sides{M: shape.M, N: shape.N}, subgroup) && subgroup.M <= mostFragmentRows*shape.M &&
		dividesSides(subgroup, block) && dividesSides(launch.Sides{M: slabStep, N: slabStep}, block)
	if !exist || !fits {
		return fragments{}, false
	}
	subgroups := block.M / subgroup.M * (block.N / subgroup.N)
	product := g.constants(subgroups*t.Subgroup, min(kernel.QuadsInChunk(g.Operands[Out]), mostExitQuads))
	onlyAlpha := epilogue.Operands(g.Space) == C && !g.epilogue.Finish.Activates()
	run := kernel.ChunkBytes / dtype.Size()
	matrix := shaders.MatrixConstants{
		BM: block.M, BN: block.N,
		WM: subgroup.M, WN: subgroup.N,
		FM: shape.M, FN: shape.N, FK: shape.K,
		AAlongK: g.alongK(A), AVector: g.inRuns(A, run),
		BAlongK: g.alongK(B), BVector: g.inRuns(B, run),
		HalfExit: dtype == tensor.F16 && g.dtype(Out) == tensor.F16 && product.AccessOut == shaders.Aligned && onlyAlpha,
	}
	return fragments{product, matrix, Loads{Run: run, DType: dtype}}, true
}

// complete tells a setup the matrices' type.
func (f fragments) complete(s Setup) Setup {
	s.Matrices, s.Work.Loads = f.loads.DType, f.loads
	return s
}
