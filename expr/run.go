package expr

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/internal/formula"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/tensor"
)

// run is the elementwise steps that make a value from tensors in memory. It does not change once it is made.
type run struct {
	inputs   []input
	literals []*node
	steps    []formula.Step
	value    formula.Term
}

// input is a view of a task's tensor, in the shape of the run's value.
type input struct {
	source *task
	layout tensor.Layout
}

// asOperand returns the run by which a user gets the task's value.
func (t *task) asOperand() *run {
	base := t.base()
	switch base.step.(type) {
	case literal, elementwise:
		if !base.stored && t.run != nil {
			return t.run
		}
	}
	return &run{inputs: []input{{base, t.node.layout}}}
}

// fuse finds the task's run, from its operands'.
func (t *task) fuse(maxInputs int) {
	switch step := t.step.(type) {
	case literal:
		t.run = &run{literals: []*node{t.node}, value: formula.Term{Kind: formula.Literal}}
	case reduction:
		t.run = t.operands[0].asOperand()
	case view:
		if t.run = t.operands[0].asOperand().viewed(step); t.run == nil {
			t.base().stored = true
		}
	case elementwise:
		for t.run = t.joined(step.function); !t.run.fits(maxInputs); t.run = t.joined(step.function) {
			t.longestOperand().base().stored = true
		}
		t.stored = t.stored || t.within == severalDispatches && !t.run.isCheaperThanStoring(t.node)
	}
}

// viewed returns the run that makes a view of r's value, or nil if the strides of an input cannot express it.
func (r *run) viewed(change view) *run {
	viewed := *r
	viewed.inputs = slices.Clone(r.inputs)
	for i, in := range r.inputs {
		var err error
		if viewed.inputs[i].layout, err = change(in.layout); err != nil {
			return nil
		}
	}
	return &viewed
}

// joined returns the run that applies a function to the task's operands.
func (t *task) joined(f function.ID) *run {
	r, shape := new(run), t.node.layout.Shape()
	terms := make([]formula.Term, len(t.operands))
	for i, operand := range t.operands {
		terms[i] = r.include(operand.asOperand(), shape)
	}
	// A cast of what already has the type, and is not waiting to be rounded to it, changes nothing.
	if f == function.Copy && terms[0].Kind == formula.Input && t.operands[0].node.dtype == t.node.dtype {
		r.value = terms[0]
	} else {
		r.value = termFor(&r.steps, formula.Result, formula.NewStep(f, t.node.dtype, terms...))
	}
	return r
}

// include adds what it lacks of another run, broadcast to a shape, and returns the term for that one's value.
func (r *run) include(other *run, shape tensor.Shape) formula.Term {
	var moved [formula.Result + 1][]formula.Term // by the other's kinds and indices
	for _, in := range other.inputs {
		in.layout, _ = in.layout.Broadcast(shape...) // the node's shape was made to fit
		moved[formula.Input] = append(moved[formula.Input], termFor(&r.inputs, formula.Input, in))
	}
	for _, l := range other.literals {
		moved[formula.Literal] = append(moved[formula.Literal], termFor(&r.literals, formula.Literal, l))
	}
	for _, s := range other.steps {
		for i, term := range s.Terms() {
			s.Arguments[i] = moved[term.Kind][term.Index]
		}
		moved[formula.Result] = append(moved[formula.Result], termFor(&r.steps, formula.Result, s))
	}
	return moved[other.value.Kind][other.value.Index]
}

// termFor finds an item in a list, or adds it. Three runs that fit have fewer than 256 of any kind.
func termFor[T comparable](list *[]T, kind formula.Kind, item T) formula.Term {
	at := slices.Index(*list, item)
	if at < 0 {
		at, *list = len(*list), append(*list, item)
	}
	return formula.Term{Kind: kind, Index: uint8(at)}
}

func (r *run) fits(maxInputs int) bool {
	return len(r.inputs) <= maxInputs && len(r.literals) <= formula.MaxLiterals && len(r.steps) <= formula.MaxSteps
}

// longestOperand returns the one whose storing shortens the task's run the most. With all of them stored, any run fits.
func (t *task) longestOperand() *task {
	length := func(operand *task) int {
		r := operand.asOperand()
		return len(r.steps) + len(r.inputs) + len(r.literals)
	}
	return slices.MaxFunc(t.operands, func(a, b *task) int { return cmp.Compare(length(a), length(b)) })
}

// isCheaperThanStoring reports whether each of several dispatches had better compute the value again:
// if that is brief, and reads little more than reading the value would.
func (r *run) isCheaperThanStoring(value *node) bool {
	const mostSteps, mostRead = 16, 1.5
	read := 0.0
	for _, in := range r.inputs {
		low, high := in.layout.Span()
		read += float64(min(high-low, in.layout.Count())) * float64(in.source.node.dtype.Size())
	}
	return len(r.steps) <= mostSteps && read <= mostRead*float64(value.layout.Count())*float64(value.dtype.Size())
}

// formula returns the run without its tensors and numbers.
func (r *run) formula() (f formula.Formula) {
	for i, in := range r.inputs {
		f.Inputs[i] = in.source.node.dtype
	}
	for i, l := range r.literals {
		f.Literals[i] = l.dtype
	}
	copy(f.Steps[:], r.steps)
	f.Value = r.value
	return f
}
