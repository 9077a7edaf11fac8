package plan

import (
	"slices"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// RowOperation is what is done to each row, numbered as in rows.comp.
type RowOperation uint8

// The row operations.
const (
	Softmax RowOperation = iota
	LayerNorm
	RMSNorm
)

// A norm's operands, after Out and A.
const (
	Gain = iota + 2
	Bias
)

// Rows applies an operation to A along the one inner axis.
type Rows struct {
	Space     space.Space
	Operation RowOperation
	Epsilon   float64
}

// valuesPerThread is what a thread can hold in registers without slowing the others.
const valuesPerThread = 32

func (r Rows) walk() space.Space { return r.Space }

func (r Rows) plan(b *builder, s space.Space) error {
	if s.Count() == 0 {
		return nil
	}
	s = withInner(s)
	row, width := len(s.Axes)-1, s.Last().Size
	quads := min(quadsOf(s.Operands[A]), ceilPow2(space.CeilDiv(width, 4)))
	runs, mostThreads := space.CeilDiv(width, 4*quads), min(floorPow2(b.target.Threads), 1024)
	lanes := min(ceilPow2(space.CeilDiv(width, valuesPerThread/2)), mostThreads)
	// Where neighbouring rows lie closer than a row's own elements, neighbouring threads must take neighbouring rows.
	if slices.ContainsFunc(s.Axes[:row], func(a space.Axis) bool { return a.Strides[A] == 1 }) && width > 1 {
		lanes = 1
	}
	if width > lanes*valuesPerThread {
		return r.inPasses(b, s)
	}
	threads := max(lanes, min(128, mostThreads))
	load := func(s space.Space) space.Load {
		rows := free(s).Count()
		return space.Load{Groups: space.CeilDiv(rows, threads/lanes), Indices: rows, Cost: cost(s.Count(), elementCost)}
	}
	return s.Split(&b.target.Limits, load, func(s space.Space) error {
		o := &s.Operands
		kernel, err := b.kernel(b.target.Build("rows"), launch.Constants{
			"THREADS": threads, "LANES": lanes, "TURNS": space.CeilDiv(runs, lanes), "QUADS": quads, "SUBGROUP": subgroup(b.target),
			"OPERATION": int(r.Operation), "OPERANDS": 4, "RANK": len(s.Axes),
			"TYPE_OUT": int(o[Out].DType), "TYPE_X": int(o[A].DType), "TYPE_GAIN": int(o[Gain].DType), "TYPE_BIAS": int(o[Bias].DType),
			"ACCESS_OUT": outAccess(s, row, 4*quads), "ACCESS_X": access(s, A, row, 4*quads),
			"ACCESS_GAIN": access(s, Gain, row, 4*quads), "ACCESS_BIAS": access(s, Bias, row, 4*quads),
		})
		if err != nil {
			return err
		}
		b.name("rows", "rows")
		d := &dispatch{kernel: kernel, groups: load(s).Groups, cost: load(s).Cost}
		b.bind(d, s, 4)
		push := &shaders.RowsPush{
			Items: uint32(free(s).Count()), Width: int32(width), Epsilon: float32(r.Epsilon),
			OutAt: d.at[Out], XAt: d.at[A], GainAt: d.at[Gain], BiasAt: d.at[Bias],
		}
		d.table(s.Axes, 4, push.Axes[:])
		b.add(d, shaders.Words(push), s)
		return nil
	}, func(s space.Space) error { return r.inPasses(b, s) })
}

// inPasses builds the operation from sums and elementwise steps, which take rows of any length and stride.
func (r Rows) inPasses(b *builder, s space.Space) error {
	defer b.giveBack(b.held)
	b.name("rows", "passes")
	// The operands of work are the original four, the rows in f32, and one number for each row.
	const values, number = 4, 5
	work := b.scratch(s, number, tensor.F32, isFree)
	work = b.scratchLike(work, values, tensor.F32, Out)
	each := func(e Elementwise, operands ...int) func() error {
		e.Scale = 1
		return func() error { return e.plan(b, work.Pick(operands...)) }
	}
	reduce := func(p Product, factors ...int) func() error {
		return func() error { return p.plan(b, work.Pick(append([]int{number}, factors...)...)) }
	}

	mean, centred := Product{Alpha: 1 / float64(s.Last().Size)}, A
	var steps []func() error
	switch r.Operation {
	case Softmax:
		steps = append(steps, reduce(Product{Alpha: 1, maximum: true}, A), each(Elementwise{Operation: expSub}, values, A, number),
			reduce(Product{Alpha: 1}, values), each(Elementwise{Operation: divOrZero}, Out, values, number))
	case LayerNorm:
		steps, centred = append(steps, reduce(mean, A), each(Elementwise{Operation: Sub}, values, A, number)), values
		fallthrough
	case RMSNorm:
		// Whichever step comes last writes the output.
		to := func(later ...int) int {
			if slices.ContainsFunc(later, func(i int) bool { return s.Operands[i].Present() }) {
				return values
			}
			return Out
		}
		steps = append(steps, reduce(mean, centred, centred), each(Elementwise{Operation: divRoot, Scalar: r.Epsilon}, to(Gain, Bias), centred, number))
		if s.Operands[Gain].Present() {
			steps = append(steps, each(Elementwise{Operation: Mul}, to(Bias), values, Gain))
		}
		if s.Operands[Bias].Present() {
			steps = append(steps, each(Elementwise{Operation: Add}, Out, values, Bias))
		}
	}
	for _, step := range steps {
		if err := b.helper(step); err != nil {
			return err
		}
	}
	return nil
}

// scratchLike is scratch over all axes, laid out in the same order as another operand.
func (b *builder) scratchLike(s space.Space, operand int, dtype tensor.DType, like int) space.Space {
	s.Axes = slices.Clone(s.Axes)
	slices.SortStableFunc(s.Axes, func(x, y space.Axis) int { return space.Abs(y.Strides[like]) - space.Abs(x.Strides[like]) })
	return b.scratch(s, operand, dtype, anyAxis)
}
