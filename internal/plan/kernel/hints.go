package kernel

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// Hints tell the planner when to split a kernel's sums, so that more workgroups share them.
// They do not reach the shader.
type Hints struct {
	// Resident is how many workgroups one core runs at once. With 0 a sum is split only to fit a limit.
	Resident int `sweep:"resident"`
	// ShortestPart keeps a part's results cheap beside its arithmetic.
	ShortestPart int `sweep:"shortest"`
}

// Parts returns into how many parts to cut sums of so many terms, so that the groups fill the device once.
func (h Hints) Parts(t *launch.Target, groups, terms int) int {
	filling := t.Cores * h.Resident / groups
	return max(min(filling, terms/max(h.ShortestPart, 1)), 1)
}

// PartLength returns the length of those parts, or of as many as are forced. It is terms or more for one part.
func (h Hints) PartLength(t *launch.Target, groups, terms int, force launch.Force) int {
	const (
		worthSplitting = 256 // terms, below which the further dispatch costs more than it saves
		alignment      = 32  // so that every part starts as the first does
	)
	parts := force.Parts
	if parts == 0 {
		if terms < worthSplitting {
			return terms
		}
		parts = h.Parts(t, groups, terms)
	}
	return space.RoundUp(space.CeilDiv(terms, parts), alignment)
}
