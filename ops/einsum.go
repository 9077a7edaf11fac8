package ops

import (
	"cmp"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/plan"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// Einsum evaluates an equation such as "bhqd,bhkd->bhqk", as numpy.einsum does.
// For an equation of one operand, b is nil.
//
// The equation may use an ellipsis, leave out the output, and repeat a letter for
// a diagonal; an axis of size 1 broadcasts. It runs as one strided product, multiply,
// sum or copy. An operand is copied only if its summed axes do not merge into one.
// Types are those of [MatMul] for two operands, and of [Sum] or [Copy] for one.
//
// Options: [Into], [OutType], [FastF32].
func Einsum(s *engine.Stream, equation string, a, b *engine.Tensor, options ...Option) (*engine.Tensor, error) {
	c := call{key: key{name: "einsum", equation: equation}}
	c.set(plan.B, b)
	return c.run(s, cmp.Or(c.apply(options, outputOptions|optFast), c.require(plan.A, "a", a)), prepareEinsum)
}

func prepareEinsum(k key) (*prepared, error) {
	a, b := k.tensors[plan.A], k.tensors[plan.B]
	shapes := []tensor.Shape{a.layout.Shape()}
	if b.dtype != 0 {
		shapes = append(shapes, b.layout.Shape())
	}
	inputs, output, err := parseEquation(k.equation, shapes)
	if err != nil {
		return nil, err
	}
	s, err := k.labelledSpace(inputs, output)
	if err != nil {
		return nil, err
	}
	shape := make(tensor.Shape, len(output))
	for axis := range shape {
		shape[axis] = s.Axes[axis].Size
	}
	sums, dtype := len(s.Axes) > len(output), k.sumType()
	if !sums && b.dtype == 0 {
		dtype = a.dtype
	}
	if err := k.output(shape, dtype); err != nil {
		return nil, err
	}
	k.saturating()
	s.Operands[plan.Out].DType = k.tensors[plan.Out].dtype
	for axis := range shape {
		s.Axes[axis].Strides[plan.Out] = k.tensors[plan.Out].layout.Stride(axis)
	}

	if b.dtype != 0 {
		if err := checkFactorTypes(a.dtype, b.dtype); err != nil {
			return nil, err
		}
	}
	if sums {
		return k.finished(plan.Product{Space: s, Alpha: 1, Finish: k.finish, Fast: k.has(optFast)}, s, 1), nil
	}
	e := plan.Elementwise{Space: s, Operation: plan.Copy, Scale: 1, Finish: k.finish}
	if b.dtype != 0 {
		e.Operation = plan.Mul
	}
	return k.finished(e, s, 1, plan.A, plan.B), nil
}

// labelledSpace returns an axis for each label, the output's first, with the inputs' strides.
func (k *key) labelledSpace(inputs [][]label, output []label) (space.Space, error) {
	labels := slices.Clone(output)
	s := space.Over(slices.Repeat([]int{1}, len(output))...)
	for i, term := range inputs {
		slot, l := plan.A+i, k.tensors[plan.A+i].layout
		s.Operands[slot] = space.Operand{Slot: launch.Slot(slot), DType: k.tensors[slot].dtype}
		for axis, name := range term {
			if !slices.Contains(labels, name) {
				labels, s.Axes = append(labels, name), append(s.Axes, space.Axis{Size: 1, Inner: true})
			}
			a, size := &s.Axes[slices.Index(labels, name)], l.Size(axis)
			// Size 1 broadcasts between operands, but not along a diagonal.
			if earlier := l.Size(slices.Index(term, name)); earlier != size || a.Size != size && a.Size != 1 && size != 1 {
				if earlier == size {
					earlier = a.Size
				}
				return s, fault.New(tensor.ErrShape, "sizes differ for %v in %q (%d != %d), at axis %d of operand %d, %v",
					name, k.equation, earlier, size, axis, i+1, l.Shape())
			}
			if a.Strides[slot] += stepOf(l, axis); size != 1 {
				a.Size = size
			}
		}
	}
	return s, nil
}
