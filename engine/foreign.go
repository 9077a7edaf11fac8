package engine

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/foreign"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
	"github.com/vktensor/vktensor/vk/api"
)

// ForeignBuffer is a place in an application's own Vulkan buffer. Only package vulkango makes them.
type ForeignBuffer foreign.Buffer

// foreignBlocks has one block for each wrapped buffer, so that hazards between its tensors are seen.
type foreignBlocks map[api.Buffer]*block

// wrapped is what a block knows of an application's buffer.
type wrapped struct {
	handle  api.Buffer
	tensors map[*storage]span // the bytes of each one's elements
}

func (st *storage) isForeign() bool { return st.block != nil && st.block.wrapped != nil }

// Wrap returns a dense tensor over an application's memory. Call it through vulkango.Wrap, which states the rules.
func Wrap(owner Owner, buffer ForeignBuffer, dtype tensor.DType, shape ...int) (*Tensor, error) {
	if owner == nil {
		return nil, errNoEngine
	}
	s, unowned := owner.lend()
	t, err := s.wrap(foreign.Buffer(buffer), dtype, shape, unowned)
	if err != nil {
		return nil, fmt.Errorf("wrapping a buffer as %v%v: %w", dtype, tensor.Shape(shape), err)
	}
	return t, nil
}

func (s *Stream) wrap(buffer foreign.Buffer, dtype tensor.DType, shape []int, unowned bool) (*Tensor, error) {
	if !dtype.Valid() {
		return nil, fmt.Errorf("%w %v", tensor.ErrType, dtype)
	}
	layout, err := tensor.Dense(shape...)
	if err != nil {
		return nil, err
	}
	elements, err := elementsIn(buffer, dtype, layout.Count())
	if err != nil {
		return nil, err
	}
	if err := s.lock(); err != nil {
		return nil, err
	}
	e := s.engine
	defer e.mu.Unlock()
	if !e.device.Borrowed {
		return nil, fault.New(ErrArgument, "the engine has a device of its own; open it with vulkango.Open")
	}
	st := &storage{engine: e, bytes: elements.high - elements.low}
	if handle, _, _ := buffer.Parts(); st.bytes > 0 {
		if err := e.foreign.place(st, api.Buffer(handle), elements); err != nil {
			return nil, err
		}
		layout = layout.WithOffset((elements.low - st.offset) / dtype.Size())
	}
	e.stats.Tensors++
	if unowned {
		s = nil
	}
	return newTensor(view{st, dtype, layout}, s), nil
}

// elementsIn returns the bytes that so many elements take at a place in a buffer, if kernels can use them there.
func elementsIn(buffer foreign.Buffer, dtype tensor.DType, count int) (span, error) {
	handle, size, offset := buffer.Parts()
	switch {
	case handle == 0:
		return span{}, fault.New(ErrArgument, "the buffer is null")
	case offset < 0 || offset > size:
		return span{}, fault.New(ErrArgument, "the offset %d is outside the buffer's %d bytes", offset, size)
	case offset%dtype.Size() != 0:
		return span{}, fault.New(ErrArgument, "the offset %d is not a multiple of the element's %d bytes", offset, dtype.Size())
	}
	elements := span{offset, offset + count*dtype.Size()}
	if bound := space.RoundUp(elements.high, space.BoundBlock); bound > size {
		return span{}, fault.New(ErrArgument, "the buffer has %d bytes, and needs %d: the elements end at %d, and kernels read up to a multiple of %d",
			size, bound, elements.high, space.BoundBlock)
	}
	return elements, nil
}

// place gives a storage its region. Operations notice overlap only within a storage, so two must not share bytes.
func (f foreignBlocks) place(st *storage, handle api.Buffer, elements span) error {
	b := f[handle]
	if b == nil {
		b = &block{buffer: vk.BorrowedBuffer(handle), wrapped: &wrapped{handle, map[*storage]span{}}}
		f[handle] = b
	}
	for _, other := range b.wrapped.tensors {
		if other.low < elements.high && elements.low < other.high {
			return fault.New(ErrArgument, "bytes %d to %d are already wrapped; release that tensor, or take a view of it", other.low, other.high)
		}
	}
	b.wrapped.tensors[st] = elements
	base := elements.low & -launch.BaseAlignment
	st.region = region{b, base, elements.high - base}
	return nil
}

// unwrap forgets a storage whose last reference has gone. The caller holds mu.
func (e *Engine) unwrap(st *storage) {
	w := st.block.wrapped
	if delete(w.tensors, st); len(w.tensors) > 0 {
		return
	}
	delete(e.foreign, w.handle)
	if e.failure == nil && st.block.epoch == e.epoch { // the next block for this buffer will not know of these accesses
		e.barrier()
	}
}
