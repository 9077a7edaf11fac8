// Package formula describes a run of elementwise steps that one dispatch evaluates, and
// turns it into the calls that are spliced into a shader.
package formula

import (
	"slices"

	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/tensor"
)

// What one formula holds. The shaders fix the first two, and the last bounds the time to compile.
const (
	MaxInputs   = 8
	MaxLiterals = 16
	MaxSteps    = 64
)

// maxArity is the most operands of a function.
const maxArity = 3

// Kind is where a Term comes from.
type Kind uint8

// The kinds.
const (
	Input   Kind = iota // an element of a tensor
	Literal             // a number that is bound when the plan runs
	Result              // of an earlier step
)

// Term is a value in a formula: the one of its kind with that index.
type Term struct {
	Kind  Kind
	Index uint8
}

// Step is a function of earlier terms, which gives a value of a type. The identity is a cast.
type Step struct {
	Function  function.ID
	DType     tensor.DType
	Arguments [maxArity]Term
}

// NewStep returns the step that applies a function to as many terms as it takes.
func NewStep(f function.ID, dtype tensor.DType, terms ...Term) Step {
	s := Step{Function: f, DType: dtype}
	copy(s.Arguments[:], terms)
	return s
}

// Terms returns the arguments that the function has.
func (s *Step) Terms() []Term { return s.Arguments[:function.Row(s.Function).Arity] }

func (s *Step) weight() int {
	const usual = 2
	return max(function.Row(s.Function).Weight, usual)
}

// Formula is comparable, and holds no number's value. Each list ends at its first entry with no type.
type Formula struct {
	Inputs   [MaxInputs]tensor.DType
	Literals [MaxLiterals]tensor.DType // F32 or I32
	Steps    [MaxSteps]Step
	Value    Term
}

// Identity returns the formula whose value is its one input.
func Identity(dtype tensor.DType) Formula { return Formula{Inputs: [MaxInputs]tensor.DType{dtype}} }

func count(types []tensor.DType) int {
	if end := slices.Index(types, 0); end >= 0 {
		return end
	}
	return len(types)
}

// InputCount returns how many inputs there are.
func (f *Formula) InputCount() int { return count(f.Inputs[:]) }

// LiteralCount returns how many literals there are.
func (f *Formula) LiteralCount() int { return count(f.Literals[:]) }

func (f *Formula) steps() []Step {
	if end := slices.IndexFunc(f.Steps[:], func(s Step) bool { return s.DType == 0 }); end >= 0 {
		return f.Steps[:end]
	}
	return f.Steps[:]
}

// TypeOf returns a term's type.
func (f *Formula) TypeOf(t Term) tensor.DType {
	switch t.Kind {
	case Input:
		return f.Inputs[t.Index]
	case Literal:
		return f.Literals[t.Index]
	}
	return f.Steps[t.Index].DType
}

// DType returns the type of the formula's value.
func (f *Formula) DType() tensor.DType { return f.TypeOf(f.Value) }

// isReal reports whether a step computes in f32.
func (f *Formula) isReal(s *Step) bool {
	row := function.Row(s.Function)
	isFloat := func(t Term) bool { return f.TypeOf(t).IsFloat() }
	return !row.HasIntegerForm() || slices.ContainsFunc(s.Terms()[row.Conditions:], isFloat)
}

// Weight returns about how many instructions one element takes.
func (f *Formula) Weight() (weight int) {
	for _, s := range f.steps() {
		weight += s.weight()
	}
	return weight
}

// Loops returns the most iterations of loops that one element takes.
func (f *Formula) Loops() (loops int) {
	for _, s := range f.steps() {
		if !f.isReal(&s) {
			loops += function.Row(s.Function).IntegerLoops
		}
	}
	return loops
}
