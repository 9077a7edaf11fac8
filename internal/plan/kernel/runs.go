package kernel

import (
	"github.com/vktensor/vktensor/internal/space"
	"github.com/vktensor/vktensor/shaders"
)

// A thread moves a run of elements at a time, which is a whole number of quads.
const (
	// Quad is the elements in one.
	Quad = 4
	// ChunkBytes is the widest load or store.
	ChunkBytes = 16
	// SectorBytes is the least that memory moves. Writing only part of one is slow.
	SectorBytes = 32
	// WordBytes is the size of a register, and of a word of shared memory.
	WordBytes = 4
	// PaddedWordBytes is a word of shared memory, with room for the padding that spreads it over the banks.
	PaddedWordBytes = 5
)

// QuadsInChunk returns the quads in the widest load of an operand: 1 if it is absent, or its elements are that wide.
func QuadsInChunk(o space.Operand) int {
	if !o.Present() {
		return 1
	}
	return max(ChunkBytes/(Quad*space.SizeOf(o.DType)), 1)
}

// QuadsToCover returns the fewest quads, as a power of two, that hold so many elements.
func QuadsToCover(elements int) int { return space.CeilPow2(space.CeilDiv(elements, Quad)) }

// Loads returns how an input's runs along an axis can be loaded.
func Loads(s space.Space, operand, axis, run int) shaders.Access {
	switch {
	case !s.Operands[operand].Present():
		return shaders.Strided
	case s.Aligned(operand, axis, run):
		return shaders.Aligned
	case s.Axes[axis].Strides[operand] == 1:
		return shaders.Shifted
	case s.Axes[axis].Strides[operand] == 0:
		return shaders.Repeated
	}
	return shaders.Strided
}

// Stores returns how the output's runs along an axis can be stored.
func Stores(s space.Space, axis, run int) shaders.Access {
	if s.Aligned(space.Out, axis, run) {
		return shaders.Aligned
	}
	return shaders.Strided
}

// TypeOf returns an operand's type as a shader's constant.
func TypeOf(s space.Space, operand int) shaders.Type { return shaders.Type(s.Operands[operand].DType) }

// WordsOf is TypeOf for an operand that may be a space.Quad, which a shader takes as four i32.
func WordsOf(s space.Space, operand int) (words shaders.Type, isQuad bool) {
	if s.Operands[operand].DType == space.Quad {
		return shaders.I32, true
	}
	return TypeOf(s, operand), false
}
