package engine

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// Tensor is a tensor in device memory. Its type and layout never change.
//
// The methods that return views move no data. A view shares its elements with
// the tensor that it came from, and is usable until that one is released.
//
// A tensor from [UploadFrom] may have one of [tensor.BlockTypes]. Its views must keep its blocks whole.
type Tensor struct {
	view
	handle *handle
	owner  bool
}

type view struct {
	storage *storage
	dtype   tensor.DType
	layout  tensor.Layout
}

var errNoTensor = fault.New(ErrArgument, "the tensor is nil")

func (t *Tensor) valid() bool { return t != nil && t.handle != nil }

// DType returns the element type.
func (t *Tensor) DType() tensor.DType {
	if t == nil {
		return 0
	}
	return t.dtype
}

// Layout returns the shape, strides and offset.
func (t *Tensor) Layout() tensor.Layout {
	if t == nil {
		return tensor.Layout{}
	}
	return t.layout
}

// Shape returns a copy of the sizes.
func (t *Tensor) Shape() tensor.Shape { return t.Layout().Shape() }

// String gives the type and shape, such as "f32[2 3]".
func (t *Tensor) String() string { return fmt.Sprintf("%v%v", t.DType(), t.Shape()) }

// Retain returns a tensor with the same elements and a reference of its own,
// which no stream frees. Release it when done; if it is dropped instead, the
// garbage collector releases it some time later.
func (t *Tensor) Retain() (*Tensor, error) {
	if !t.valid() {
		return nil, errNoTensor
	}
	e := t.storage.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.failure != nil:
		return nil, e.failure
	case t.handle.released:
		return nil, fmt.Errorf("%v: %w", t, ErrReleased)
	case t.handle.recording != nil:
		return nil, fault.New(ErrArgument, "a program's parameter cannot be retained")
	}
	t.storage.shared = true
	return newTensor(t.view, nil), nil
}

// Release gives up the tensor's reference to its memory, which is free once no
// reference is left. On a view, which only borrows, or a second time, it does nothing.
func (t *Tensor) Release() {
	if t.valid() && t.owner {
		t.handle.lockAndRelease()
	}
}

func (t *Tensor) with(l tensor.Layout, err error) (*Tensor, error) {
	if !t.valid() {
		return nil, errNoTensor
	}
	if err == nil && t.dtype.IsBlocks() {
		err = keepsBlocks(t.dtype, l)
	}
	if err != nil {
		return nil, err
	}
	return &Tensor{view: view{t.storage, t.dtype, l}, handle: t.handle}, nil
}

// View returns the view with another layout, usually one derived from [Tensor.Layout]. It fails if that reaches beyond t's own elements.
func (t *Tensor) View(l tensor.Layout) (*Tensor, error) {
	low, high := l.Span()
	if l.Count() == 0 {
		return t.with(l.WithOffset(t.Layout().Offset()), nil)
	}
	if ownLow, ownHigh := t.Layout().Span(); low < ownLow || l.Offset() >= ownHigh || high > ownHigh {
		return t.with(l, fault.New(tensor.ErrShape, "the view %v reaches beyond %v", l, t.Layout()))
	}
	return t.with(l, nil)
}

// Permute returns the view whose axis i is t's axis axes[i].
func (t *Tensor) Permute(axes ...int) (*Tensor, error) { return t.with(t.Layout().Permute(axes...)) }

// Transpose returns the view with the last two axes exchanged. Below rank 2 it changes nothing.
func (t *Tensor) Transpose() (*Tensor, error) { return t.with(t.Layout().Transpose(), nil) }

// T is [Tensor.Transpose] for use inside a call. It is nil if t is, which the call then refuses.
func (t *Tensor) T() *Tensor {
	turned, _ := t.Transpose()
	return turned
}

// Windows returns the view that [tensor.Layout.Windows] describes. If they overlap it can be read, but not written.
func (t *Tensor) Windows(axis, size, step int) (*Tensor, error) {
	return t.with(t.Layout().Windows(axis, size, step))
}

// Slice returns the view that ranges select along the leading axes.
func (t *Tensor) Slice(ranges ...tensor.Range) (*Tensor, error) {
	return t.with(t.Layout().Slice(ranges...))
}

// Broadcast returns the view that repeats t to fill a shape. It can be read, but not written.
func (t *Tensor) Broadcast(shape ...int) (*Tensor, error) {
	return t.with(t.Layout().Broadcast(shape...))
}

// Reshape returns a view with another shape; one size may be -1. If no strides
// can express it, it fails: copy the tensor first.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) { return t.with(t.Layout().Reshape(shape...)) }

// Reorder takes t's axes to be in the order from, and returns the view with its
// axes in the order to. Copying that view converts the data.
func (t *Tensor) Reorder(from, to tensor.Order) (*Tensor, error) {
	return t.with(t.Layout().Reorder(from, to))
}
