package expr

import (
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fused"
	"github.com/vktensor/vktensor/ops"
)

// reduction combines its operand's elements along some axes, which it keeps, or if axes is nil along all.
type reduction struct {
	kind fused.Reduction
	axes []int
}

func (reduction) isStep() {}

// Sum adds up v along the given axes, as [ops.Sum] does.
//
// Every reduction keeps those axes, with size 1, so that the result broadcasts against v;
// [Value.Squeeze] drops them. Given no axes, it takes all of them and gives a scalar.
func (v Value) Sum(axes ...int) Value { return v.reduce("Sum", fused.Sum, ops.Sum, axes) }

// Mean is the reduction of [ops.Mean].
func (v Value) Mean(axes ...int) Value { return v.reduce("Mean", fused.Mean, ops.Mean, axes) }

// Prod is the reduction of [ops.Prod].
func (v Value) Prod(axes ...int) Value { return v.reduce("Prod", fused.Prod, ops.Prod, axes) }

// Max is the reduction of [ops.ReduceMax]. For the larger of two values, see [Value.Maximum].
func (v Value) Max(axes ...int) Value { return v.reduce("Max", fused.Max, ops.ReduceMax, axes) }

// Min is the reduction of [ops.ReduceMin].
func (v Value) Min(axes ...int) Value { return v.reduce("Min", fused.Min, ops.ReduceMin, axes) }

// ArgMax is the reduction of [ops.ArgMax].
func (v Value) ArgMax(axes ...int) Value { return v.reduce("ArgMax", fused.ArgMax, ops.ArgMax, axes) }

// ArgMin is the reduction of [ops.ArgMin].
func (v Value) ArgMin(axes ...int) Value { return v.reduce("ArgMin", fused.ArgMin, ops.ArgMin, axes) }

// Variance is the reduction of [ops.Variance].
func (v Value) Variance(axes ...int) Value {
	return v.reduce("Variance", fused.Variance, ops.Variance, axes)
}

// LogSumExp is the reduction of [ops.LogSumExp].
func (v Value) LogSumExp(axes ...int) Value {
	return v.reduce("LogSumExp", fused.LogSumExp, ops.LogSumExp, axes)
}

type eagerReduction = func(*engine.Stream, *engine.Tensor, []int, ...ops.Option) (*engine.Tensor, error)

func (v Value) reduce(name string, kind fused.Reduction, eager eagerReduction, axes []int) Value {
	r, keep := reduction{kind: kind}, ops.Option{}
	if len(axes) > 0 {
		r.axes, keep = slices.Clone(axes), ops.KeepAxes()
	}
	return apply(name, nil, []Value{v}, func(n *node) error {
		n.step = r
		return n.rehearse(func(s *engine.Stream, in []*engine.Tensor, _ ...ops.Option) (*engine.Tensor, error) {
			return eager(s, in[0], r.axes, keep)
		})
	})
}
