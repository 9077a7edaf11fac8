package spirv

import "slices"

// WithoutLocalNames drops the names of functions' variables and parameters, which nothing reads.
func WithoutLocalNames(code []uint32) []uint32 {
	const opFunctionParameter = 55
	l, isLocal := listingOf(code), map[uint32]bool{}
	for _, in := range l[l.firstFunction():] {
		if in.op == opVariable || in.op == opFunctionParameter {
			isLocal[in.arg(1)] = true
		}
	}
	return slices.DeleteFunc(l, func(in instruction) bool { return in.op == opName && isLocal[in.arg(0)] }).code(code)
}
