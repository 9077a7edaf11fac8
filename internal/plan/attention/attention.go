// Package attention plans softmax(scale × q kᵀ + mask) v, as one pass that never stores the scores.
package attention

import (
	"fmt"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// The operands. Those from Position on have no memory.
const (
	Out = iota
	Q
	K
	V
	Mask
	Lengths
	// Position is 0 for a query that sees every key, and one less for each key at the end that it does not see.
	Position
	keyNumber
)

const buffers = Position

// The limits.
const (
	MaxWidth  = 256
	MaxLength = 1 << 30 // of queries or keys, so that a kernel's sums of two fit in i32
)

// Attention is a problem whose space ends with three inner axes: the width of q and k, the columns of v and the output, and the keys.
type Attention struct {
	hasOrdinaryScale bool
}

// Bind stores the scale in v.
func Bind(v *scalar.Values, scale float64) Attention {
	const least, most = 0x1p-60, 0x1p60 // between which the kernels can apply it after the top is taken off
	v.SetReal(scalar.Scale, scale)
	return Attention{hasOrdinaryScale: scale >= least && scale <= most}
}

// Heads is an Attention whose axes are the batch's, the rows', and the inner three. The rows are all the
// queries that share their keys, of whatever head. The axis along which their position grows is their outermost.
type Heads struct {
	Attention
	space.Space
}

const innerAxes = 3

func (a Attention) over(s space.Space) Heads {
	positions, free := s.Free().Take(slices.IndexFunc(s.Axes, space.Moves(Position)))
	free = free.Simplify()
	isBatch := func(a space.Axis) bool { return !isRow(a) }
	rows := free.Keep(isRow).Axes
	if positions.Size > 1 {
		rows = slices.Insert(rows, 0, positions)
	}
	free.Axes = slices.Concat(free.Keep(isBatch).Axes, rows, s.Inner().Axes)
	return Heads{a, free}
}

func isRow(a space.Axis) bool {
	return !a.Inner && a.Strides[K] == 0 && a.Strides[V] == 0 && a.Strides[Lengths] == 0
}

func (h Heads) widthAxis() int      { return len(h.Axes) - innerAxes }
func (h Heads) columnAxis() int     { return h.widthAxis() + 1 }
func (h Heads) keyAxis() int        { return h.widthAxis() + 2 }
func (h Heads) width() space.Axis   { return h.Axes[h.widthAxis()] }
func (h Heads) columns() space.Axis { return h.Axes[h.columnAxis()] }
func (h Heads) keys() space.Axis    { return h.Axes[h.keyAxis()] }
func (h Heads) rows() int           { return h.Keep(isRow).Count() }

func (h Heads) with(s space.Space) Heads { return Heads{h.Attention, s} }

// lineAxis returns the inner axis along which one of an operand's rows or keys lies.
func (h Heads) lineAxis(operand int) int {
	if operand == Q || operand == K {
		return h.widthAxis()
	}
	return h.columnAxis()
}

// access returns how an operand's runs are moved. They are Aligned only if all are whole. A Shifted load
// would end with what lies beyond a key, which may be NaN, and no zero in a query would cancel that.
func (h Heads) access(operand, run int) shaders.Access {
	if axis := h.lineAxis(operand); h.Aligned(operand, axis, run) && h.Axes[axis].Size%run == 0 {
		return shaders.Aligned
	}
	return shaders.Strided
}

// constants returns those of attention.glsl. None depends on the number of keys.
func (h Heads) constants(t *launch.Target, threads, quads, width, columns int) shaders.AttentionConstants {
	run := kernel.Quad * quads
	c := shaders.AttentionConstants{
		LanesConstants: kernel.Lanes(t),
		TypeQ:          kernel.TypeOf(h.Space, Q),
		TypeK:          kernel.TypeOf(h.Space, K),
		TypeV:          kernel.TypeOf(h.Space, V),
		TypeMask:       kernel.TypeOf(h.Space, Mask),
		AccessQ:        h.access(Q, run),
		AccessK:        h.access(K, run),
		AccessV:        h.access(V, run),
		AccessOut:      h.access(Out, run),
		Width:          width,
		Columns:        columns,
		Scaled:         h.Operands[Mask].Present() || !h.hasOrdinaryScale,
	}
	c.Threads, c.Quads, c.Operands, c.TypeOut = threads, quads, buffers, kernel.TypeOf(h.Space, Out)
	return c
}

func (h Heads) cost() int {
	// With few rows, memory is the bound, and each term costs more.
	term := 1 + space.ElementCost/h.rows()
	perKey := (h.width().Size+h.columns().Size)*term + space.ElementCost
	return space.Times(h.Free().Count(), space.Times(h.keys().Size+1, perKey))
}

// String gives the sizes and the axes.
func (h Heads) String() string {
	return fmt.Sprintf("rows=%d keys=%d, %v", h.rows(), h.keys().Size, h.Space)
}
