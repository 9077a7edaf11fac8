package expr

import (
	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/function"
	"github.com/vktensor/vktensor/ops"
	"github.com/vktensor/vktensor/tensor"
)

// elementwise is a function of its operands, broadcast to the node's shape.
type elementwise struct{ function function.ID }

func (elementwise) isStep() {}

// identity converts its operand to the node's type.
var identity = elementwise{function.Copy}

// Cast returns v in another type. Floats round to nearest even. To an integer type, values round half to even and saturate, and NaN becomes 0.
// Blocks expand to a float type.
func (v Value) Cast(dtype tensor.DType) Value {
	if v.DType().IsBlocks() {
		return operate("Cast", nil, func(s *engine.Stream, in []*engine.Tensor, options ...ops.Option) (*engine.Tensor, error) {
			return ops.Cast(s, in[0], dtype, options...)
		}, v)
	}
	return apply("Cast", nil, []Value{v}, func(n *node) error {
		n.step = identity
		return n.dense(dtype, v.Shape())
	})
}

func each(name string, f function.ID, operands ...Value) Value {
	return apply(name, nil, operands, func(n *node) (err error) {
		var shape tensor.Shape
		n.step, n.isScalar = elementwise{f}, true
		for _, operand := range n.operands {
			if shape, err = tensor.Broadcast(shape, operand.layout.Shape()); err != nil {
				return err
			}
			n.isScalar = n.isScalar && operand.isScalar
		}
		return n.dense(resultType(f, n.operands), shape)
	})
}

func resultType(f function.ID, operands []*node) tensor.DType {
	row := function.Row(f)
	if row.Decides {
		return tensor.U8
	}
	var dtype tensor.DType
	isReal := !row.HasIntegerForm()
	for _, operand := range operands[row.Conditions:] {
		switch {
		case operand.isScalar:
			isReal = isReal || operand.dtype.IsFloat()
		case dtype == 0:
			dtype = operand.dtype
		default:
			dtype = tensor.Promote(dtype, operand.dtype)
		}
	}
	switch {
	case isReal && !dtype.IsFloat():
		return tensor.F32
	case dtype == 0:
		return tensor.I32
	}
	return dtype
}
