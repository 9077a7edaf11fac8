package reduction

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Along{Name: "dot", Lines: kernel.Lines{Threads: kernel.Prefer(128), Rows: 4, Resident: 8}})
}

// Along has several threads share each line, for terms that lie side by side.
type Along struct {
	Name string
	kernel.Lines
}

// Info implements kernel.Kernel.
func (k Along) Info() launch.Info { return launch.Info{Name: k.Name, Shader: shaders.ReduceAlong{}} }

// Bid implements kernel.Kernel.
func (Along) Bid(_ *launch.Target, l lines) kernel.Bid {
	return kernel.Specialist.If(l.shape == kernel.VectorAlong)
}

// Setup implements kernel.Kernel.
func (k Along) Setup(t *launch.Target, l lines) (setup, bool) {
	rows := l.results().Size
	own, ok := k.For(t, l.Operands[X], l.Free().Count()/rows, rows, l.terms().Size)
	if !ok {
		return setup{}, false
	}
	c := shaders.ReduceAlong{
		ReduceConstants:   l.constants(own.Threads, own.Quads, l.termAxis()),
		PartnersConstants: shaders.PartnersConstants{LanesConstants: kernel.Lanes(t)},
		Lanes:             own.Lanes,
		Rows:              own.Rows,
		Rank:              l.termAxis(),
	}
	return l.inGroups(c, c.Rows, c.Threads/c.Lanes, own.Hints), true
}
