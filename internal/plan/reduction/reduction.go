// Package reduction plans the work that combines the elements along some axes.
package reduction

// The operands that all its problems have.
const (
	Out = iota
	X
)
