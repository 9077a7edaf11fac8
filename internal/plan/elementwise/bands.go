package elementwise

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/kernel"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// reachKiB is the wear through which a large GPU's cache keeps an input.
const reachKiB = 32 << 10

// bands is the order of bands.glsl, which uses a broadcast input again before it has left the cache. The zero value is the plain order.
type bands struct {
	passes        int
	length, width int // of a pass and of a band, in workgroups
}

func (b bands) exist() bool { return b.passes > 0 }

// groups returns how many workgroups do the work of so many in the plain order.
func (b bands) groups(plain int) int {
	if !b.exist() {
		return plain
	}
	return b.passes * space.RoundUp(b.length, b.width)
}

func (b bands) spill(to *shaders.Spill) {
	to.BandWidth, to.BandWidthReciprocal = uint32(b.width), space.Reciprocal(b.width)
	to.Passes, to.PassesReciprocal = uint32(b.passes), space.Reciprocal(b.passes)
	to.PassLength = uint32(b.length)
}

// bands returns those that save the most traffic, if any save enough. The tour takes so many workgroups, and some further ones follow it.
func (o tour) bands(t *launch.Target, reachInKiB kernel.Preferred, groups, further int) (best bands) {
	const worthSaving = 0.01
	if t.CPU && !reachInKiB.Fixed {
		return best
	}
	reach := reachInKiB.Value << 10
	cut, length := o.longestWithin(reach * 3 / 4) // misses begin short of the reach
	if cut == 0 {
		return best
	}
	least := o.traffic(reach) * (1 - worthSaving)
	inBand := o.Cut(cut, 0, length).Axes[cut:]
	for outer := 1; outer <= cut; outer++ {
		passes := space.Space{Axes: o.Axes[:outer]}
		across := space.Space{Axes: slices.Concat(o.Axes[outer:cut], []space.Axis{o.Axes[cut].Pieces(length)})}
		banded := o
		banded.Axes = slices.Concat(across.Axes, passes.Axes, inBand)
		if traffic := banded.traffic(reach); traffic < least {
			least = traffic
			best.length = space.CeilDiv(groups, passes.Count())
			best.width, best.passes = space.CeilDiv(best.length, across.Count()), space.CeilDiv(groups+further, best.length)
		}
	}
	return best
}
