package spirv

import (
	"encoding/binary"
	"slices"
)

// FloatModes are demands on a shader's arithmetic. The lists are of widths, in bits.
type FloatModes struct {
	KeepSpecials       []uint32 // NaN, infinities and the sign of zero
	RoundWithHalf      []uint32 // to nearest even, if the shader demands that of 16 bits
	KeepHalfSubnormals bool
}

// Of SPV_KHR_float_controls.
const (
	keepSubnormalsMode, keepSubnormalsCapability = 4459, 4464
	keepSpecialsMode, keepSpecialsCapability     = 4461, 4466
	roundToEvenMode                              = 4462
	floatControlsInCore                          = 0x10400 // SPIR-V 1.4
)

// WithFloatModes returns the code of a parsed module, with those of the modes added that it lacks.
func WithFloatModes(code []uint32, modes FloatModes) []uint32 {
	const opExtension, halfBits = 10, 16
	var entry uint32
	var declared [][2]uint32 // mode and width
	var afterCapabilities, afterModes int
	for at, in := range instructions(code) {
		end := at + 1 + len(in.args)
		switch in.op {
		case opCapability:
			afterCapabilities = end
		case opEntryPoint:
			entry, afterModes = in.arg(1), end
		case opExecutionMode, opExecuteID:
			declared, afterModes = append(declared, [2]uint32{in.arg(1), in.arg(2)}), end
		}
	}
	var head, added []uint32
	add := func(mode uint32, widths []uint32) {
		for _, width := range widths {
			if !slices.Contains(declared, [2]uint32{mode, width}) {
				added = appendInstruction(added, opExecutionMode, entry, mode, width)
			}
		}
	}
	demand := func(mode, capability uint32, widths ...uint32) {
		before := len(added)
		add(mode, widths)
		if len(added) > before {
			head = appendInstruction(head, opCapability, capability)
		}
	}
	demand(keepSpecialsMode, keepSpecialsCapability, modes.KeepSpecials...)
	if modes.KeepHalfSubnormals {
		demand(keepSubnormalsMode, keepSubnormalsCapability, halfBits)
	}
	if head != nil && code[1] < floatControlsInCore {
		head = appendInstruction(head, opExtension, wordsOf("SPV_KHR_float_controls")...)
	}
	if slices.Contains(declared, [2]uint32{roundToEvenMode, halfBits}) {
		add(roundToEvenMode, modes.RoundWithHalf)
	}
	return slices.Concat(code[:afterCapabilities], head, code[afterCapabilities:afterModes], added, code[afterModes:])
}

// wordsOf returns a literal string, which ends with at least one zero byte.
func wordsOf(text string) (words []uint32) {
	padded := append([]byte(text), make([]byte, 4-len(text)%4)...)
	for word := range slices.Chunk(padded, 4) {
		words = append(words, binary.LittleEndian.Uint32(word))
	}
	return words
}
