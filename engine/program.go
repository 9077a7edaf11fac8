package engine

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
)

// Program is a recorded sequence of operations. Runs from several goroutines
// take their turns on the device, and do not disturb one another.
type Program struct {
	engine      *Engine
	parameters  []view
	steps       []*step
	temporaries []*storage
	spares      *spares
	captured    *captured
}

// captured holds a program's references apart from it, so that a cleanup can release them.
type captured struct {
	engine   *Engine
	storages map[*storage]bool // nil once closed
}

// step is one recorded operation.
type step struct {
	key      planKey
	compiled *compiled
	scalars  launch.Scalars
	views    []view // with no storage where the tensor is nil or a parameter
	sources  []int  // each view's parameter, or -1
}

// Record calls build once, and returns the operations that it queued on its
// stream as a program, with their pipelines compiled. Nothing runs.
//
// The parameters are the program's inputs and outputs. build gets a stand-in for
// each, and may take views of it; [Program.Run] binds real tensors in their place.
// A parameter whose stand-in no operation uses is an error.
// Any other tensor that build uses is captured: the program retains it, and sees
// its contents at the time of each run. Tensors made on build's stream belong to
// the program, which holds their memory until it is closed; that of one that build
// releases is used again for later ones.
//
// build must not read, write or run programs on its stream. An upload happens once, at once.
// The options are those of build's stream; to time a program, run it on a [Timed] one.
func (e *Engine) Record(ctx context.Context, parameters []*Tensor, build func(s *Stream, parameters []*Tensor) error, options ...StreamOption) (*Program, error) {
	s := e.NewStream(ctx, options...)
	if build == nil {
		return nil, fault.New(ErrArgument, "record: the function is nil")
	}
	p := &Program{engine: e, spares: new(spares), captured: &captured{e, map[*storage]bool{}}}
	standIns, err := s.beginRecording(p, parameters)
	if err == nil {
		runtime.AddCleanup(p, (*captured).release, p.captured)
		err = build(s, standIns)
		e.mu.Lock()
		p.spares.closed = true
		e.mu.Unlock()
	}
	if err == nil {
		err = p.checkParameters()
	}
	_ = s.Close() // any upload that it fails to submit stays queued
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("record: %w", err)
	}
	return p, nil
}

// checkParameters refuses one that no step uses. build has then most likely used the caller's own tensor, which every run would read again.
func (p *Program) checkParameters() error {
	used := make([]bool, len(p.parameters))
	for _, st := range p.steps {
		for _, source := range st.sources {
			if source >= 0 {
				used[source] = true
			}
		}
	}
	if i := slices.Index(used, false); i >= 0 {
		return fault.New(ErrArgument, "no step uses parameter %d, %v%v; use the stand-in that the function is given, not the tensor itself",
			i, p.parameters[i].dtype, p.parameters[i].layout.Shape())
	}
	return nil
}

func (s *Stream) beginRecording(p *Program, parameters []*Tensor) ([]*Tensor, error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	defer s.engine.mu.Unlock()
	s.recording = p
	standIns := make([]*Tensor, len(parameters))
	for i, t := range parameters {
		if err := s.usable(t); err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i, err)
		}
		p.parameters = append(p.parameters, view{nil, t.dtype, t.layout})
		standIns[i] = newTensor(t.view, s)
		standIns[i].handle.recording, standIns[i].handle.parameter = p, i
	}
	return standIns, nil
}

// record appends a step to the program being recorded. The caller holds mu.
func (s *Stream) record(key planKey, c *compiled, scalars *launch.Scalars, tensors []*Tensor) error {
	if err := s.allUsable(tensors); err != nil {
		return err
	}
	st := &step{key: key, compiled: c, scalars: *scalars, views: make([]view, len(tensors)), sources: slices.Repeat([]int{-1}, len(tensors))}
	if !key.operation.Fixed {
		st.key.site = st
	}
	for i, t := range tensors {
		switch {
		case t == nil:
		case t.handle.recording != nil:
			st.views[i], st.sources[i] = view{nil, t.dtype, t.layout}, t.handle.parameter
		default:
			st.views[i] = t.view
			s.recording.capture(t.storage)
		}
	}
	s.recording.steps = append(s.recording.steps, st)
	return nil
}

func (p *Program) capture(st *storage) {
	if !p.captured.storages[st] {
		p.captured.storages[st] = true
		st.refs++
		st.shared = st.shared || st.spares != p.spares
	}
}

// Run queues the program on a stream, with a tensor for each parameter. Each
// must have the type, shape and strides that were recorded; its buffer and offset
// may differ. Run plans nothing, except once for each new alignment or overlap.
func (p *Program) Run(s *Stream, tensors ...*Tensor) error {
	if err := p.run(s, tensors); err != nil {
		return fmt.Errorf("program: %w", err)
	}
	return nil
}

func (p *Program) run(s *Stream, tensors []*Tensor) error {
	if err := s.notRecording("running a program"); err != nil {
		return err
	}
	if err := s.lock(); err != nil {
		return err
	}
	e := s.engine
	defer e.mu.Unlock()
	if err := p.accepts(s, tensors); err != nil {
		return err
	}
	var b binder
	var scratchBytes []int
	plans := make([]*compiled, len(p.steps))
	for i, st := range p.steps {
		views, key := b.bind(p, st, tensors), st.key
		if plans[i], key.placement = st.compiled, placementOf(&key.operation.Roles, views); key != st.key {
			var err error
			if plans[i], err = e.resolve(s.ctx, key, views); err != nil {
				return err
			}
		}
		for slot, size := range plans[i].Scratch {
			if slot == len(scratchBytes) {
				scratchBytes = append(scratchBytes, 0)
			}
			scratchBytes[slot] = max(scratchBytes[slot], size)
		}
	}
	// The whole run is queued under one hold of the lock, so runs can share temporaries.
	return s.admit(scratchBytes, tensors, func(scratch []region) error {
		if p.captured.storages == nil {
			return errProgramClosed
		}
		for _, st := range p.temporaries {
			st.blank = true
		}
		t := s.startTiming("program", "")
		headStart := p.headStart(s)
		for i, st := range p.steps {
			if i == headStart {
				_ = e.flushThrough(s.last) // as in makeRoom
			}
			s.enqueue(plans[i], &st.key.operation.Roles, &st.scalars, b.bind(p, st, tensors), scratch)
		}
		s.endTiming(t)
		runtime.KeepAlive(p)
		return nil
	})
}

// headStart returns the step before which a run starts what it has queued, or -1. An idle device
// then works on the first steps while the driver records the rest. The caller holds mu.
func (p *Program) headStart(s *Stream) int {
	const worthASubmission, headShare = 24, 3
	if len(p.steps) < worthASubmission || len(s.engine.pending) > 0 || s.settings.Timed {
		return -1
	}
	return len(p.steps) / headShare
}

var errProgramClosed = fmt.Errorf("the program is %w", ErrClosed)

func (p *Program) accepts(s *Stream, tensors []*Tensor) error {
	switch {
	case p == nil || p.engine != s.engine:
		return fault.New(ErrArgument, "it is nil, or belongs to another engine")
	case p.captured.storages == nil:
		return errProgramClosed
	case len(tensors) != len(p.parameters):
		return fault.New(ErrArgument, "it has %d parameters, but %d tensors were given", len(p.parameters), len(tensors))
	}
	for i, t := range tensors {
		if err := s.usable(t); err != nil {
			return fmt.Errorf("parameter %d: %w", i, err)
		}
		want := &p.parameters[i]
		if t.dtype != want.dtype {
			return fault.New(tensor.ErrType, "parameter %d was recorded as %v, but is %v", i, want.dtype, t.dtype)
		}
		if !sameWalk(t.layout, want.layout) {
			return fault.New(tensor.ErrShape, "parameter %d was recorded as %v, but is %v", i, want.layout, t.layout)
		}
	}
	return nil
}

// sameWalk reports whether two layouts differ only in offset, and in strides that are never stepped along.
func sameWalk(a, b tensor.Layout) bool {
	for axis := range a.Rank() {
		if a.Size(axis) != b.Size(axis) || a.Size(axis) > 1 && a.Stride(axis) != b.Stride(axis) {
			return false
		}
	}
	return a.Rank() == b.Rank()
}

// binder is room for one step's views, as bound for one run.
type binder struct {
	moved [launch.MaxTensors]view
	views [launch.MaxTensors]*view
}

func (b *binder) bind(p *Program, st *step, tensors []*Tensor) []*view {
	for i, source := range st.sources {
		switch v := &st.views[i]; {
		case source >= 0:
			t := tensors[source]
			shift := t.layout.Offset() - p.parameters[source].layout.Offset()
			b.moved[i] = view{t.storage, v.dtype, v.layout.WithOffset(v.layout.Offset() + shift)}
			b.views[i] = &b.moved[i]
		case v.storage != nil:
			b.views[i] = v
		default:
			b.views[i] = nil
		}
	}
	return b.views[:len(st.sources)]
}

// Close releases what the program captured. Runs that are already queued still complete.
func (p *Program) Close() {
	if p != nil && p.engine.valid() {
		p.captured.release()
	}
}

func (c *captured) release() {
	c.engine.mu.Lock()
	defer c.engine.mu.Unlock()
	for st := range c.storages {
		st.drop()
	}
	c.storages = nil
}
