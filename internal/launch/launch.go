// Package launch is the contract between planning and running: what a device
// can do (Target), what an operation asks for (Work), and the dispatches that
// result (Plan). It is plain data, with no device behind it.
package launch

import (
	"context"
	"fmt"

	"github.com/vktensor/vktensor/tensor"
)

// BaseAlignment is that of every allocation, and the largest that Vulkan lets a
// driver demand of a descriptor. A tensor's base is the multiple of it at or
// below its first element. Plans count from bases, so they serve at any address.
const BaseAlignment = 256

// MaxTensors is the most that one Work takes.
const MaxTensors = 12

// MaxSteps is the most dispatches in one plan. A step may take a second, so
// this is hours of work; it takes a broadcast, since dense tensors of 4 GiB need fewer.
const MaxSteps = 1 << 14

// Slot names the memory behind a binding: one of the call's tensors, by index, or one of these.
type Slot int

// The slots that are not tensors.
const (
	Report  Slot = -2         // where the kernel says that its data was bad; see Step.Failure
	None    Slot = -1         // nothing: the kernel does not touch the binding
	Scratch Slot = MaxTensors // and upward: the plan's temporary buffers
)

// Binding is a range of bytes, counted from a slot's base.
type Binding struct {
	Slot         Slot
	Offset, Size int
	Written      bool
}

// Step is one dispatch.
type Step struct {
	Kernel        *Kernel
	Groups        [3]uint32
	Bindings      []Binding
	Push, Uniform []uint32
	Patches       []Patch
	Cost          int          // in multiply-adds, or their equivalent in time
	Note          fmt.Stringer // the axes, for people; may be nil
	Failure       Failure      // what a report means, if a binding is one
}

// Plan is the dispatches of one operation, in order.
type Plan struct {
	Steps   []Step
	Scratch []int // bytes
	// Reserves are kernels that the same call needs at other lengths. They compile with the plan's own.
	Reserves []*Kernel
	// Class is the kind of problem that the main kernel was chosen for, and Choice that kernel.
	Class, Choice string
	Estimate      fmt.Stringer // what a cost model made of that kernel; may be nil
}

// Operand is a tensor as a planner sees it. The layout's offset counts from the base: in bytes, for a block format.
type Operand struct {
	DType  tensor.DType // 0 if the call gave nil
	Layout tensor.Layout
}

// Request is what may differ between two runs of one Work.
type Request struct {
	Context  context.Context // planning stops when it ends
	Target   *Target
	Operands []Operand
	Aliased  bool // an output overlaps another tensor, other than as Roles.InPlace allows
}

// Roles says what a Work does with its tensors. The sets have a bit for each index.
type Roles struct {
	Name     string
	Written  uint16
	Replaced uint16 // written in full, and not read through that slot
	InPlace  uint16 // inputs that may start at the same element as output 0
	Blocks   uint16 // inputs that may have a block format
	// Fixed promises that every call has the same types, shapes and strides, so that plans can be kept.
	Fixed bool
}

// Operation is validated, but not yet planned. Plans are kept by its address.
type Operation struct {
	Roles
	Plan func(Request) (*Plan, error) // may be called from several goroutines
}

// Work is one call of an operation. Its fields are hidden, since engine.Work has them too.
type Work struct {
	operation *Operation
	scalars   Scalars
}

// With returns the call of the operation with these scalars.
func (o *Operation) With(scalars *Scalars) Work { return Work{o, *scalars} }

// NewWork returns the call of an operation that has no scalars.
func NewWork(roles Roles, plan func(Request) (*Plan, error)) *Work {
	return &Work{operation: &Operation{roles, plan}}
}

// Operation returns what is called, or nil for the zero Work.
func (w *Work) Operation() *Operation { return w.operation }

// Scalars returns the call's numbers.
func (w *Work) Scalars() *Scalars { return &w.scalars }
