package product

import (
	"github.com/vktensor/vktensor/internal/plan/epilogue"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func load[P any](c *kernel.Choice[P, Tiling]) space.Load {
	g := c.Work.Gemm
	return space.Load{Groups: c.Groups, Indices: g.Free().Count(), Cost: g.cost()}
}

func dispatch[P any](b *steps.Builder, c *kernel.Choice[P, Tiling]) error {
	w, g, d := c.Work, c.Work.Gemm, b.Start(c.Specialized, load(c))
	m, n, k := g.m(), g.n(), g.k()
	d.BindFirst(g.Space, epilogue.MaxOperands)
	push := &shaders.ProductPush{
		Items: uint32(w.items), M: int32(w.rows), N: int32(g.columns()), K: int32(g.terms()), Rank: int32(len(w.axes)),
		Repeats: int32(w.demand.Tiles),
		TilesM:  uint32(w.tiles.M), TilesMReciprocal: space.Reciprocal(w.tiles.M),
		TilesN: uint32(w.tiles.N), TilesNReciprocal: space.Reciprocal(w.tiles.N),
		OutAt: d.At[Out], OutM: int32(m.Strides[Out]), OutN: int32(n.Strides[Out]),
		AAt: d.At[A], AM: int32(m.Strides[A]), AK: int32(k.Strides[A]),
		BAt: d.At[B], BK: int32(k.Strides[B]), BN: int32(n.Strides[B]),
		CAt: d.At[C], CM: int32(m.Strides[C]), CN: int32(n.Strides[C]),
	}
	g.epilogue.Parameters(d, g.Space, &push.Alpha, &push.Beta)
	if g.hasZeroPoints() {
		steps.Set(d, &d.Spill().ZeroA, g.zeroA)
		steps.Set(d, &d.Spill().ZeroB, g.zeroB)
	}
	if epilogue.HasScales(g.Space) {
		spill := d.Spill()
		spill.RowScaleM, spill.RowScaleN = int32(m.Strides[AScale]), int32(n.Strides[AScale])
		spill.ColumnScaleM, spill.ColumnScaleN = int32(m.Strides[BScale]), int32(n.Strides[BScale])
	}
	if g.hasSpans() {
		spill := d.Spill()
		spill.RowsEnd = int32(g.sumRank() + len(g.axes(ofRows)))
		spill.ColumnsEnd = spill.RowsEnd + int32(len(g.axes(ofColumns)))
	}
	if g.interleaved > 1 {
		spill := d.Spill()
		spill.Batches, spill.BatchesReciprocal = uint32(g.interleaved), space.Reciprocal(g.interleaved)
	}
	if w.spill != nil {
		w.spill(d.Spill())
	}
	if !g.inTiles {
		d.Table(w.axes, epilogue.Operands(g.Space), push.Axes[:])
	} else if len(w.axes) > 0 {
		space.WideTable(w.axes, d.Spill().Axes[:])
	}
	return d.Add(shaders.Words(push), g)
}
