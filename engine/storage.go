package engine

import (
	"fmt"
	"runtime"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// storage is the memory behind a tensor and its views.
type storage struct {
	engine *Engine
	region
	bytes int // those of the region that hold elements
	refs  int
	// blank means that the tensor is all zeros, but the memory is not: it is
	// cleared before its first use, unless that use overwrites all of it.
	blank bool
	// maker is the stream that made it, until any other uses it.
	maker *Stream

	// A program's temporary joins its spares once only the program holds it. A later one may then have its memory.
	spares *spares
	lender *storage // which owns the region, or nil
	// shared means that it was retained, or captured by a program other than the one whose temporary it is.
	shared bool
}

// claim is one counted reference to a storage.
type claim struct {
	storage  *storage
	released bool
	stream   *Stream // which releases it on closing, or nil
	place    int     // in stream.claims
	cleanup  runtime.Cleanup
	// recording is set for a stand-in for a program's parameter, with its index.
	recording *Program
	parameter int
}

// handle is what a tensor and its views share. Nothing else points to it, so it
// becomes unreachable with the last of them, and its cleanup releases the claim.
type handle struct{ *claim }

// newTensor returns a tensor that owns a new reference to v's storage. The caller holds mu.
func newTensor(v view, s *Stream) *Tensor {
	c := &claim{storage: v.storage, stream: s}
	v.storage.refs++
	if s != nil {
		c.place, s.claims = len(s.claims), append(s.claims, c)
	}
	h := &handle{c}
	c.cleanup = runtime.AddCleanup(h, (*claim).lockAndRelease, c)
	return &Tensor{view: v, handle: h, owner: true}
}

// newDryTensor returns a tensor without memory. An expression makes several for each step, so its parts share one allocation.
func newDryTensor(e *Engine, dtype tensor.DType, layout tensor.Layout) *Tensor {
	parts := new(struct {
		tensor  Tensor
		handle  handle
		claim   claim
		storage storage
	})
	parts.storage.engine = e
	parts.claim.storage = &parts.storage
	parts.handle.claim = &parts.claim
	parts.tensor = Tensor{view: view{&parts.storage, dtype, layout}, handle: &parts.handle}
	return &parts.tensor
}

func (c *claim) lockAndRelease() {
	c.storage.engine.mu.Lock()
	defer c.storage.engine.mu.Unlock()
	c.release()
}

func (c *claim) release() {
	if c.released {
		return
	}
	c.released = true
	c.cleanup.Stop()
	if s := c.stream; s != nil {
		last := len(s.claims) - 1
		s.claims[c.place], s.claims[last].place = s.claims[last], c.place
		s.claims[last], s.claims, c.stream = nil, s.claims[:last], nil
	}
	c.storage.drop()
	c.storage.offerIfSpare()
}

func (st *storage) drop() {
	if st.refs--; st.refs == 0 {
		e := st.engine
		e.stats.Tensors--
		if st.isForeign() {
			e.unwrap(st)
			return
		}
		if st.lender != nil {
			st.lender.drop()
			return
		}
		e.memory.release(st.region)
		if e.failure == nil {
			e.memory.trim(e.memory.keep, e.completed)
		}
	}
}

// prepare makes a blank storage really hold zeros. The caller holds mu.
func (st *storage) prepare(s *Stream) {
	const longestFill = 1 << 30 // which keeps within a submission's cost
	for from := 0; st.blank && from < st.size; from += longestFill {
		e, part := st.engine, st.cut(from, min(longestFill, st.size-from))
		e.makeRoom(part.size*costPerByte, s.target.Limits.Cost)
		e.order(access{part, true})
		e.open.commands.Zero(part.onDevice())
		s.queued(1, st)
	}
	st.blank = false
}

// costPerByte weighs moving memory against the planner's multiply-adds.
const costPerByte = 8

// Owner is what a new tensor belongs to: an [*Engine], where it lives until it
// is released, or a [*Stream], where it lives until the stream is closed.
type Owner interface {
	// lend returns a stream to work on, and whether it is only borrowed from the engine.
	lend() (s *Stream, borrowed bool)
}

func (e *Engine) lend() (*Stream, bool) { return e.NewStream(background), true }
func (s *Stream) lend() (*Stream, bool) { return s, false }

// Zeros returns a dense tensor of zeros. They cost nothing if the tensor's first use overwrites them all.
func Zeros(owner Owner, dtype tensor.DType, shape ...int) (*Tensor, error) {
	if owner == nil {
		return nil, errNoEngine
	}
	s, borrowed := owner.lend()
	return s.create(dtype, shape, borrowed, true)
}

// create allocates a tensor. Unless it is blank, the caller must write all of it before anyone sees it.
func (s *Stream) create(dtype tensor.DType, shape []int, unowned, blank bool) (*Tensor, error) {
	bytes, err := dtype.Bytes(shape...)
	if err != nil {
		return nil, err
	}
	layout, _ := tensor.Dense(shape...) // Bytes checked the shape
	if s.valid() && s.settings.Dry {
		return newDryTensor(s.engine, dtype, layout), nil
	}
	if err := s.lock(); err != nil {
		return nil, err
	}
	e := s.engine
	defer e.mu.Unlock()
	st := &storage{engine: e, bytes: bytes, blank: blank, maker: s.principal()}
	if s.settings.PlanOnly {
		st.bytes = 0
	}
	isTemporary := s.recording != nil && s.warming == nil && blank
	if !isTemporary || !s.recording.spares.lend(st) {
		if st.region, err = e.allocate(s.ctx, st.bytes); err == nil {
			err = s.check() // allocate may have given up the lock
		}
	}
	if err != nil {
		e.memory.release(st.region)
		return nil, fmt.Errorf("allocating a %v tensor of shape %v: %w", dtype, layout.Shape(), err)
	}
	e.stats.Tensors++
	if isTemporary {
		st.spares = s.recording.spares
		s.recording.temporaries = append(s.recording.temporaries, st)
		s.recording.capture(st)
	}
	if unowned {
		s = nil
	}
	return newTensor(view{st, dtype, layout}, s), nil
}

// usable checks that a stream may use a tensor. The caller holds mu.
func (s *Stream) usable(t *Tensor) error {
	switch {
	case !t.valid():
		return errNoTensor
	case t.storage.engine != s.engine:
		return fault.New(ErrArgument, "the tensor %v belongs to another engine", t)
	case t.handle.released:
		return fmt.Errorf("%v: %w", t, ErrReleased)
	case t.handle.recording != nil && t.handle.recording != s.recording && !s.settings.Dry:
		return fault.New(ErrArgument, "the tensor %v is a program's parameter, and is only for the stream that records it", t)
	}
	return nil
}
