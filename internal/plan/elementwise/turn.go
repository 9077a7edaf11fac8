package elementwise

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

func init() {
	kernels.Add(Turn{Name: "each-turn", Threads: kernel.Prefer(256), Width: 32, Height: 32})
}

// Turn passes inputs that lie along another axis than the output through tiles of shared memory.
type Turn struct {
	Name    string
	Threads kernel.Preferred `sweep:"THREADS"`
	Width   int              `sweep:"TX"` // along the output's fastest axis
	Height  int              `sweep:"TY"` // along the inputs'
}

// Info implements kernel.Kernel.
func (k Turn) Info() launch.Info {
	return launch.Info{Name: k.Name, Shader: shaders.ElementwiseTile{}, Tile: launch.Sides{M: k.Height, N: k.Width}}
}

// Bid implements kernel.Kernel.
func (Turn) Bid(_ *launch.Target, p piece) kernel.Bid { return kernel.Specialist.If(p.class == turned) }

// Setup implements kernel.Kernel.
func (k Turn) Setup(t *launch.Target, p piece) (setup, bool) {
	turn, turns := p.turn()
	if !turns {
		return setup{}, false
	}
	x, y := len(p.Axes)-1, turn.axis
	width, height := p.Axes[x].Size, p.Axes[y].Size
	quads := min(p.quads(), kernel.QuadsToCover(min(width, height)))
	run := kernel.Quad * quads
	tileHeight := max(min(k.Height, space.CeilPow2(height)), run)
	tileWidth := max(min(k.area(t, turn)/tileHeight, space.CeilPow2(width)), run)
	threads := min(kernel.Threads(t, k.Threads), tileWidth*tileHeight/run)

	loads := func(input int, isTurned bool) shaders.Access {
		if isTurned {
			return kernel.Loads(p.Space, input, y, run)
		}
		return kernel.Loads(p.Space, input, x, run)
	}
	c := shaders.ElementwiseTile{
		ArithmeticConstants: p.constants(threads, quads),
		TX:                  tileWidth, TY: tileHeight, TurnA: turn.a, TurnB: turn.b, Rank: len(p.Axes),
	}
	c.AccessOut = kernel.Stores(p.Space, x, run)
	c.AccessA, c.AccessB = loads(A, turn.a), loads(B, turn.b)

	tiles := p.Cut(x, 0, space.CeilDiv(width, tileWidth)).Cut(y, 0, space.CeilDiv(height, tileHeight))
	axes := slices.Concat(tiles.Axes[:y], tiles.Axes[y+1:x], []space.Axis{tiles.Axes[y], tiles.Axes[x]})
	return setup{Constants: c, Groups: tiles.Count(), Work: walk{piece: p, axes: axes, items: tiles.Count(), width: width, height: height}}, true
}

// area returns the elements in a tile. Two turned inputs, or a device with little shared memory, take a smaller one.
func (k Turn) area(t *launch.Target, turn turn) int {
	elementBytes := kernel.PaddedWordBytes
	if turn.a && turn.b {
		elementBytes *= 2
	}
	area := k.Width * k.Height
	for area*elementBytes > t.Shared {
		area /= 2
	}
	return area
}
