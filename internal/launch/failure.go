package launch

import (
	"errors"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// The faults that only a kernel can find, since they lie in a tensor's values.
var (
	ErrIndex    = errors.New("index out of range")
	ErrOverflow = errors.New("integer overflow")
)

// Failure turns the value that a kernel reported into an error.
type Failure interface{ Explain(value int32) error }

// IndexFailure is an index that names nothing along an axis of Size.
type IndexFailure struct{ Size int }

// Explain implements Failure.
func (f IndexFailure) Explain(index int32) error {
	return fault.New(ErrIndex, "index %d is out of range for an axis of size %d", index, f.Size)
}

// OverflowFailure is a result that DType cannot hold.
type OverflowFailure struct{ DType tensor.DType }

// Explain implements Failure.
func (f OverflowFailure) Explain(int32) error {
	return fault.New(ErrOverflow, "integer overflow: a result does not fit in %v; ask for a float type, or cast the operands to one", f.DType)
}
