package spirv

// Freeze returns the module's code with its 32-bit specialization constants, and what follows from them, turned into plain constants.
func (m *Module) Freeze(constants [][2]uint32) []uint32 {
	e := m.evaluate(constants)
	code := append(make([]uint32, 0, len(m.Code)), m.Code[:headerWords]...)
	emit := func(op uint32, args ...uint32) { code = appendInstruction(code, op, args...) }
	for _, in := range instructions(m.Code) {
		frozen := in.op >= opSpecTrue && in.op <= opSpecOp && e.known[in.arg(1)]
		switch {
		case in.op == opDecorate && in.arg(1) == specID && e.known[in.arg(0)]:
		case !frozen:
			emit(in.op, in.args...)
		case in.op == opSpecComposite:
			emit(opConstantComposite, in.args...)
		case m.defs[in.arg(0)].op != opTypeBool:
			emit(opConstant, in.arg(0), in.arg(1), e.values[in.arg(1)])
		case e.values[in.arg(1)] != 0:
			emit(opConstantTrue, in.arg(0), in.arg(1))
		default:
			emit(opConstantFalse, in.arg(0), in.arg(1))
		}
	}
	return code
}

// Rolled returns frozen code without its requests to unroll loops. With known bounds, SwiftShader takes minutes over nested ones.
func Rolled(code []uint32) []uint32 {
	const unroll = 1
	l := listingOf(code)
	for i, in := range l {
		if in.op == opLoopMerge && in.arg(2) == unroll {
			l[i].args = []uint32{in.arg(0), in.arg(1), 0}
		}
	}
	return l.code(code)
}
