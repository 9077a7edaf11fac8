package expr

import (
	"slices"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/fused"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/ops"
)

// evaluate queues the values. into, if not nil, takes the only one.
func (g *Graph) evaluate(values []Value, into *engine.Tensor) ([]*engine.Tensor, error) {
	if failed := firstFailure(values); failed != nil {
		return nil, failed.err
	}
	if slices.Contains(values, Value{}) {
		return nil, errUnset
	}
	if g == nil || g.dry == nil {
		return nil, fault.New(engine.ErrArgument, "the graph has no stream; make one with On")
	}
	s, results := schedule{byNode: map[*node]*task{}}, make([]result, len(values))
	for i, v := range values {
		results[i] = result{v.node, into}
		s.addResult(&results[i])
	}
	if err := g.checkLeaves(s.tasks); err != nil {
		return nil, err
	}
	for _, t := range s.tasks {
		t.foldIntoProduct()
	}
	s.findDispatches()
	for _, t := range s.tasks {
		t.fuse(g.maxInputs)
	}

	err := g.queueAll(s.dispatches())
	tensors := make([]*engine.Tensor, len(results))
	for i, r := range results {
		if tensors[i] = r.tensor; err != nil && into == nil {
			r.tensor.Release()
		}
	}
	if err != nil {
		return nil, err
	}
	return tensors, nil
}

// reading is work that only reads a tensor, of any type. It is for the dry stream, which checks the tensor and plans nothing.
var reading = (*engine.Work)(launch.NewWork(launch.Roles{Name: "read", Blocks: 1}, nil))

// checkLeaves finds a tensor that was released, or is another engine's, before anything is queued.
func (g *Graph) checkLeaves(tasks []*task) error {
	for _, t := range tasks {
		if l, isLeaf := t.step.(leaf); isLeaf {
			if err := g.dry.Dispatch(reading, l.tensor); err != nil {
				return t.node.blame(err)
			}
		}
	}
	return nil
}

// queueAll releases each intermediate after its last reader is queued, so that the next can have its memory.
func (g *Graph) queueAll(tasks []*task) error {
	defer func() {
		for _, t := range tasks {
			t.release()
		}
	}()
	for _, t := range tasks {
		if err := g.queue(t); err != nil {
			return t.node.blame(err)
		}
		if t.result != nil && t.result.tensor == nil {
			t.result.tensor = t.tensor
		}
		for source := range t.sources() {
			if source.readers--; source.readers == 0 {
				source.release()
			}
		}
	}
	return nil
}

// isIntermediate reports whether the evaluation may do as it likes with the task's tensor.
func (t *task) isIntermediate() bool {
	_, isLeaf := t.step.(leaf)
	return !isLeaf && t.result == nil
}

func (t *task) release() {
	if t.second.Release(); t.isIntermediate() {
		t.tensor.Release()
	}
}

func (g *Graph) queue(t *task) (err error) {
	if l, isLeaf := t.step.(leaf); isLeaf {
		t.tensor = l.tensor
		return nil
	}
	into, err := g.outputOf(t)
	if err != nil {
		return err
	}
	if t.run != nil {
		return g.queueRun(t, into)
	}
	if _, isSecond := t.step.(secondResult); isSecond {
		t.tensor, t.operands[0].second = t.operands[0].second, nil
		return nil
	}
	in := make([]*engine.Tensor, len(t.operands))
	for i, operand := range t.operands {
		if in[i], err = operand.base().tensor.View(operand.node.layout); err != nil {
			return err
		}
	}
	switch step := t.step.(type) {
	case operation:
		t.tensor, err = step.run(g.stream, in, intoOption(into))
	case product:
		t.tensor, err = step.run(g.stream, in[:step.factors], append(step.options(t.node.dtype, in[step.factors:]), intoOption(into))...)
	case pair:
		t.tensor, t.second, err = step(g.stream, in[0])
	}
	return err
}

func intoOption(into *engine.Tensor) ops.Option {
	if into == nil {
		return ops.Option{}
	}
	return ops.Into(into)
}

// outputOf returns the view that a task must write, or nil if it may make its own tensor.
func (g *Graph) outputOf(t *task) (_ *engine.Tensor, err error) {
	r := t.result
	if r == nil || r.tensor == nil && r.node.layout == t.node.layout {
		return nil, nil
	}
	if r.tensor == nil {
		if r.tensor, err = engine.Zeros(g.stream, r.node.dtype, r.node.layout.Shape()...); err != nil {
			return nil, err
		}
	}
	return r.tensor.Reshape(t.node.layout.Shape()...)
}

// queueRun queues an elementwise task or a reduction.
func (g *Graph) queueRun(t *task, into *engine.Tensor) (err error) {
	c := fused.Call{Name: "fused", Formula: t.run.formula(), Shape: t.node.layout.Shape(), Into: into}
	for i, in := range t.run.inputs {
		if c.Inputs[i], err = in.source.tensor.View(in.layout); err != nil {
			return err
		}
	}
	for i, l := range t.run.literals {
		c.Literals[i] = l.step.(literal).value
	}
	if r, reduces := t.step.(reduction); reduces {
		c.Name = strings.ToLower(t.node.name)
		c.Shape, c.Reduction, c.Axes, c.KeepAxes = t.operands[0].node.layout.Shape(), r.kind, r.axes, r.axes != nil
		t.tensor, err = fused.Queue(g.stream, &c)
		return err
	}
	if len(t.run.steps) == 0 && len(t.run.inputs) == 1 {
		t.tensor, err = ops.Copy(g.stream, c.Inputs[0], intoOption(into))
		return err
	}
	spent := t.spentSource()
	if into != nil || spent == nil {
		t.tensor, err = fused.Queue(g.stream, &c)
		return err
	}
	c.Into = spent.tensor
	if t.tensor, err = fused.Queue(g.stream, &c); err == nil {
		spent.tensor = nil
	}
	return err
}

// spentSource returns an intermediate that an elementwise task can overwrite, or nil: one that nothing reads later, and that lies as the result does.
func (t *task) spentSource() *task {
	for _, in := range t.run.inputs {
		source := in.source
		isAlike := source.node.dtype == t.node.dtype && source.node.layout == t.node.layout && in.layout == t.node.layout
		if source.isIntermediate() && source.readers == 1 && isAlike {
			return source
		}
	}
	return nil
}
