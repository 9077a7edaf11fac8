package plan

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// runsSetup finishes the setup of elementwise.comp for so many runs.
func (e elementwise) runsSetup(t *launch.Target, c launch.Constants, axes []space.Axis, runs, width int) setup[elementwise] {
	// More work for each thread pays only once the device is full.
	if t.CPU || runs < 8*t.Cores*c["THREADS"]*c["UNROLL"] && t.Force.Constants["UNROLL"] == 0 {
		c["UNROLL"] = 1
	}
	return setup[elementwise]{
		problem: e, build: t.Build("elementwise"), axes: axes, tiles: [2]int{width},
		items: runs, groups: space.CeilDiv(runs, c["THREADS"]*c["UNROLL"]),
	}
}

func setupRows(t *launch.Target, e elementwise, c launch.Constants) (setup[elementwise], bool) {
	s, last := e.Space, len(e.Space.Axes)-1
	width := s.Last().Size
	quads := cmp.Or(c["QUADS"], min(e.quads(), ceilPow2(space.CeilDiv(width, 4))))
	e.describe(c, quads, len(s.Axes))
	c["ACCESS_OUT"], c["ACCESS_A"], c["ACCESS_B"] = outAccess(s, last, 4*quads), access(s, A, last, 4*quads), access(s, B, last, 4*quads)
	runs := s.Cut(last, 0, space.CeilDiv(width, 4*quads))
	return e.runsSetup(t, c, runs.Axes, runs.Count(), width), true
}

func setupFlat(t *launch.Target, e elementwise, c launch.Constants) (setup[elementwise], bool) {
	const twoRows, manyRows = 1, 2
	s, quads := e.Space, cmp.Or(c["QUADS"], e.quads())
	run := 4 * quads
	if len(s.Axes) < 2 || !s.Flat(Out) || s.Operands[Out].Offset%run != 0 {
		return setup[elementwise]{}, false
	}
	e.describe(c, quads, len(s.Axes))
	c["ACCESS_OUT"], c["WALK"] = aligned, manyRows
	if s.Last().Size >= run-1 {
		c["WALK"] = twoRows
	}
	for operand, name := range map[int]string{A: "ACCESS_A", B: "ACCESS_B"} {
		switch c[name] = strided; {
		case !slices.ContainsFunc(s.Axes, func(a space.Axis) bool { return a.Strides[operand] != 0 }):
			c[name] = repeated
		case s.Flat(operand) && s.Operands[operand].Offset%run == 0:
			c[name] = aligned
		case s.Flat(operand):
			c[name] = shifted
		}
	}
	return e.runsSetup(t, c, s.Axes, space.CeilDiv(s.Count(), run), s.Count()), true
}

func setupTurn(t *launch.Target, e elementwise, c launch.Constants) (setup[elementwise], bool) {
	s, x := e.Space, len(e.Space.Axes)-1
	y, turned := e.turnedAxis()
	if turned == [2]bool{} {
		return setup[elementwise]{}, false
	}
	width, height := s.Axes[x].Size, s.Axes[y].Size
	quads := min(e.quads(), ceilPow2(space.CeilDiv(min(width, height), 4)))
	run, area := 4*quads, c["TX"]*c["TY"]
	// Two turned inputs, or a device with little shared memory, take a smaller tile.
	for area*5*(launch.Flag(turned[0])+launch.Flag(turned[1])) > t.Shared {
		area /= 2
	}
	c["TY"] = max(min(c["TY"], ceilPow2(height)), run)
	c["TX"] = max(min(area/c["TY"], ceilPow2(width)), run)
	c["THREADS"] = min(c["THREADS"], c["TX"]*c["TY"]/run)
	e.describe(c, quads, len(s.Axes))
	c["ACCESS_OUT"], c["TURN_A"], c["TURN_B"] = outAccess(s, x, run), launch.Flag(turned[0]), launch.Flag(turned[1])
	for i, name := range []string{"ACCESS_A", "ACCESS_B"} {
		if c[name] = access(s, A+i, x, run); turned[i] {
			c[name] = access(s, A+i, y, run)
		}
	}
	tiles := s.Cut(x, 0, space.CeilDiv(width, c["TX"])).Cut(y, 0, space.CeilDiv(height, c["TY"]))
	axes := slices.Concat(tiles.Axes[:y], tiles.Axes[y+1:x], []space.Axis{tiles.Axes[y], tiles.Axes[x]})
	return setup[elementwise]{
		problem: e, build: t.Build("elementwise_tile"), axes: axes, tiles: [2]int{width, height}, items: tiles.Count(), groups: tiles.Count(),
	}, true
}
