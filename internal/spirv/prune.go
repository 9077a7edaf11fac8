package spirv

import "slices"

// Opcodes of a function's body.
const (
	opFunctionCall, opAccessChain, opArrayLength = 57, 65, 68
	opPhi, opLoopMerge, opSelectionMerge         = 245, 246, 247
	opLabel, opBranch, opBranchConditional       = 248, 249, 250
	opSwitch, opReturnValue, opUnreachable       = 251, 254, 255
	opLoad, opStore, opIAdd, opSLessThan         = 61, 62, 128, 177
	opCooperativeMatrixReduce                    = 5366
)

// listing is a module's instructions, after its header.
type listing []instruction

func listingOf(code []uint32) (l listing) {
	for _, in := range instructions(code) {
		l = append(l, in)
	}
	return l
}

func (l listing) code(header []uint32) []uint32 {
	code := slices.Clone(header[:headerWords])
	for _, in := range l {
		code = appendInstruction(code, in.op, in.args...)
	}
	return code
}

// firstFunction returns where the declarations end.
func (l listing) firstFunction() int {
	return slices.IndexFunc(l, func(in instruction) bool { return in.op == opFunction })
}

// Prune takes frozen code from glslang, and drops what its constants rule out: branches on them, loops of at most one pass,
// and the functions and buffers that only dead code used. A driver would do so too, but only after it had inlined all of it.
func Prune(code []uint32) []uint32 {
	return listingOf(code).withoutDecidedFlow().withoutDeadFunctions().withoutDeadBuffers().withoutAnnotations().code(code)
}

func (l listing) withoutDeadFunctions() (kept listing) {
	calls := map[uint32][]uint32{}
	var caller uint32
	var pending []uint32
	for _, in := range l {
		switch in.op {
		case opEntryPoint:
			pending = append(pending, in.arg(1))
		case opFunction:
			caller = in.arg(1)
		case opFunctionCall:
			calls[caller] = append(calls[caller], in.arg(2))
		case opCooperativeMatrixReduce: // which names the function that combines two elements
			calls[caller] = append(calls[caller], in.arg(4))
		}
	}
	reached := map[uint32]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if id := pending[0]; !reached[id] {
			reached[id], pending = true, append(pending, calls[id]...)
		}
	}
	keeps := true
	for _, in := range l {
		if in.op == opFunction {
			keeps = reached[in.arg(1)]
		}
		if keeps {
			kept = append(kept, in)
		}
	}
	return kept
}

// withoutDeadBuffers drops the storage buffers that nothing touches, so that they need no descriptor.
func (l listing) withoutDeadBuffers() (kept listing) {
	dead := map[uint32]bool{}
	for _, in := range l {
		switch {
		case in.op == opVariable && in.arg(2) == classStorage:
			dead[in.arg(1)] = true
		case in.op == opAccessChain, in.op == opArrayLength:
			delete(dead, in.arg(2))
		}
	}
	for _, in := range l {
		if in.op == opEntryPoint { // its name is followed by its variables
			variables := 2 + len(wordsOf(in.text(2)))
			live := slices.DeleteFunc(slices.Clone(in.from(variables)), func(id uint32) bool { return dead[id] })
			in.args = slices.Concat(in.args[:variables], live)
		}
		if in.op != opVariable || !dead[in.arg(1)] {
			kept = append(kept, in)
		}
	}
	return kept
}

// withoutAnnotations drops every name, and the decorations of what is gone.
func (l listing) withoutAnnotations() listing {
	defined := map[uint32]bool{}
	for _, in := range l[slices.IndexFunc(l, func(in instruction) bool { return in.op == opTypeVoid }):] {
		defined[in.arg(0)] = true
		if isType := in.op >= opTypeVoid && in.op <= opTypePointer; !isType {
			defined[in.arg(1)] = true
		}
	}
	return slices.DeleteFunc(l, func(in instruction) bool {
		return in.op == opName || in.op == opMemberName || in.op == opDecorate && !defined[in.arg(0)]
	})
}
