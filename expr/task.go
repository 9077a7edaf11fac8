package expr

import (
	"iter"
	"slices"

	"github.com/vktensor/vktensor/engine"
)

// task is a node during one evaluation.
type task struct {
	node     *node
	step     step // the node's, or the product into which that is folded
	operands []*task
	uses     int // as an operand, or as a result

	stored bool  // an elementwise task has a dispatch of its own
	within *task // the one dispatch that would compute it, or severalDispatches
	run    *run  // what the dispatch of an elementwise task or a reduction computes; for a view, what its users would

	result  *result
	readers int            // dispatches still to come
	tensor  *engine.Tensor // once it is queued
	second  *engine.Tensor // of a pair
}

// result is a value that was asked for. Its task computes the same elements, perhaps in another shape.
type result struct {
	node   *node
	tensor *engine.Tensor
}

var severalDispatches = new(task)

// schedule lists the tasks that some nodes need, each after its operands.
type schedule struct {
	tasks  []*task
	byNode map[*node]*task
}

// add lists a node and its operands. It keeps its own stack, since a chain may be very long.
func (s *schedule) add(root *node) *task {
	for pending := []*node{root}; len(pending) > 0; {
		n, height := pending[len(pending)-1], len(pending)
		for _, operand := range slices.Backward(n.operands) {
			if s.byNode[operand] == nil {
				pending = append(pending, operand)
			}
		}
		if len(pending) > height {
			continue
		}
		if pending = pending[:height-1]; s.byNode[n] != nil {
			continue
		}
		t := &task{node: n, step: n.step, operands: make([]*task, len(n.operands))}
		for i, operand := range n.operands {
			t.operands[i] = s.byNode[operand]
			t.operands[i].uses++
		}
		s.tasks, s.byNode[n] = append(s.tasks, t), t
	}
	return s.byNode[root]
}

// addResult lists the task that computes a result. That is the node's base if the node only reshapes it, and otherwise a copy.
func (s *schedule) addResult(r *result) {
	base := r.node.base()
	canWrite := r.node.layout.IsDense() && r.node.layout.Count() == base.layout.Count()
	if r.tensor != nil {
		_, err := r.tensor.Reshape(base.layout.Shape()...)
		canWrite = canWrite && err == nil
	}
	switch base.step.(type) {
	case leaf, literal:
		canWrite = false
	case pair, secondResult:
		canWrite = base == r.node && r.tensor == nil
	}
	if known := s.byNode[base]; !canWrite || known != nil && known.result != nil {
		base = r.node.copied("Eval")
	}
	t := s.add(base)
	t.result, t.stored = r, true
	t.uses++
}

// base returns the nearest task that is no view.
func (t *task) base() *task {
	for {
		if _, isView := t.step.(view); !isView {
			return t
		}
		t = t.operands[0]
	}
}

// fuses reports whether the task's dispatch, or its user's, computes its operands on the way.
func (t *task) fuses() bool {
	switch t.step.(type) {
	case elementwise, view, reduction:
		return true
	}
	return false
}

// findDispatches stores what an operation reads, and notes within which dispatches the rest is needed.
func (s *schedule) findDispatches() {
	for _, t := range slices.Backward(s.tasks) {
		within := t
		switch t.step.(type) {
		case view:
			within = t.within
		case elementwise:
			if !t.stored && t.within != severalDispatches {
				within = t.within
			}
		}
		for _, operand := range t.operands {
			switch {
			case !t.fuses():
				operand.base().stored = true
			case operand.within == nil:
				operand.within = within
			case within != nil && operand.within != within:
				operand.within = severalDispatches
			}
		}
	}
}

// sources yields the tasks whose tensors a task's dispatch reads.
func (t *task) sources() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		if t.run != nil {
			for _, in := range t.run.inputs {
				if !yield(in.source) {
					return
				}
			}
			return
		}
		for _, operand := range t.operands {
			if !yield(operand.base()) {
				return
			}
		}
	}
}

// dispatches returns the tasks that the results need, in order, and counts each one's readers.
func (s *schedule) dispatches() (needed []*task) {
	for _, t := range slices.Backward(s.tasks) {
		if t.result == nil && t.readers == 0 {
			continue
		}
		needed = append(needed, t)
		for source := range t.sources() {
			source.readers++
		}
	}
	slices.Reverse(needed)
	return needed
}
