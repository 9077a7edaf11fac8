package ops

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/plan/product"
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/tensor"
)

// side is a factor's place in a product of matrices.
type side uint8

const (
	left side = iota
	right
)

func (s side) name() string { return [...]string{left: "a", right: "b"}[s] }

// operands returns the planner's numbers for the factor, and for its scales.
func (s side) operands() (values, scales int) {
	if s == left {
		return product.A, product.AScale
	}
	return product.B, product.BScale
}

// factor is an operand of MatMul.
type factor struct {
	described
	scales     described
	scalesAt   int // the planner's number for them
	side       side
	transposed bool
}

// A matrix's axes, counted from the end.
const (
	rowAxis    = -2
	columnAxis = -1
	matrixRank = 2
)

// take makes o one of the call's factors, and f its description.
func (f *factor) take(c *call, s side, o *operand) {
	values, scales := s.operands()
	f.described = c.take(values, o.Tensor)
	if f.scalesAt = scales; c.hasBothAddends() {
		f.scalesAt = product.AScale
	}
	if o.Scales != nil {
		f.scales = c.take(f.scalesAt, o.Scales)
	}
	f.side = s
	f.transposed = s == left && c.has(optTransposeA) || s == right && c.has(optTransposeB)
}

func (f factor) isMatrix() bool { return f.layout.Rank() >= matrixRank }

// axes returns that of the factor's own side, M or N, and that of K. A vector has only the second.
func (f factor) axes() (own, inner int) {
	endsWithK := f.side == left && !f.transposed || f.side == right && f.transposed
	if endsWithK || !f.isMatrix() {
		return rowAxis, columnAxis
	}
	return columnAxis, rowAxis
}

// depth returns K.
func (f factor) depth() int {
	_, inner := f.axes()
	return f.layout.Size(inner)
}

// ownSide returns what the factor adds to the result's shape: M or N, or nothing for a vector.
func (f factor) ownSide() tensor.Shape {
	if !f.isMatrix() {
		return nil
	}
	own, _ := f.axes()
	return tensor.Shape{f.layout.Size(own)}
}

func (f factor) batch() tensor.Shape {
	if !f.isMatrix() {
		return nil
	}
	return f.layout.Shape()[:f.layout.Rank()-matrixRank]
}

func (c *call) scalesVaryAlongK(s side, o *operand) bool {
	var f factor
	f.take(c, s, o)
	_, inner := f.axes()
	return f.scales.layout.Size(inner) > 1 && f.scales.layout.Stride(inner) != 0
}

// place makes the factor and its scales operands of s, whose axes start with
// so many of the batch and end with K. ownAxis is the one for the factor's own side.
func (f factor) place(s *space.Space, batchAxes, ownAxis int) {
	own, inner := f.axes()
	place := func(operand int, t described) {
		t.place(s, operand)
		for axis := range batchAxes {
			s.Axes[axis].Strides[operand] = t.step(axis - batchAxes - matrixRank)
		}
		if f.isMatrix() {
			s.Axes[ownAxis].Strides[operand] = t.step(own)
		}
		s.Axes[len(s.Axes)-1].Strides[operand] = t.step(inner)
	}
	values, _ := f.side.operands()
	place(values, f.described)
	if f.scales.present() {
		place(f.scalesAt, f.scales)
	}
}

// String describes the factor for an error.
func (f factor) String() string {
	text := fmt.Sprintf("%s is %v", f.side.name(), f.layout.Shape())
	if f.transposed {
		return text + " transposed"
	}
	return text
}
