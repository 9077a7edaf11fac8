package spirv

import "slices"

// WithoutUnreadNames drops the names that nothing reads: those of variables, of parameters and of derived
// constants, and those of functions unless a formula can be spliced in among them.
func WithoutUnreadNames(code []uint32) []uint32 {
	const opFunctionParameter = 55
	l, isUnread := listingOf(code), map[uint32]bool{}
	_, takesFormula := l.functionsByName()["formula"]
	for _, in := range l {
		if in.op == opVariable || in.op == opFunctionParameter || in.op == opSpecOp || in.op == opFunction && !takesFormula {
			isUnread[in.arg(1)] = true
		}
	}
	return slices.DeleteFunc(l, func(in instruction) bool { return in.op == opName && isUnread[in.arg(0)] }).code(code)
}
