// Package steps collects the dispatches and temporaries of one plan.
package steps

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Builder is a plan under construction.
type Builder struct {
	Target *launch.Target
	ctx    context.Context
	plan   launch.Plan
	held   Mark
	aside  int // above 0 while planning steps that only serve the main one
}

// NewBuilder starts an empty plan.
func NewBuilder(ctx context.Context, target *launch.Target) *Builder {
	return &Builder{ctx: ctx, Target: target}
}

// Plan returns what has been built.
func (b *Builder) Plan() *launch.Plan { return &b.plan }

// Helper plans steps that are not the operation's main kernel, and so are never forced or named.
func (b *Builder) Helper(plan func() error) error {
	b.aside++
	defer func() { b.aside-- }()
	return plan()
}

// Force returns what holds for the steps now being planned.
func (b *Builder) Force() launch.Force {
	if b.aside > 0 {
		return launch.Force{}
	}
	return b.Target.Force
}

// Name records the main kernel, and the class for which it was chosen.
func (b *Builder) Name(class, choice string) {
	if b.aside == 0 && b.plan.Choice == "" {
		b.plan.Class, b.plan.Choice = class, choice
	}
}

// Explain records the estimate for the main kernel.
func (b *Builder) Explain(estimate fmt.Stringer) {
	if b.aside == 0 && b.plan.Estimate == nil {
		b.plan.Estimate = estimate
	}
}

// Reserve has a kernel compiled with the plan, whether or not a step runs it.
func (b *Builder) Reserve(k *launch.Kernel) { b.plan.Reserves = append(b.plan.Reserves, k) }

var errTooManySteps = fault.New(launch.ErrLimit, "it takes more than %d dispatches, the most for one operation; run it on slices", launch.MaxSteps)

// Afford refuses work whose cost alone needs too many steps, before any of them is planned.
func (b *Builder) Afford(cost int) error {
	if len(b.plan.Steps)+cost/b.Target.Limits.Cost > launch.MaxSteps {
		return errTooManySteps
	}
	return nil
}

// Mark counts the scratch buffers in use, which are taken and given back as a stack.
type Mark int

// Mark returns the stack's height.
func (b *Builder) Mark() Mark { return b.held }

// GiveBack frees the scratch buffers taken since the mark: defer b.GiveBack(b.Mark()).
func (b *Builder) GiveBack(mark Mark) { b.held = mark }

// Take returns a scratch buffer of count elements.
func (b *Builder) Take(dtype tensor.DType, count int) space.Operand {
	const beyondAnyDevice = math.MaxInt>>5 + 1 // and its bytes do not overflow
	buffer := int(b.held)
	b.held++
	if buffer == len(b.plan.Scratch) {
		b.plan.Scratch = append(b.plan.Scratch, 0)
	}
	b.plan.Scratch[buffer] = max(b.plan.Scratch[buffer], min(count, beyondAnyDevice)*space.SizeOf(dtype))
	return space.Operand{Slot: launch.Scratch + launch.Slot(buffer), DType: dtype}
}

// Scratch returns s with an operand replaced by a new buffer, dense over the axes that varies accepts.
func (b *Builder) Scratch(s space.Space, operand int, dtype tensor.DType, varies func(space.Axis) bool) space.Space {
	out, stride := s.Without(operand), 1
	for axis, a := range slices.Backward(s.Axes) {
		if varies(a) {
			out.Axes[axis].Strides[operand] = stride
			stride *= a.Size
		}
	}
	out.Operands[operand] = b.Take(dtype, s.Keep(varies).Count())
	return out
}
