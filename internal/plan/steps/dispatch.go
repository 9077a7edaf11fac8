package steps

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan/scalar"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// Dispatch is a step under construction.
type Dispatch struct {
	// At holds each bound operand's first element, in its binding.
	At [space.MaxOperands]int32

	builder *Builder
	step    launch.Step
	spill   shaders.Spill
	spilled bool
	late    []lateWord
}

// lateWord is a field of the push or spill block that gets a scalar when the plan runs.
type lateWord struct {
	word *uint32
	from scalar.Source
}

// Start begins a step, which Add completes.
func (b *Builder) Start(kernel *launch.Kernel, load space.Load) *Dispatch {
	grid := space.Grid(load.Groups, &b.Target.Limits)
	return &Dispatch{builder: b, step: launch.Step{Kernel: kernel, Groups: grid, Cost: load.Cost}}
}

// Bind gives an operand the next binding.
func (d *Dispatch) Bind(s space.Space, operand int) {
	binding, at := s.Window(operand, &d.builder.Target.Limits)
	binding.Written = d.step.Kernel.Module.Bindings[len(d.step.Bindings)].Written
	d.step.Bindings = append(d.step.Bindings, binding)
	d.At[operand] = int32(at)
}

// BindFirst binds the first n operands.
func (d *Dispatch) BindFirst(s space.Space, n int) {
	for operand := range n {
		d.Bind(s, operand)
	}
}

// BindReport gives report.glsl the next binding. With no failure the kernel never writes there, but
// validation counts the binding as written, so it gets the output, where writes are ordered.
func (d *Dispatch) BindReport(s space.Space, failure launch.Failure) {
	if failure == nil {
		d.Bind(s, space.Out)
		return
	}
	d.step.Bindings = append(d.step.Bindings, launch.Binding{Slot: launch.Report, Written: true})
	d.step.Failure = failure
}

// Spill returns the uniform block, which is sent only if this is called.
func (d *Dispatch) Spill() *shaders.Spill {
	d.spilled = true
	return &d.spill
}

// Table writes the axis table into push, and spills what is left over.
func (d *Dispatch) Table(axes []space.Axis, operands int, push []uint32) {
	if space.Table(axes, operands, push, d.spill.Axes[:]) {
		d.spilled = true
	}
}

// Set fills a field of d's push or spill block, at once or when the plan runs.
func Set[F shaders.Field](d *Dispatch, field *F, from scalar.Source) {
	if word, known := from.Known(); known {
		*shaders.Word(field) = word
		return
	}
	d.late = append(d.late, lateWord{shaders.Word(field), from})
}

// Add appends the step to the plan. All planning comes here often, so this is where it is stopped.
func (d *Dispatch) Add(push []uint32, note fmt.Stringer) error {
	b := d.builder
	if len(b.plan.Steps) == launch.MaxSteps {
		return errTooManySteps
	}
	step := d.step
	step.Push, step.Note = push, note
	if d.spilled {
		step.Uniform = shaders.Words(&d.spill)
	}
	for _, late := range d.late {
		patch := launch.Patch{Scalar: int(late.from), Word: indexOf(late.word, step.Push)}
		if patch.Word < 0 {
			patch.Word, patch.Uniform = indexOf(late.word, step.Uniform), true
		}
		if patch.Word < 0 {
			return fmt.Errorf("%s was given a scalar outside its parameter blocks", step.Kernel.Name)
		}
		step.Patches = append(step.Patches, patch)
	}
	b.plan.Steps = append(b.plan.Steps, step)
	return b.ctx.Err()
}

func indexOf(word *uint32, block []uint32) int {
	for i := range block {
		if &block[i] == word {
			return i
		}
	}
	return -1
}
