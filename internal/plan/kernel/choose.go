package kernel

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/steps"
)

// Choice is a kernel that can run a problem on the target.
type Choice[P, W any] struct {
	Setup[W]
	Kernel      Kernel[P, W]
	Specialized *launch.Kernel
	Force       launch.Force // the zero value, unless this is the forced kernel
}

// Name returns the kernel's.
func (c *Choice[P, W]) Name() string { return c.Kernel.Info().Name }

// Choose returns the first that can run the problem of the forced kernel, the one that
// the profile has for its class, and the bidders from the best down.
func (t *Table[P, W]) Choose(b *steps.Builder, problem P, class string) (*Choice[P, W], error) {
	forced, _ := b.Force().Kernel.(Kernel[P, W])
	wishes := []Kernel[P, W]{forced}
	if name, tuned := b.Target.Tuned[class]; tuned {
		wishes = append(wishes, t.named(name))
	}
	if c, err := first(b, wishes, problem); c != nil || err != nil {
		return c, err
	}
	if c, err := first(b, t.bidders(b.Target, problem), problem); c != nil || err != nil {
		return c, err
	}
	return nil, launch.ErrLimit
}

func first[P, W any](b *steps.Builder, kernels []Kernel[P, W], problem P) (*Choice[P, W], error) {
	for _, k := range kernels {
		if c, err := Try(b, k, problem); c != nil || err != nil {
			return c, err
		}
	}
	return nil, nil
}

// bidders returns the kernels that bid for a problem, best first.
func (t *Table[P, W]) bidders(target *launch.Target, problem P) []Kernel[P, W] {
	type bidder struct {
		Bid
		kernel Kernel[P, W]
	}
	var bids []bidder
	for _, k := range t.kernels {
		if bid := k.Bid(target, problem); bid.Rank != Unsuited {
			bids = append(bids, bidder{bid, k})
		}
	}
	slices.SortStableFunc(bids, func(a, b bidder) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Time, b.Time))
	})
	kernels := make([]Kernel[P, W], len(bids))
	for i, bid := range bids {
		kernels[i] = bid.kernel
	}
	return kernels
}

// Try sets a kernel up. It returns nil if k is nil, cannot run the problem, or does not fit the device.
func Try[P, W any](b *steps.Builder, k Kernel[P, W], problem P) (*Choice[P, W], error) {
	if k == nil || !b.Target.Has(k.Info().Needs) {
		return nil, nil
	}
	c := &Choice[P, W]{Kernel: k}
	// A swept kernel stands in for the table's, so that no result under its name has other values.
	if forced, ok := b.Force().Kernel.(Kernel[P, W]); ok && forced.Info().Name == c.Name() {
		c.Kernel, c.Force = forced, b.Force()
	}
	var runs bool
	if c.Setup, runs = c.Kernel.Setup(b.Target, problem); !runs {
		return nil, nil
	}
	shader, err := b.Target.Shader(c.Constants, c.Matrices)
	if err != nil {
		return nil, err
	}
	c.Specialized, err = cmp.Or(c.Force.Shader, shader).Specialize(c.Constants, c.Force.Further...)
	if err != nil || !c.Specialized.Fits(b.Target) {
		return nil, err
	}
	if c.Formula != nil {
		c.Specialized = c.Specialized.WithFormula(c.Formula)
	}
	return c, nil
}
