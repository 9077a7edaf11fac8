package engine

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// Read waits for t, which may be any view, and returns its elements in row-major order.
// T must be their type, except that float32 also takes f16 and bf16, exactly.
func Read[T tensor.Element](s *Stream, t *Tensor) ([]T, error) {
	if err := holds[T](t); err != nil && !widens[T](t) {
		return nil, fmt.Errorf("read: %w", err)
	}
	a, err := ReadArray(s, t)
	if err != nil {
		return nil, err
	}
	if widens[T](t) {
		data := make([]T, a.Layout().Count())
		return data, widen(a, data)
	}
	return tensor.Values[T](a)
}

func widens[T tensor.Element](t *Tensor) bool {
	return tensor.DTypeOf[T]() == tensor.F32 && (t.DType() == tensor.F16 || t.DType() == tensor.BF16)
}

// widen converts an array of 16-bit floats. T is float32.
func widen[T tensor.Element](a *tensor.Array, data []T) error {
	if a.DType() == tensor.F16 {
		return convert(a, data, tensor.Float16.Float32)
	}
	return convert(a, data, tensor.BFloat16.Float32)
}

func convert[From, To tensor.Element](a *tensor.Array, data []To, value func(From) float32) error {
	narrow, err := tensor.Values[From](a)
	for i, x := range narrow {
		data[i] = To(value(x))
	}
	return err
}

// ReadArray is [Read] for a tensor of any type.
func ReadArray(s *Stream, t *Tensor) (*tensor.Array, error) {
	if !t.valid() {
		return nil, fmt.Errorf("read: %w", errNoTensor)
	}
	if t.dtype.IsBlocks() {
		return nil, fmt.Errorf("read: %w", errBlocks(t))
	}
	// A broadcast can be larger than any memory, and Go cannot survive a failed allocation.
	if limit := max(t.storage.engine.device.MaxAllocation, t.storage.bytes); t.layout.Count()*t.dtype.Size() > limit {
		return nil, fault.New(ErrOutOfMemory, "read: out of memory: the view %v is larger than its own memory and the largest allocation, %d bytes", t, limit)
	}
	a, err := tensor.NewArray(t.dtype, t.Shape()...)
	if err != nil {
		return nil, fmt.Errorf("read: %w", err)
	}
	if err := ReadBytes(s, t, a.Buffer()); err != nil {
		return nil, err
	}
	return a, nil
}

// ReadInto is [Read] into the caller's slice, which must have one place for each element.
func ReadInto[T tensor.Element](s *Stream, t *Tensor, data []T) error {
	if widens[T](t) {
		return readWidened(s, t, data)
	}
	raw, err := bytesFor(t, data)
	if err != nil {
		return fmt.Errorf("read: %w", err)
	}
	return ReadBytes(s, t, raw)
}

func readWidened[T tensor.Element](s *Stream, t *Tensor, data []T) error {
	if _, err := tensor.FromSlice(data, t.Shape()...); err != nil {
		return fmt.Errorf("read: %w", err)
	}
	a, err := ReadArray(s, t)
	if err != nil {
		return err
	}
	return widen(a, data)
}

// ReadBytes is [ReadInto] for little-endian elements of t's type.
func ReadBytes(s *Stream, t *Tensor, data []byte) error {
	if err := s.transfer(t, data, toHost); err != nil {
		return fmt.Errorf("read: %w", err)
	}
	return nil
}
