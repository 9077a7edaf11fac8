package space

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
)

// MaxOperands is the most in one Space.
const MaxOperands = 10

// The operands that every problem numbers alike.
const (
	Out = iota
	In  // the first input
)

// None stands for no operand, or no axis.
const None = -1

// Quad is the type of temporaries whose elements are four words, which only their kernels understand.
const Quad tensor.DType = 255

const quadBytes = 16

// SizeOf returns the bytes in an element of a tensor's type, or of Quad.
func SizeOf(dtype tensor.DType) int {
	if dtype == Quad {
		return quadBytes
	}
	return dtype.Size()
}

// Operand is where an operand's first element lies. The zero value is an absent operand.
type Operand struct {
	Slot   launch.Slot
	DType  tensor.DType
	Offset int // elements from the slot's base
	// Further counts the elements that follow each position and belong to it, as the rest of a block does to its first byte.
	Further int
}

// Present reports whether the operand has memory.
func (o Operand) Present() bool { return o.DType != 0 }

// Bits returns the integer type as wide as the operand's, through which a copy keeps every bit.
func (o Operand) Bits() tensor.DType {
	return [...]tensor.DType{1: tensor.U8, 2: tensor.I16, 4: tensor.I32}[o.DType.Size()]
}
