package kernel

import "github.com/vktensor/vktensor/internal/launch"

// Table lists the kernels for one kind of problem. Each family's file adds its own, in init.
type Table[P, W any] struct{ kernels []Kernel[P, W] }

// Add lists more kernels. Of equal bids, that of the first added wins.
func (t *Table[P, W]) Add(kernels ...Kernel[P, W]) { t.kernels = append(t.kernels, kernels...) }

// All returns the kernels.
func (t *Table[P, W]) All() []launch.Candidate {
	all := make([]launch.Candidate, len(t.kernels))
	for i, k := range t.kernels {
		all[i] = k
	}
	return all
}

// named returns the kernel that a profile names, or nil.
func (t *Table[P, W]) named(name string) Kernel[P, W] {
	for _, k := range t.kernels {
		if k.Info().Name == name {
			return k
		}
	}
	return nil
}
