package spirv

import (
	"cmp"
	"fmt"
	"slices"
)

// Storage classes.
const classUniformConstant, classUniform, classWorkgroup, classPush, classStorage = 0, 2, 4, 9, 12

// Binding is a buffer in descriptor set 0. Declarations that share a binding count as one.
type Binding struct {
	Number  int
	Uniform bool // otherwise a storage buffer
	Written bool
	Block   Block // of a uniform buffer
}

// Block is a struct with a fixed layout.
type Block struct {
	Name   string
	Size   int
	Fields []Field
}

// Field is a member of a Block, seen as 32-bit words.
type Field struct {
	Name         string
	Offset, Size int
	Scalar       string // "uint32", "int32" or "float32"; "" for anything else
}

// Constant is a specialization constant.
type Constant struct {
	ID   uint32
	Name string // "" if the module has no names
	Bits int
	Bool bool
}

func (m *Module) reflect() error {
	e := m.evaluate(nil)
	for _, id := range m.constants {
		if number, ok := m.decoration(id, wholeID, specID); ok {
			typeID := m.defs[id].arg(0)
			m.Constants = append(m.Constants, Constant{
				ID: number, Name: m.names[[2]uint32{id, wholeID}], Bits: 8 * e.size(typeID, 0), Bool: m.defs[typeID].op == opTypeBool,
			})
		}
	}
	for _, v := range m.variables {
		typeID := m.defs[v.arg(0)].arg(2)
		switch v.arg(2) {
		case classPush:
			m.Push = e.block(typeID)
		case classUniformConstant, classUniform, classStorage:
			if err := m.addBinding(e, v, typeID); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(m.Bindings, func(a, b Binding) int { return cmp.Compare(a.Number, b.Number) })
	return nil
}

func (m *Module) addBinding(e *evaluation, v instruction, typeID uint32) error {
	number, _ := m.decoration(v.arg(1), wholeID, binding)
	if set, _ := m.decoration(v.arg(1), wholeID, descriptorSet); set != 0 {
		return fmt.Errorf("binding %d is in descriptor set %d; only set 0 is bound", number, set)
	}
	if m.defs[typeID].op != opTypeStruct {
		return fmt.Errorf("binding %d is not a single buffer; images, samplers and arrays of buffers are not bound", number)
	}
	_, oldStorage := m.decoration(typeID, wholeID, bufferBlock)
	b := Binding{Number: int(number), Uniform: v.arg(2) == classUniform && !oldStorage}
	if b.Uniform {
		b.Block = e.block(typeID)
	} else if _, readOnly := m.decoration(v.arg(1), wholeID, nonWritable); !readOnly {
		for member := range m.defs[typeID].from(1) {
			_, readOnly := m.decoration(typeID, uint32(member), nonWritable)
			b.Written = b.Written || !readOnly
		}
	}
	at := slices.IndexFunc(m.Bindings, func(other Binding) bool { return other.Number == b.Number })
	switch {
	case at < 0:
		m.Bindings = append(m.Bindings, b)
	case m.Bindings[at].Uniform || b.Uniform:
		return fmt.Errorf("binding %d is a uniform buffer, and is declared twice", number)
	default:
		m.Bindings[at].Written = m.Bindings[at].Written || b.Written
	}
	return nil
}

func (e *evaluation) block(typeID uint32) Block {
	b := Block{Name: e.names[[2]uint32{typeID, wholeID}], Size: e.size(typeID, 0)}
	for i, member := range e.defs[typeID].from(1) {
		at, _ := e.decoration(typeID, uint32(i), offset)
		b.Fields = append(b.Fields, Field{e.names[[2]uint32{typeID, uint32(i)}], int(at), e.size(member, 0), e.scalar(member)})
	}
	return b
}

func (e *evaluation) scalar(typeID uint32) string {
	t := e.defs[typeID]
	for depth := 0; depth < maxDepth && (t.op == opTypeArray || t.op == opTypeVector); depth++ {
		t = e.defs[t.arg(1)]
	}
	switch {
	case t.arg(1) != 32:
		return ""
	case t.op == opTypeFloat:
		return "float32"
	case t.op != opTypeInt:
		return ""
	case t.arg(2) == 1:
		return "int32"
	}
	return "uint32"
}
