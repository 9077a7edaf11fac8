package spirv

// Freeze returns the module's code with its 32-bit specialization constants, and
// what follows from them, turned into plain constants. It serves drivers that
// would otherwise keep every branch that the constants rule out. It drops the
// requests to unroll loops: with known bounds, SwiftShader takes minutes over nested ones.
func (m *Module) Freeze(constants [][2]uint32) []uint32 {
	const opLoopMerge, unroll = 246, 1
	e := m.evaluate(constants)
	code := append(make([]uint32, 0, len(m.Code)), m.Code[:headerWords]...)
	emit := func(op uint32, args ...uint32) { code = appendInstruction(code, op, args...) }
	for _, in := range instructions(m.Code) {
		frozen := in.op >= opSpecTrue && in.op <= opSpecOp && e.known[in.arg(1)]
		switch value := e.values[in.arg(1)]; {
		case in.op == opDecorate && in.arg(1) == specID && e.known[in.arg(0)]:
		case in.op == opLoopMerge && in.arg(2) == unroll:
			emit(opLoopMerge, in.arg(0), in.arg(1), 0)
		case !frozen:
			emit(in.op, in.args...)
		case in.op == opSpecComposite:
			emit(opConstantComposite, in.args...)
		case m.defs[in.arg(0)].op != opTypeBool:
			emit(opConstant, in.arg(0), in.arg(1), value)
		case value != 0:
			emit(opConstantTrue, in.arg(0), in.arg(1))
		default:
			emit(opConstantFalse, in.arg(0), in.arg(1))
		}
	}
	return code
}
