package elementwise

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/plan/steps"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// walk is how a kernel shares out a piece.
type walk struct {
	piece
	axes          []space.Axis // for the axis table
	items         int
	width, height int // of the axes that the kernel itself walks
	columns       int // of the table, if it has more than the operands
	bands         bands
	spill         func(*shaders.Spill) // sets the kernel's own fields, if it has any
}

type (
	setup  = kernel.Setup[walk]
	choice = kernel.Choice[piece, walk]
)

var kernels kernel.Table[piece, walk]

// Kernels returns those that can be forced or tuned.
func Kernels() []launch.Candidate { return kernels.All() }

// Plan implements plan.Problem.
func (f Formula) Plan(b *steps.Builder, s space.Space) error {
	s.Axes = slices.Clone(s.Axes)
	for axis := range s.Axes {
		s.Axes[axis].Inner = false
	}
	if f.keepsBits(s) {
		f, s = asIntegers(s)
	}
	defer b.GiveBack(b.Mark())
	s, err := f.reorderSmallInputs(b, s.Simplify())
	if err != nil {
		return err
	}
	return kernel.Splitter[piece, walk]{
		Choose: func(s space.Space) (*choice, error) {
			p := newPiece(b.Target, f, s)
			c, err := kernels.Choose(b, p, string(p.class))
			if err == nil {
				b.Name(string(p.class), c.Name())
			}
			return c, err
		},
		Load:  load,
		Visit: func(c *choice) error { return dispatch(b, c) },
	}.Split(s, &b.Target.Limits)
}

func load(c *choice) space.Load {
	count, each := c.Work.Count(), space.ElementCost
	if c.Work.fused != nil {
		each = kernel.ElementCost(c.Work.fused)
	}
	return space.Load{Groups: c.Groups, Indices: count, Cost: space.Times(count, each)}
}

func dispatch(b *steps.Builder, c *choice) error {
	w, d := c.Work, b.Start(c.Specialized, load(c))
	buffers, _ := c.Specialized.Buffers()
	d.BindFirst(w.Space, buffers)
	push := &shaders.ElementwisePush{
		Items: uint32(w.items), Width: int32(w.width), Height: int32(w.height),
		OutAt: d.At[Out], AAt: d.At[A], BAt: d.At[B],
	}
	steps.Set(d, &push.Scalar, w.from.operand)
	steps.Set(d, &push.Scale, w.from.scale)
	if w.dequantizes {
		spill := d.Spill()
		steps.Set(d, &spill.ScaleA, w.from.scaleA)
		steps.Set(d, &spill.ScaleB, w.from.scaleB)
		steps.Set(d, &spill.ZeroA, w.from.zeroA)
		steps.Set(d, &spill.ZeroB, w.from.zeroB)
	}
	w.finish.Parameters(d)
	if w.fused != nil {
		kernel.SetLiterals(d, w.fused)
	}
	if w.operands() > B+1 {
		copy(d.Spill().InputsAt[:], d.At[A:])
	}
	if w.bands.exist() {
		w.bands.spill(d.Spill())
	}
	if w.spill != nil {
		w.spill(d.Spill())
	}
	d.Table(w.axes, max(w.columns, w.operands()), push.Axes[:])
	return d.Add(shaders.Words(push), w.Space)
}
