package kernel

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// Hints tell the planner when to split a kernel's sums, so that more workgroups share them.
// They do not reach the shader.
type Hints struct {
	// Resident is how many workgroups one core runs at once. With 0, and no cost model, a sum is split only to fit a limit.
	Resident int `sweep:"resident"`
	// ShortestPart keeps a part's results cheap beside its arithmetic.
	ShortestPart int `sweep:"shortest"`
}

// PartsOrForced returns forced or, if that is 0, into how many parts to cut sums of so many terms so that the groups fill the device once.
func (h Hints) PartsOrForced(t *launch.Target, groups, terms, forced int) int {
	const worthSplitting = 256 // terms, below which the further dispatch costs more than it saves
	if forced != 0 || terms < worthSplitting {
		return max(forced, 1)
	}
	filling := t.Cores * h.Resident / groups
	return max(min(filling, terms/max(h.ShortestPart, 1)), 1)
}

// PartLength returns the length of so many parts. It is terms or more for one.
func PartLength(terms, parts int) int {
	const alignment = 32 // so that every part starts as the first does
	return space.RoundUp(space.CeilDiv(terms, parts), alignment)
}
