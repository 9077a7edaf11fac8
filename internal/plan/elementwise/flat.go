package elementwise

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Flat{Name: "each-flat", Runs: usualRuns})
}

// Flat cuts a dense output into runs whatever its rows, so that short and odd ones still move whole chunks.
type Flat struct {
	Name string
	Runs
}

// Info implements kernel.Kernel.
func (k Flat) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.Elementwise{}} }

// Bid implements kernel.Kernel.
func (Flat) Bid(_ *launch.Target, p piece) kernel.Bid { return kernel.General.If(p.class != even) }

// Setup implements kernel.Kernel.
func (k Flat) Setup(t *launch.Target, p piece) (setup, bool) {
	quads := cmp.Or(k.Quads, p.quads())
	run := kernel.Quad * quads
	if len(p.Axes) < 2 || flatAccess(p.Space, Out, run) != shaders.Aligned {
		return setup{}, false
	}
	how := shaders.ManyRows
	if p.Last().Size >= run-1 {
		how = shaders.TwoRows
	}
	c := k.constants(t, p, quads, how)
	c.AccessOut = shaders.Aligned
	c.AccessA = flatAccess(p.Space, A, run)
	c.AccessB = flatAccess(p.Space, B, run)
	return k.unrolled(t, c, walk{piece: p, axes: p.Axes, items: space.CeilDiv(p.Count(), run), width: p.Count()}), true
}

// flatAccess returns how an operand lies against the flattened space.
func flatAccess(s space.Space, operand, run int) shaders.Access {
	switch {
	case !slices.ContainsFunc(s.Axes, space.Moves(operand)):
		return shaders.Repeated
	case !s.Flat(operand):
		return shaders.Strided
	case s.Operands[operand].Offset%run == 0:
		return shaders.Aligned
	}
	return shaders.Shifted
}
