package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// panelRows is PANEL in matrix_panel.glsl.
const panelRows = 64

// panelShape returns the k that one workgroup of pack_matrix takes, and the elements that this fills in a panel.
func panelShape(t *launch.Target, dtype tensor.DType, operand int) (depth, elements int) {
	fragment := t.Fragments[dtype]
	depth = 128 / dtype.Size()
	return depth, depth / fragment[2] * (panelRows / fragment[operand-A]) * t.Subgroup * 16 / dtype.Size()
}

// panelled returns g's space with a factor's strides as they are in panels, and its count of elements.
// The factor's own axis then has a stride only in multiples of a panel.
func (g gemm) panelled(t *launch.Target, operand int) (space.Space, int) {
	depth, elements := panelShape(t, g.matrixType(), operand)
	s, own := g.Space.Without(operand), g.ownAxis(operand)
	stride := space.CeilDiv(g.k().Size, depth) * elements
	s.Axes[own].Strides[operand] = stride / panelRows
	stride *= space.CeilDiv(s.Axes[own].Size, panelRows)
	for axis, a := range slices.Backward(g.batch()) {
		if a.Strides[operand] != 0 {
			s.Axes[axis].Strides[operand] = stride
			stride *= a.Size
		}
	}
	return s, stride
}

func setupPanels(t *launch.Target, g gemm, c launch.Constants) (setup[gemm], bool) {
	dtype := g.matrixType()
	if !t.CompactFragments || dtype == tensor.I8 && (g.ZeroA != 0 || g.ZeroB != 0 || max(g.dtype(A), g.dtype(B)) == tensor.U8) ||
		!divides([2]int{c["WM"], panelRows}, [2]int{c["WN"], panelRows}) || !g.describeMatrices(t, c) {
		return setup[gemm]{}, false
	}
	// The copies are made for one dispatch, so each must fit in a binding and in a grid.
	for _, operand := range []int{A, B} {
		_, count := g.panelled(t, operand)
		_, elements := panelShape(t, dtype, operand)
		if count*dtype.Size() > t.Limits.Range || count/elements > t.Limits.Groups[0]*t.Limits.Groups[1] {
			return setup[gemm]{}, false
		}
	}
	c["panels"], c["pack"] = 1, 1
	return g.tiled("gemm_matrix_panels."+dtype.String(), c["BM"], c["BN"], 1), true
}

// addPanelGemm copies both factors into panels, and multiplies those.
func (b *builder) addPanelGemm(c *choice[gemm]) error {
	source, g := c.problem, c.problem
	var bindings [2]launch.Binding
	for i := range bindings {
		s, count := source.panelled(b.target, A+i)
		s.Operands[A+i] = b.take(source.matrixType(), count)
		bindings[i] = launch.Binding{Slot: s.Operands[A+i].Slot, Size: count * source.matrixType().Size()}
		if err := b.addPanelPack(source, s, A+i, bindings[i]); err != nil {
			return err
		}
		g.Space = g.Space.Without(A + i)
		g.Space.Adopt(A+i, s, A+i)
	}
	c.problem, c.axes = g, g.batch()
	b.addGemm(c)
	copy(b.plan.Steps[len(b.plan.Steps)-1].Bindings[A:], bindings[:])
	return nil
}

func (b *builder) addPanelPack(g gemm, panels space.Space, operand int, to launch.Binding) error {
	t, dtype := b.target, g.matrixType()
	depth, elements := panelShape(t, dtype, operand)
	fragment, own := t.Fragments[dtype], g.Space.Axes[g.ownAxis(operand)]
	kernel, err := b.kernel("pack_matrix."+dtype.String(), launch.Constants{
		"THREADS": 4 * t.Subgroup, "SUBGROUP": t.Subgroup, "FM": fragment[0], "FN": fragment[1], "FK": fragment[2], "BK": depth,
		"TYPE_A": int(dtype), "SECOND": launch.Flag(operand == B), "OPERANDS": 2, "A_ALONG_K": launch.Flag(g.alongK(operand)),
		"A_VECTOR": launch.Flag(g.Space.Aligned(operand, g.fastAxis(operand), 16/dtype.Size())),
	})
	if err != nil {
		return err
	}
	s := pair(panels, operand, g.Space, operand)
	count := to.Size / dtype.Size()
	d := &dispatch{kernel: kernel, groups: count / elements, cost: cost(count, elementCost)}
	b.bind(d, s, space.MaxOperands)
	d.bindings[Out], d.bindings[Out].Written = to, true
	batch := space.Space{Axes: s.Axes[:g.mAxis()]}.Keep(isWritten).Axes
	tiles := [2]int{space.CeilDiv(own.Size, panelRows), space.CeilDiv(g.k().Size, depth)}
	push := &shaders.ProductPush{
		Items: uint32(d.groups), M: int32(own.Size), K: int32(g.k().Size), Rank: int32(len(batch)),
		TilesM: uint32(tiles[0]), TilesMReciprocal: space.Reciprocal(tiles[0]), TilesN: uint32(tiles[1]), TilesNReciprocal: space.Reciprocal(tiles[1]),
		AAt: d.at[A], AM: int32(own.Strides[operand]), AK: int32(g.k().Strides[operand]), OutM: int32(tiles[1] * elements), OutN: int32(elements),
	}
	d.table(batch, 2, push.Axes[:])
	b.add(d, shaders.Words(push), s)
	return nil
}
