// Package plan turns operations on layouts into dispatches. It is pure: it sees
// a launch.Target, never a device.
//
// Every operation takes the same steps. Its operands arrive broadcast over one
// space.Space, which is simplified and split to the device's limits. For each
// piece a kernel is chosen from the table in kernels.go, by the class of its shape.
package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Operands that every problem numbers alike.
const (
	Out = iota
	A
	B
)

// Problem is an operation on a space, whose offsets count from the tensors' first elements.
type Problem interface {
	walk() space.Space
	plan(b *builder, s space.Space) error
}

// Plan plans a problem for the place at which its tensors lie.
func Plan(p Problem, r launch.Request) (*launch.Plan, error) {
	s := p.walk()
	for i := range s.Operands {
		if o := &s.Operands[i]; o.Present() {
			o.Offset += r.Operands[o.Slot].Layout.Offset()
		}
	}
	b := &builder{ctx: r.Context, target: r.Target}
	if free(s).Count() == 0 {
		return &b.plan, nil
	}
	if !r.Aliased {
		return &b.plan, p.plan(b, s)
	}
	// The output overlaps an input, so the result goes through a temporary.
	temporary := b.scratch(s, Out, s.Operands[Out].DType, isWritten)
	if err := p.plan(b, temporary); err != nil {
		return nil, err
	}
	return &b.plan, b.helper(func() error { return b.copy(pair(s, Out, temporary, Out).Keep(isWritten)) })
}

// builder collects the steps of one plan.
type builder struct {
	ctx    context.Context
	target *launch.Target
	plan   launch.Plan
	held   int // scratch buffers in use; they are taken and given back as a stack
	aside  int // above 0 while planning steps that only serve the main one
}

// helper plans steps that are not the operation's main kernel, and so are never forced or named.
func (b *builder) helper(plan func() error) error {
	b.aside++
	defer func() { b.aside-- }()
	return plan()
}

// giveBack frees the scratch buffers taken since held was read: defer b.giveBack(b.held).
func (b *builder) giveBack(held int) { b.held = held }

// take returns a scratch buffer of count elements.
func (b *builder) take(dtype tensor.DType, count int) space.Operand {
	if b.held == len(b.plan.Scratch) {
		b.plan.Scratch = append(b.plan.Scratch, 0)
	}
	b.plan.Scratch[b.held] = max(b.plan.Scratch[b.held], min(count, 1<<58)*space.SizeOf(dtype))
	b.held++
	return space.Operand{Slot: launch.Scratch + launch.Slot(b.held-1), DType: dtype}
}

// scratch returns s with an operand replaced by a new buffer, dense over the axes that varies accepts.
func (b *builder) scratch(s space.Space, operand int, dtype tensor.DType, varies func(space.Axis) bool) space.Space {
	out, stride := s.Without(operand), 1
	for axis, a := range slices.Backward(s.Axes) {
		if varies(a) {
			out.Axes[axis].Strides[operand] = stride
			stride *= a.Size
		}
	}
	out.Operands[operand] = b.take(dtype, s.Keep(varies).Count())
	return out
}

// pair returns the space whose output is an operand of one space, and whose input is an operand of another.
func pair(to space.Space, toOperand int, from space.Space, fromOperand int) space.Space {
	s := to.Pick(toOperand)
	s.Adopt(A, from, fromOperand)
	return s
}

func isFree(a space.Axis) bool       { return !a.Inner }
func isInner(a space.Axis) bool      { return a.Inner }
func isWritten(a space.Axis) bool    { return a.Strides[Out] != 0 }
func anyAxis(space.Axis) bool        { return true }
func free(s space.Space) space.Space { return s.Keep(isFree) }

// withInner simplifies s, and makes sure that its last axis is an inner one.
func withInner(s space.Space) space.Space {
	if s = s.Simplify(); len(s.Axes) == 0 || !s.Last().Inner {
		s.Axes = append(s.Axes, space.Axis{Size: 1, Inner: true})
	}
	return s
}

// kernel specializes the target's build of a shader.
func (b *builder) kernel(build string, constants launch.Constants) (*launch.Kernel, error) {
	shader, err := launch.BuiltIn(build)
	if err != nil {
		return nil, err
	}
	return shader.Specialize(constants)
}

// dispatch is a step under construction.
type dispatch struct {
	kernel   *launch.Kernel
	groups   int
	cost     int
	bindings []launch.Binding
	at       [space.MaxOperands]int32 // each operand's first element, in its binding
	spill    shaders.Spill
	spilled  bool
}

// bind binds the first n operands.
func (b *builder) bind(d *dispatch, s space.Space, n int) {
	for i := range n {
		b.bindOne(d, s, i)
	}
}

// bindOne gives an operand the next binding.
func (b *builder) bindOne(d *dispatch, s space.Space, operand int) {
	binding, at := s.Window(operand, &b.target.Limits)
	d.bindings, d.at[operand] = append(d.bindings, binding), int32(at)
}

func (d *dispatch) table(axes []space.Axis, operands int, push []uint32) {
	d.spilled = space.Table(axes, operands, push, d.spill.Axes[:]) || d.spilled
}

var errTooManySteps = fault.New(launch.ErrLimit, "it takes more than %d dispatches, the most for one operation; run it on slices", launch.MaxSteps)

// afford refuses work whose cost alone needs too many steps, before any of them is planned.
func (b *builder) afford(cost int) error {
	if len(b.plan.Steps)+cost/b.target.Limits.Cost > launch.MaxSteps {
		return errTooManySteps
	}
	return nil
}

// add appends a step. All planning comes here often, so this is where it is stopped.
func (b *builder) add(d *dispatch, push []uint32, note fmt.Stringer) error {
	if len(b.plan.Steps) == launch.MaxSteps {
		return errTooManySteps
	}
	step := launch.Step{
		Kernel: d.kernel, Groups: space.Grid(d.groups, &b.target.Limits), Bindings: d.bindings,
		Push: push, Cost: d.cost, Note: note,
	}
	if d.spilled {
		step.Uniform = shaders.Words(&d.spill)
	}
	b.plan.Steps = append(b.plan.Steps, step)
	return b.ctx.Err()
}

// name records the main kernel.
func (b *builder) name(class, choice string) {
	if b.aside == 0 && b.plan.Choice == "" {
		b.plan.Class, b.plan.Choice = class, choice
	}
}

func merged(all ...launch.Constants) launch.Constants {
	out := launch.Constants{}
	for _, c := range all {
		maps.Copy(out, c)
	}
	return out
}

// elementCost weighs moving one element against a multiply-add.
const elementCost = 64

// cost returns count × each, without overflow.
func cost(count, each int) int { return min(count, 1<<62/max(each, 1)) * each }
