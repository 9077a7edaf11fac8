// Package spirv reads a compute shader's interface from its SPIR-V. It checks
// the module's structure and what it reads, and is not a validator.
package spirv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strings"
)

const magic, headerWords = 0x07230203, 5

// Opcodes.
const (
	opName, opMemberName                                  = 5, 6
	opEntryPoint, opExecutionMode, opCapability           = 15, 16, 17
	opTypeVoid                                            = 19
	opTypeBool, opTypeInt, opTypeFloat, opTypeVector      = 20, 21, 22, 23
	opTypeMatrix, opTypeArray, opTypeRuntimeArray         = 24, 28, 29
	opTypeStruct, opTypePointer                           = 30, 32
	opConstantTrue, opConstantFalse, opConstant           = 41, 42, 43
	opConstantComposite                                   = 44
	opSpecTrue, opSpecFalse, opSpecConstant               = 48, 49, 50
	opSpecComposite, opSpecOp, opFunction, opFunctionEnd  = 51, 52, 54, 56
	opVariable, opDecorate, opMemberDecorate, opExecuteID = 59, 71, 72, 331
)

// Decorations.
const (
	specID, bufferBlock, arrayStride, matrixStride, builtIn = 1, 3, 6, 7, 11
	nonWritable, binding, descriptorSet, offset             = 24, 33, 34, 35
)

// wholeID stands for the member of a name or decoration that is on the id itself.
const wholeID = ^uint32(0)

type instruction struct {
	op   uint32
	args []uint32
}

// arg returns 0 for a missing operand, which is never a valid id.
func (in instruction) arg(i int) uint32 {
	if i < len(in.args) {
		return in.args[i]
	}
	return 0
}

func (in instruction) from(i int) []uint32 { return in.args[min(i, len(in.args)):] }

func (in instruction) text(i int) string {
	var raw []byte
	for _, word := range in.from(i) {
		raw = binary.LittleEndian.AppendUint32(raw, word)
	}
	text, _, _ := strings.Cut(string(raw), "\x00")
	return text
}

// instructions yields those of a module that Parse has accepted, and the word at which each starts.
func instructions(code []uint32) iter.Seq2[int, instruction] {
	return func(yield func(int, instruction) bool) {
		for at := headerWords; at < len(code); at += int(code[at] >> 16) {
			if !yield(at, instruction{code[at] & 0xffff, code[at+1 : at+int(code[at]>>16)]}) {
				return
			}
		}
	}
}

func appendInstruction(code []uint32, op uint32, args ...uint32) []uint32 {
	return append(append(code, uint32(len(args)+1)<<16|op), args...)
}

// Module is a parsed shader.
type Module struct {
	Code         []uint32
	Version      int // the minor version: 3 for SPIR-V 1.3
	Capabilities []uint32
	Bindings     []Binding // by binding number
	Push         Block
	Constants    []Constant

	defs        map[uint32]instruction // types and constants, by id
	names       map[[2]uint32]string   // by id and member
	decorations map[[3]uint32]uint32   // by id, member and kind
	variables   []instruction
	constants   []uint32 // ids, in order of definition
	localSize   instruction
}

// Parse reads a module whose compute entry point is "main".
func Parse(data []byte) (*Module, error) {
	if len(data) < 20 || len(data)%4 != 0 {
		return nil, fmt.Errorf("not SPIR-V: %d bytes are not a header and whole 32-bit words", len(data))
	}
	m := &Module{
		Code: make([]uint32, len(data)/4), defs: map[uint32]instruction{},
		names: map[[2]uint32]string{}, decorations: map[[3]uint32]uint32{},
	}
	for i := range m.Code {
		m.Code[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	if m.Code[0] != magic || m.Code[1]>>16 != 1 {
		return nil, fmt.Errorf("not SPIR-V: it starts with %q, not the magic number and version 1; compile GLSL first", data[:8])
	}
	m.Version = int(m.Code[1] >> 8 & 0xff)
	if err := m.scan(); err != nil {
		return nil, err
	}
	return m, m.reflect()
}

func (m *Module) scan() error {
	var entry, last uint32
	functions := map[uint32]bool{}
	var called []uint32
	for at := headerWords; at < len(m.Code); {
		words := int(m.Code[at] >> 16)
		if words == 0 || at+words > len(m.Code) {
			return fmt.Errorf("the SPIR-V is damaged or cut short at word %d", at)
		}
		in := instruction{m.Code[at] & 0xffff, m.Code[at+1 : at+words]}
		at, last = at+words, in.op
		const glCompute, localSize, localSizeID = 5, 17, 38
		switch in.op {
		case opEntryPoint:
			if in.arg(0) == glCompute && in.text(2) == "main" {
				entry = in.arg(1)
			}
		case opExecutionMode, opExecuteID:
			if in.arg(0) == entry && (in.arg(1) == localSize || in.arg(1) == localSizeID) {
				m.localSize = in
			}
		case opFunction:
			functions[in.arg(1)] = true
		case opFunctionCall:
			called = append(called, in.arg(2))
		default:
			m.note(in)
		}
	}
	if entry == 0 {
		return errors.New(`the SPIR-V has no compute entry point named "main"`)
	}
	whole := last == opFunctionEnd && functions[entry]
	for _, id := range called {
		whole = whole && functions[id]
	}
	if !whole {
		return errors.New("the SPIR-V is cut short: a function is missing or unfinished")
	}
	return nil
}

func (m *Module) note(in instruction) {
	switch {
	case in.op == opCapability:
		m.Capabilities = append(m.Capabilities, in.arg(0))
	case in.op == opName:
		m.names[[2]uint32{in.arg(0), wholeID}] = in.text(1)
	case in.op == opMemberName:
		m.names[[2]uint32{in.arg(0), in.arg(1)}] = in.text(2)
	case in.op == opDecorate:
		m.decorations[[3]uint32{in.arg(0), wholeID, in.arg(1)}] = in.arg(2)
	case in.op == opMemberDecorate:
		m.decorations[[3]uint32{in.arg(0), in.arg(1), in.arg(2)}] = in.arg(3)
	case in.op == opVariable:
		m.variables = append(m.variables, in)
	case in.op >= opTypeBool && in.op <= opTypePointer:
		m.defs[in.arg(0)] = in
	case in.op >= opConstantTrue && in.op <= opSpecOp:
		m.defs[in.arg(1)] = in
		m.constants = append(m.constants, in.arg(1))
	}
}

func (m *Module) decoration(id, member, kind uint32) (uint32, bool) {
	value, ok := m.decorations[[3]uint32{id, member, kind}]
	return value, ok
}
