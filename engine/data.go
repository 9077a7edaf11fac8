package engine

import (
	"fmt"
	"io"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/restride"
	"github.com/vktensor/vktensor/tensor"
)

// Upload returns a dense tensor that holds a copy of data, in row-major order.
// An empty shape is a scalar. Data is not kept after the call returns.
func Upload[T tensor.Element](owner Owner, data []T, shape ...int) (*Tensor, error) {
	a, err := tensor.FromSlice(data, shape...)
	if err != nil {
		return nil, fmt.Errorf("upload: %w", err)
	}
	return UploadArray(owner, a)
}

// UploadArray returns a tensor that holds a copy of a; with [tensor.FromBytes] it
// uploads raw bytes. An array whose elements fill their buffer in another order,
// such as Fortran's, goes as it is and keeps its strides.
func UploadArray(owner Owner, a *tensor.Array) (*Tensor, error) {
	if owner == nil || a == nil {
		return nil, fault.New(ErrArgument, "upload: the owner or the array is nil")
	}
	s, borrowed := owner.lend()
	t, err := s.create(a.DType(), a.Shape(), borrowed, false)
	if err != nil {
		return nil, fmt.Errorf("upload: %w", err)
	}
	var data []byte
	if l, size := a.Layout(), a.DType().Size(); isPermutation(l) {
		t.layout, data = l.WithOffset(0), a.Buffer()[l.Offset()*size:][:l.Count()*size]
	} else {
		data = a.Bytes()
	}
	if err = s.stage(t, data, toDevice); err == nil && borrowed {
		err = s.Flush()
	}
	if err != nil {
		t.Release()
		return nil, fmt.Errorf("upload: %w", err)
	}
	return t, nil
}

// UploadFrom returns a dense tensor whose bytes are the next in r: little-endian elements in row-major order or, for one of
// [tensor.BlockTypes], blocks along the last axis as a GGUF file holds them. The host holds only a few megabytes at a time.
func UploadFrom(owner Owner, r io.Reader, dtype tensor.DType, shape ...int) (*Tensor, error) {
	if owner == nil || r == nil {
		return nil, fault.New(ErrArgument, "upload: the owner or the reader is nil")
	}
	s, borrowed := owner.lend()
	t, err := s.create(dtype, shape, borrowed, false)
	if err != nil {
		return nil, fmt.Errorf("upload: %w", err)
	}
	size := t.storage.bytes
	chunk := make([]byte, min(size, s.engine.chunkBytes()))
	for from := 0; from < size && err == nil; from += len(chunk) {
		chunk = chunk[:min(len(chunk), size-from)]
		if _, err = io.ReadFull(r, chunk); err != nil {
			err = fmt.Errorf("reading the %d bytes of %v: %w", size, t, err)
		} else {
			err = s.stageChunk(t, from, chunk, toDevice, len(chunk) < size)
		}
	}
	if err == nil && borrowed {
		err = s.Flush()
	}
	if err != nil {
		t.Release()
		return nil, fmt.Errorf("upload: %w", err)
	}
	return t, nil
}

// isPermutation reports whether some order of the axes makes l dense, and it has elements.
func isPermutation(l tensor.Layout) bool {
	for stride := 1; stride < l.Count(); {
		before := stride
		for axis := range l.Rank() {
			if l.Size(axis) > 1 && l.Stride(axis) == stride {
				stride *= l.Size(axis)
			}
		}
		if stride == before {
			return false
		}
	}
	return l.Count() > 0
}

// Write copies data, in row-major order, into any view that is not a broadcast.
// It does not wait for the device, and data is not kept after it returns. Once it
// has begun, the end of the stream's context does not leave it half done.
func Write[T tensor.Element](s *Stream, t *Tensor, data []T) error {
	raw, err := bytesFor(t, data)
	if err != nil {
		return fmt.Errorf("write: %w", err)
	}
	return WriteBytes(s, t, raw)
}

// WriteBytes is [Write] for little-endian elements of t's type.
func WriteBytes(s *Stream, t *Tensor, data []byte) error {
	if err := s.transfer(t, data, toDevice); err != nil {
		return fmt.Errorf("write: %w", err)
	}
	return nil
}

// Clear queues the writing of zeros to any view that is not a broadcast.
func Clear(s *Stream, t *Tensor) error {
	if !t.valid() {
		return fmt.Errorf("clear: %w", errNoTensor)
	}
	return s.Dispatch((*Work)(restride.Copy), t, nil)
}

func holds[T tensor.Element](t *Tensor) error {
	if !t.valid() {
		return errNoTensor
	}
	if t.dtype.IsBlocks() {
		return errBlocks(t)
	}
	if want := tensor.DTypeOf[T](); t.dtype != want {
		return fault.New(tensor.ErrType, "the tensor holds %v, but the slice holds %v", t.dtype, want)
	}
	return nil
}

func bytesFor[T tensor.Element](t *Tensor, data []T) ([]byte, error) {
	if err := holds[T](t); err != nil {
		return nil, err
	}
	a, err := tensor.FromSlice(data, t.Shape()...)
	if err != nil {
		return nil, err
	}
	return a.Buffer(), nil
}
