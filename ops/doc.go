// Package ops queues operations on device tensors: broadcast-aware batched
// products, attention, elementwise arithmetic, and the operations around them.
//
// Each takes a stream, any views as operands, and options. It returns at once
// with its result, a dense tensor owned by the stream, unless [Into] names another.
// Shapes and broadcasting follow NumPy.
//
//	y, err := ops.MatMul(s, x, w, ops.TransposeB(), ops.AddC(bias, 1), ops.Activate(ops.GELU))
//	z, err := ops.Mul(s, y, mask, ops.Into(y))
//	z, err = ops.Add(s, z, 0.5)
//
// # Aliasing
//
// An output may be any view that is not a broadcast, and may overlap the inputs
// in any way. When it is exactly an elementwise input, or a product's C, the
// operation runs in place; other overlaps go through a temporary.
//
// # Results
//
// The same call on the same device gives the same bits. docs/operations.md has
// the table of types, the rounding rules and the error bounds.
//
// # Errors
//
// Errors name the operation and the cause. They wrap tensor.ErrShape,
// tensor.ErrType, [ErrOption], [ErrEquation], or a sentinel of package engine.
// An operation that fails has queued nothing that changes an existing tensor.
//
// [ErrIndex] and [ErrOverflow] lie in the data, so the call itself succeeds. They
// come from the stream's next wait or read, and from every later one.
package ops

import (
	"errors"

	"github.com/vktensor/vktensor/internal/launch"
)

var (
	// ErrOption means that an option does not apply to the call, or has a bad value.
	ErrOption = errors.New("bad option")
	// ErrEquation means that an einsum equation is malformed.
	ErrEquation = errors.New("bad einsum equation")
	// ErrIndex means that an index of [Gather] or [ScatterAdd] was out of range.
	ErrIndex = launch.ErrIndex
	// ErrOverflow means that a sum or a product of integers did not fit its type.
	ErrOverflow = launch.ErrOverflow
)
