package engine

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

// Work is something to run on tensors: one of package ops's operations, or a
// call of a user's shader from [Kernel.Work]. It may be dispatched many times.
type Work launch.Work

// Dispatch queues work on the given tensors, after all earlier work that touches
// the same bytes. It queues all of the work or, with an error, none of it.
func (s *Stream) Dispatch(w *Work, tensors ...*Tensor) error {
	work := (*launch.Work)(w)
	if work == nil || work.Operation() == nil {
		return fault.New(ErrArgument, "the work is nil")
	}
	if err := s.dispatch(work, tensors); err != nil {
		return fmt.Errorf("%s: %w", work.Operation().Name, err)
	}
	return nil
}

func (s *Stream) dispatch(work *launch.Work, tensors []*Tensor) error {
	if len(tensors) > launch.MaxTensors {
		return fault.New(ErrKernel, "%d tensors were given; the most is %d", len(tensors), launch.MaxTensors)
	}
	if err := s.lock(); err != nil {
		return err
	}
	e, operation := s.engine, work.Operation()
	roles := &operation.Roles
	defer e.mu.Unlock()
	if err := s.allUsable(tensors); err != nil {
		return err
	}
	var room [launch.MaxTensors]*view
	views := room[:len(tensors)]
	for i, t := range tensors {
		if t == nil {
			continue
		}
		if views[i] = &t.view; roles.Written>>i&1 != 0 && t.layout.Overlaps() {
			return errOverlaps(t.layout)
		}
		if t.dtype.IsBlocks() && roles.Blocks>>i&1 == 0 {
			return errBlocks(t)
		}
	}
	if s.settings.Dry {
		return nil
	}
	key := planKey{operation: operation, target: s.target, placement: placementOf(roles, views)}
	if s.settings.PlanOnly {
		plan, err := operation.Plan(key.request(s.ctx, views))
		if err == nil {
			s.settings.Observe(plan.Bound(work.Scalars()))
		}
		return public(err)
	}
	if s.warming != nil {
		return s.warm(key, views)
	}
	c, err := e.resolve(s.ctx, key, views)
	if err != nil {
		return err
	}
	if s.recording != nil {
		return s.record(key, c, work.Scalars(), tensors)
	}
	return s.admit(c.Scratch, tensors, func(scratch []region) error {
		t := s.startTiming(roles.Name, c.Choice)
		s.enqueue(c, roles, work.Scalars(), views, scratch)
		s.endTiming(t)
		return nil
	})
}

func errOverlaps(l tensor.Layout) error {
	if l.IsBroadcast() {
		return fault.New(tensor.ErrShape, "cannot write to the broadcast view %v: its elements overlap", l)
	}
	return fault.New(tensor.ErrShape, "cannot write to the windows %v: their elements overlap", l)
}

// allUsable checks the stream and each tensor that is not nil. The caller holds mu.
func (s *Stream) allUsable(tensors []*Tensor) error {
	for _, t := range tensors {
		if t != nil {
			if err := s.usable(t); err != nil {
				return err
			}
		}
	}
	return s.check()
}

// admit waits for room in the queue and for scratch memory, and then calls queue,
// with the tensors known to be alive. The caller holds mu, which waiting gives up.
func (s *Stream) admit(scratchBytes []int, tensors []*Tensor, queue func(scratch []region) error) error {
	e := s.engine
	if err := e.throttle(s.ctx); err != nil {
		return err
	}
	scratch := make([]region, len(scratchBytes))
	defer func() {
		for _, r := range scratch {
			e.memory.release(r)
		}
	}()
	for i, size := range scratchBytes {
		var err error
		if scratch[i], err = e.allocate(s.ctx, size); err != nil {
			return fmt.Errorf("allocating a temporary: %w", err)
		}
	}
	if err := s.allUsable(tensors); err != nil {
		return err
	}
	if err := queue(scratch); err != nil {
		return err
	}
	return e.failure
}

// enqueue appends a plan's dispatches to the queue. The caller holds mu, which enqueue keeps.
func (s *Stream) enqueue(c *compiled, roles *launch.Roles, scalars *launch.Scalars, views []*view, scratch []region) {
	if s.settings.Observe != nil {
		s.settings.Observe(c.Bound(scalars))
	}
	replaces := func(i int, v *view) bool {
		return roles.Replaced>>i&1 != 0 && v.layout.Count()*v.dtype.Size() == v.storage.bytes
	}
	for i, v := range views {
		if v != nil && v.storage.blank && !replaces(i, v) {
			v.storage.prepare(s)
		}
	}
	var storages [launch.MaxTensors]*storage
	for i, v := range views {
		if v != nil {
			v.storage.blank = false
			storages[i] = v.storage
		}
	}

	for i := range c.Steps {
		s.enqueueStep(&c.Steps[i], c.pipelines[i], roles, scalars, views, scratch)
		s.queued(roles.Written, storages[:len(views)]...)
	}
}

func (s *Stream) enqueueStep(step *launch.Step, p *vk.Pipeline, roles *launch.Roles, scalars *launch.Scalars, views []*view, scratch []region) {
	e := s.engine
	var ranges [vk.MaxBuffers]vk.Range
	var room [vk.MaxBuffers]access
	touched, report := room[:0], -1
	for j, b := range step.Bindings {
		var r region
		switch {
		case b.Slot == launch.Report:
			report = j
			continue
		case b.Slot == launch.None:
			ranges[j] = e.spare.onDevice()
			continue
		case b.Slot >= launch.Scratch:
			r = scratch[b.Slot-launch.Scratch].cut(b.Offset, b.Size)
		default:
			v := views[b.Slot]
			r = v.storage.cut(v.firstByte()&-launch.BaseAlignment+b.Offset, b.Size)
		}
		ranges[j], touched = r.onDevice(), append(touched, access{r, b.Written})
	}
	e.makeRoom(step.Cost, s.target.Limits.Cost)
	e.order(touched...)
	e.parameters.Bind(step, scalars)
	e.open.commands.Dispatch(p, step.Groups, ranges[:len(step.Bindings)], e.parameters.Push, e.parameters.Uniform)
	if report >= 0 {
		s.expectReport(report, roles.Name, step.Failure)
	}
	e.stats.Dispatches++
}
