package expr

import (
	"fmt"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// Value is a tensor that has not been computed, or the error that prevents it. The zero Value is an error too.
type Value struct{ node *node }

// node is one step, and what is known of its result.
type node struct {
	graph    *Graph // of an operand; nil if there are only scalars
	name     string // of the method
	step     step
	operands []*node
	dtype    tensor.DType
	// layout is how the result lies in the memory of its base: the nearest step that is no view. That is dense, unless it is a leaf.
	layout   tensor.Layout
	isScalar bool // it comes from scalars alone, and takes its partner's type
	err      *Error
}

// step is leaf, literal, elementwise, view, reduction, operation, product, pair or secondResult.
type step interface{ isStep() }

type (
	leaf    struct{ tensor *engine.Tensor }
	literal struct{ value float64 }
)

func (leaf) isStep()    {}
func (literal) isStep() {}

// Float returns a real scalar, which is held as an f32.
func Float(x float64) Value {
	return Value{&node{name: "Float", step: literal{x}, dtype: tensor.F32, isScalar: true}}
}

// Int returns an integer scalar, which must fit in i32.
func Int(x int) Value {
	n := &node{name: "Int", step: literal{float64(x)}, dtype: tensor.I32, isScalar: true}
	if x != int(int32(x)) {
		return n.fail(fault.New(tensor.ErrType, "the scalar %d does not fit in i32", x))
	}
	return Value{n}
}

// Err returns the first error among the steps that make the value, or nil.
func (v Value) Err() error {
	switch {
	case v.node == nil:
		return errUnset
	case v.node.err != nil:
		return v.node.err
	}
	return nil
}

// DType returns the element type, or 0 with an error.
func (v Value) DType() tensor.DType {
	if v.Err() != nil {
		return 0
	}
	return v.node.dtype
}

// Shape returns a copy of the sizes, or nil with an error.
func (v Value) Shape() tensor.Shape {
	if v.Err() != nil {
		return nil
	}
	return v.node.layout.Shape()
}

// Size returns the size of an axis, which may count from the end. It is 1 for an axis that the value lacks, as with an error.
func (v Value) Size(axis int) int {
	if v.Err() != nil {
		return 1
	}
	return v.node.layout.Size(axis)
}

// String gives the type and shape, such as "f32[2 3]", or the error.
func (v Value) String() string {
	if err := v.Err(); err != nil {
		return err.Error()
	}
	return v.node.String()
}

func (n *node) String() string {
	if l, ok := n.step.(literal); ok {
		return fmt.Sprint(l.value)
	}
	return fmt.Sprintf("%v%v", n.dtype, n.layout.Shape())
}

// apply returns the value of a step. If its operands are sound, describe completes the node, or says why it cannot.
func apply(name string, g *Graph, operands []Value, describe func(*node) error) Value {
	if failed := firstFailure(operands); failed != nil {
		return Value{failed}
	}
	n := &node{graph: g, name: name}
	for i, v := range operands {
		if v.node == nil {
			n.operands = nil
			return n.fail(fault.New(engine.ErrArgument, "operand %d is the zero Value", i+1))
		}
		if n.operands = append(n.operands, v.node); n.graph == nil {
			n.graph = v.node.graph
		}
	}
	err := describe(n)
	if blocksErr := n.checkBlocks(); blocksErr != nil {
		err = blocksErr
	}
	if err != nil {
		return n.fail(err)
	}
	return Value{n}
}

// checkBlocks keeps blocks out of the steps that fuse. The others are calls, which make their own checks.
func (n *node) checkBlocks() error {
	switch n.step.(type) {
	case elementwise, reduction:
		for _, operand := range n.operands {
			if operand.dtype.IsBlocks() {
				return fault.New(tensor.ErrType, "%v has blocks, which only MatMul, Gather and views take; Cast it to a float type first", operand)
			}
		}
	case view:
		if n.dtype.IsBlocks() {
			_, err := n.blocks()
			return err
		}
	}
	return nil
}

// blocks returns the view that a node of blocks is. No step makes blocks, so it needs no work.
func (n *node) blocks() (*engine.Tensor, error) {
	l, isLeaf := n.base().step.(leaf)
	if !isLeaf {
		return nil, fault.New(tensor.ErrShape, "it would have to copy %v blocks", n.dtype)
	}
	return l.tensor.View(n.layout)
}

// dense gives the node a type and a shape.
func (n *node) dense(dtype tensor.DType, shape tensor.Shape) (err error) {
	if !dtype.Valid() {
		return fmt.Errorf("%w %v", tensor.ErrType, dtype)
	}
	n.dtype = dtype
	n.layout, err = tensor.Dense(shape...)
	return err
}
