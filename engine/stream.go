package engine

import (
	"context"
	"fmt"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
)

var background = context.Background()

// Stream queues work, and owns the tensors made on it. Streams are cheap: make
// one for each request or goroutine.
//
// When its context ends, waits return and nothing more can be queued. Close then drops the
// work that has not been submitted, unless it writes a tensor that someone else can see.
//
// Some faults lie in the data, such as an index out of range, and only the device can find them.
// The stream's next wait or read returns the first, and so does every later one. Other streams go on.
type Stream struct {
	engine   *Engine
	ctx      context.Context
	settings settings.Stream
	target   *launch.Target

	closed    bool
	claims    []*claim
	last      uint64  // the batch that holds its latest command
	lastCheck uint64  // and its latest that may report a fault
	failure   error   // the first that was reported
	parent    *Stream // for which it moves data, or nil
	timings   []*timing
	recording *Program
	warming   *warming // set if the recording is only for its pipelines
}

// NewStream returns a stream. If the engine is closed or lost, the stream's calls say so.
func (e *Engine) NewStream(ctx context.Context, options ...StreamOption) *Stream {
	if !e.valid() {
		return nil
	}
	if ctx == nil {
		ctx = background
	}
	s := &Stream{engine: e, ctx: ctx, target: e.target.Load()}
	for _, option := range options {
		if option != nil {
			option(&s.settings)
		}
	}
	if s.settings.Target != nil {
		s.target = s.settings.Target(s.target)
	}
	return s
}

// Engine returns the stream's engine.
func (s *Stream) Engine() *Engine {
	if s == nil {
		return nil
	}
	return s.engine
}

func (s *Stream) valid() bool { return s != nil && s.engine != nil }

// lock takes the engine's mu, unless the stream cannot be used.
func (s *Stream) lock() error {
	if !s.valid() {
		return errNoEngine
	}
	s.engine.mu.Lock()
	err := s.check()
	if err != nil {
		s.engine.mu.Unlock()
	}
	return err
}

func (s *Stream) check() error {
	switch {
	case s.engine.failure != nil:
		return s.engine.failure
	case s.closed:
		return fmt.Errorf("the stream is %w", ErrClosed)
	}
	return s.ctx.Err()
}

// notRecording refuses a call that a program cannot replay.
func (s *Stream) notRecording(call string) error {
	if s.valid() && s.recording != nil {
		return fault.New(ErrArgument, "%s is not allowed while recording a program", call)
	}
	return nil
}

// Flush starts the stream's queued work without waiting for it. Otherwise work
// starts when a batch fills, or when anything waits, reads or closes a stream.
// On a queue that is shared with the application, it returns only once the work is on that queue.
func (s *Stream) Flush() error {
	if err := s.lock(); err != nil {
		return err
	}
	e := s.engine
	defer e.mu.Unlock()
	if e.device.Borrowed { // the application counts on the order of its own next submission
		return e.submitThrough(s.ctx, s.last)
	}
	return e.flushThrough(s.last)
}

// Wait returns when all the stream's work is done, or reports what stopped it or what was wrong with its data.
// After [ErrOutOfMemory] the work is still queued, and Wait may be called again.
func (s *Stream) Wait() error {
	if err := s.lock(); err != nil {
		return err
	}
	defer s.engine.mu.Unlock()
	return s.await(s.last)
}

// Close releases the tensors made on the stream, and starts its queued work
// without waiting for it, so a fault that the device has yet to find goes only
// to the [Logger]. Closing again does nothing.
func (s *Stream) Close() error {
	if !s.valid() {
		return nil
	}
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	for len(s.claims) > 0 {
		s.claims[len(s.claims)-1].release()
	}
	if e.failure != nil {
		return nil
	}
	if s.ctx.Err() != nil && !e.isSubmitted(s.last) {
		s.shed()
	}
	return e.flushThrough(s.last)
}
