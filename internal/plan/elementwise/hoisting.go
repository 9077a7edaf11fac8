package elementwise

import (
	"cmp"
	"math"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
)

// hoisting returns the quickest setup, if there is any, in which a thread evaluates costly steps of
// the formula once, and then goes along an axis on which they do not depend.
func (k Flat) hoisting(t *launch.Target, p piece) (best setup, found bool) {
	const worthHoisting = 30 // instructions; fewer hide behind memory
	if p.fused == nil {
		return best, false
	}
	k.Quads = cmp.Or(k.Quads, 1) // longer runs gain little, and are slow to compile
	least := math.Inf(1)
	for axis, a := range p.Axes {
		h := p.fused.Hoist(func(input int) bool { return a.Strides[A+input] == 0 })
		if p.hoisted = h.Saved(); p.hoisted < worthHoisting {
			continue
		}
		p.weigh(t, p.fused.Weight()-p.hoisted)
		c, fits := k.constants(t, p)
		if !fits {
			continue
		}
		c.Held = h.Held()
		p.inFlight = kernel.Quad * p.quads() // one chunk, for the same reasons
		if s := k.steppingAlong(t, p, c, axis); s.time < least {
			best, found, least = k.stepped(t, p, c, s), true, s.time
			best.Formula = h.Bodies(formula.Stored)
		}
	}
	return best, found
}
