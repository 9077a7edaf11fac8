package plan

import (
	"math/bits"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// How a run lies in memory, as common.glsl numbers it.
const (
	strided = iota
	aligned
	shifted
	repeated
)

// access returns how an input's runs along an axis can be loaded.
func access(s space.Space, operand, axis, run int) int {
	switch {
	case !s.Operands[operand].Present():
		return strided
	case s.Aligned(operand, axis, run):
		return aligned
	case s.Axes[axis].Strides[operand] == 1:
		return shifted
	case s.Axes[axis].Strides[operand] == 0:
		return repeated
	}
	return strided
}

// outAccess returns how the output's runs along an axis can be stored.
func outAccess(s space.Space, axis, run int) int {
	if s.Aligned(Out, axis, run) {
		return aligned
	}
	return strided
}

// quadsOf returns the quads in 16 bytes of an operand.
func quadsOf(o space.Operand) int {
	if !o.Present() {
		return 1
	}
	return 4 / o.DType.Size()
}

// ceilPow2 returns the least power of two at or above n.
func ceilPow2(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// floorPow2 returns the largest power of two at or below n, or 1.
func floorPow2(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// subgroup returns the SUBGROUP constant of lanes.glsl.
func subgroup(t *launch.Target) int {
	if t.Extended {
		return t.Subgroup
	}
	return 1
}
