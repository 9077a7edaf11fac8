package spirv

import "slices"

// maxDepth ends the descent into types that a damaged module has made circular.
const maxDepth = 16

// maxSize is beyond every limit, and keeps sums and products of sizes from overflowing.
const maxSize = 1 << 30

// evaluation holds the value of every 32-bit integer and boolean constant, once specialized.
type evaluation struct {
	*Module
	values map[uint32]uint32
	known  map[uint32]bool // the constants whose values are certain
	sizes  map[uint32]int
}

// Needs returns the workgroup's size and its bytes of shared memory, given (id, value) pairs.
func (m *Module) Needs(constants [][2]uint32) (size [3]int, sharedBytes int) {
	e := m.evaluate(constants)
	for axis := range size {
		size[axis] = int(m.localSize.arg(2 + axis))
		if m.localSize.op == opExecuteID {
			size[axis] = int(e.values[m.localSize.arg(2+axis)])
		}
	}
	const workgroupSize = 25
	for _, id := range m.constants {
		if kind, _ := m.decoration(id, wholeID, builtIn); kind == workgroupSize {
			for axis := range size {
				size[axis] = int(e.values[m.defs[id].arg(2+axis)])
			}
		}
	}
	for _, v := range m.variables {
		if v.arg(2) == classWorkgroup {
			sharedBytes += e.size(m.defs[v.arg(0)].arg(2), 0)
		}
	}
	return size, sharedBytes
}

func (m *Module) evaluate(constants [][2]uint32) *evaluation {
	e := &evaluation{m, make(map[uint32]uint32, len(m.constants)), make(map[uint32]bool, len(m.constants)), map[uint32]int{}}
	unknown := func(id uint32) bool { return !e.known[id] }
	for _, id := range m.constants {
		in := m.defs[id]
		t := m.defs[in.arg(0)]
		e.known[id] = t.op == opTypeBool || (t.op == opTypeInt || t.op == opTypeFloat) && t.arg(1) == 32
		switch in.op {
		case opConstantTrue, opSpecTrue:
			e.values[id] = 1
		case opConstantFalse, opSpecFalse:
		case opConstant, opSpecConstant:
			e.values[id] = in.arg(2)
		case opConstantComposite, opSpecComposite:
			e.known[id] = !slices.ContainsFunc(in.from(2), unknown)
		case opSpecOp:
			value, ok := apply(in.arg(2), e.values[in.arg(3)], e.values[in.arg(4)], e.values[in.arg(5)])
			e.values[id], e.known[id] = value, e.known[id] && ok && !slices.ContainsFunc(in.from(3), unknown)
		default:
			e.known[id] = false
		}
		if number, ok := m.decoration(id, wholeID, specID); ok {
			for _, c := range constants {
				if c[0] == number {
					e.values[id] = c[1]
				}
			}
		}
	}
	return e
}

// apply works out an OpSpecConstantOp. It declines signed forms of negative values, where they differ from the unsigned ones.
func apply(op, a, b, c uint32) (value uint32, ok bool) {
	truth := func(holds bool) uint32 {
		if holds {
			return 1
		}
		return 0
	}
	if signed := []uint32{135, 138, 139, 173, 175, 177, 179, 195}; int32(a|b) < 0 && slices.Contains(signed, op) {
		return 0, false
	}
	switch op {
	case 126: // SNegate
		return -a, true
	case 128: // IAdd
		return a + b, true
	case 130: // ISub
		return a - b, true
	case 132: // IMul
		return a * b, true
	case 134, 135: // UDiv, SDiv
		return a / max(b, 1), true
	case 137, 138, 139: // UMod, SRem, SMod
		return a % max(b, 1), true
	case 166, 197: // LogicalOr, BitwiseOr
		return a | b, true
	case 167, 199: // LogicalAnd, BitwiseAnd
		return a & b, true
	case 168: // LogicalNot
		return truth(a == 0), true
	case 169: // Select
		return b*truth(a != 0) + c*truth(a == 0), true
	case 164, 170: // LogicalEqual, IEqual
		return truth(a == b), true
	case 165, 171: // LogicalNotEqual, INotEqual
		return truth(a != b), true
	case 172, 173: // GreaterThan
		return truth(a > b), true
	case 174, 175: // GreaterThanEqual
		return truth(a >= b), true
	case 176, 177: // LessThan
		return truth(a < b), true
	case 178, 179: // LessThanEqual
		return truth(a <= b), true
	case 194, 195: // ShiftRight
		return a >> b, true
	case 196: // ShiftLeftLogical
		return a << b, true
	}
	return 0, false
}

// size returns a type's bytes: by its offsets and strides if it has them, and otherwise packed.
func (e *evaluation) size(id uint32, depth int) int {
	size, known := e.sizes[id]
	if known || depth > maxDepth {
		return size
	}
	switch t := e.defs[id]; t.op {
	case opTypeBool:
		size = 4
	case opTypeInt, opTypeFloat:
		size = int(t.arg(1) / 8)
	case opTypeVector, opTypeMatrix:
		size = int(t.arg(2)) * e.size(t.arg(1), depth+1)
	case opTypeArray:
		stride, ok := e.decoration(id, wholeID, arrayStride)
		if !ok {
			stride = uint32(e.size(t.arg(1), depth+1))
		}
		size = int(min(stride, maxSize)) * int(e.values[t.arg(2)])
	case opTypeStruct:
		for i, member := range t.from(1) {
			start, length := size, e.size(member, depth+1)
			if at, ok := e.decoration(id, uint32(i), offset); ok {
				start = int(at)
			}
			if stride, ok := e.decoration(id, uint32(i), matrixStride); ok && e.defs[member].op == opTypeMatrix {
				length = int(min(stride, maxSize)) * int(e.defs[member].arg(2))
			}
			size = max(size, start+min(length, maxSize))
		}
	}
	e.sizes[id] = min(size, maxSize)
	return e.sizes[id]
}
