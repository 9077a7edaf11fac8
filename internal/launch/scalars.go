package launch

import "slices"

// Scalars are the numbers of one call, as 32-bit words. Plans do not depend on them.
type Scalars [40]uint32

// Patch puts one of the scalars in a word of a step's parameters.
type Patch struct {
	Scalar, Word int
	Uniform      bool // the word is in the uniform block, not in the push constants
}

// Parameters are the words that a dispatch gets.
type Parameters struct{ Push, Uniform []uint32 }

// Bind makes p the parameters of a step for one call. It reuses p's memory.
func (p *Parameters) Bind(step *Step, scalars *Scalars) {
	p.Push = append(p.Push[:0], step.Push...)
	p.Uniform = append(p.Uniform[:0], step.Uniform...)
	for _, patch := range step.Patches {
		words := p.Push
		if patch.Uniform {
			words = p.Uniform
		}
		words[patch.Word] = scalars[patch.Scalar]
	}
}

// Bound returns a copy of the plan whose steps hold one call's scalars.
func (p *Plan) Bound(scalars *Scalars) *Plan {
	bound := *p
	bound.Steps = slices.Clone(p.Steps)
	for i := range bound.Steps {
		var words Parameters
		words.Bind(&p.Steps[i], scalars)
		bound.Steps[i].Push, bound.Steps[i].Uniform = words.Push, words.Uniform
	}
	return &bound
}
