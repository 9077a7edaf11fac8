package spirv

import "slices"

// block runs from a label to the instruction that leaves it.
type block listing

func (b block) label() uint32     { return b[0].arg(0) }
func (b block) exit() instruction { return b[len(b)-1] }

// header returns the merge instruction, if the block starts a selection or a loop, and otherwise something else.
func (b block) header() instruction { return b[len(b)-2] }

// is reports whether the block has just these opcodes after its label.
func (b block) is(ops ...uint32) bool {
	return slices.EqualFunc(b[1:], ops, func(in instruction, op uint32) bool { return in.op == op })
}

// jumpingTo returns the block with a plain branch for its last so many instructions.
func (b block) jumpingTo(label uint32, replaced int) block {
	return append(slices.Clip(b[:len(b)-replaced]), instruction{opBranch, []uint32{label}})
}

func (b block) targets() (labels []uint32) {
	switch exit := b.exit(); exit.op {
	case opBranch:
		return exit.args
	case opBranchConditional:
		return exit.args[1:3]
	case opSwitch: // the default, then each case after its 32-bit value
		for i := 1; i < len(exit.args); i += 2 {
			labels = append(labels, exit.args[i])
		}
	}
	return labels
}

// flow is the blocks of one function, in glslang's order.
type flow struct {
	blocks    []block
	places    map[uint32]int    // by label
	constants map[uint32]uint32 // by id; a truth is 0 or 1
}

// withoutDecidedFlow turns each branch on a constant, and each loop of at most one pass, into straight code.
func (l listing) withoutDecidedFlow() listing {
	kept := make(listing, 0, len(l))
	f := flow{places: map[uint32]int{}, constants: map[uint32]uint32{}}
	for i, in := range l {
		switch in.op {
		case opConstant, opConstantFalse:
			f.constants[in.arg(1)] = in.arg(2)
		case opConstantTrue:
			f.constants[in.arg(1)] = 1
		case opLabel:
			f.places[in.arg(0)], f.blocks = len(f.blocks), append(f.blocks, block(l[i:i]))
		case opFunctionEnd:
			f.decide()
			kept, f.blocks = f.appendReached(kept), f.blocks[:0]
		}
		if last := len(f.blocks) - 1; last >= 0 {
			f.blocks[last] = f.blocks[last][:len(f.blocks[last])+1]
		} else {
			kept = append(kept, in)
		}
	}
	return kept
}

func (f *flow) decide() {
	for i, b := range f.blocks {
		if b.header().op == opLoopMerge {
			f.straightenLoop(i)
		}
		holds, isConstant := f.constants[b.exit().arg(0)]
		if b.header().op == opSelectionMerge && b.exit().op == opBranchConditional && isConstant {
			f.blocks[i] = b.jumpingTo(b.exit().arg(2-int(holds)), 2)
		}
	}
}

// straightenLoop takes out a loop "for (i = a; i < b; …)" over constants, if it makes no pass or just one.
func (f *flow) straightenLoop(head int) {
	before, header, test := f.blocks[head-1], f.blocks[head], f.blocks[head+1]
	start := before[len(before)-2]
	isCounted := start.op == opStore && header.is(opLoopMerge, opBranch) && test.is(opLoad, opSLessThan, opBranchConditional) &&
		test[1].arg(2) == start.arg(0) && test[2].arg(2) == test[1].arg(1)
	if !isCounted {
		return
	}
	first, knowsFirst := f.constants[start.arg(1)]
	end, knowsEnd := f.constants[test[2].arg(3)]
	merge, step := header.header().arg(0), f.places[header.header().arg(1)]
	switch passes := int64(int32(end)) - int64(int32(first)); {
	case !knowsFirst || !knowsEnd:
		return
	case passes <= 0:
		f.blocks[head+1] = test.jumpingTo(merge, 3)
	case passes == 1 && f.increments(f.blocks[step], start.arg(0)) && isPlainBody(f.blocks[head+2:step], header.header(), start.arg(0)):
		f.blocks[head+1], f.blocks[step] = test.jumpingTo(test.exit().arg(1), 3), f.blocks[step].jumpingTo(merge, 1)
	default:
		return
	}
	f.blocks[head] = header.jumpingTo(test.label(), 2)
}

// increments reports whether all that a block does is to add 1 to a variable.
func (f *flow) increments(b block, variable uint32) bool {
	return b.is(opLoad, opIAdd, opStore, opBranch) && b[1].arg(2) == variable && b[2].arg(2) == b[1].arg(1) &&
		f.constants[b[2].arg(3)] == 1 && b[3].arg(0) == variable
}

// isPlainBody reports whether a loop's body has no break or continue, and leaves its counter alone.
func isPlainBody(body []block, loopMerge instruction, counter uint32) bool {
	for i, b := range body {
		breaks, continues := slices.Contains(b.targets(), loopMerge.arg(0)), slices.Contains(b.targets(), loopMerge.arg(1))
		counts := slices.ContainsFunc(b, func(in instruction) bool { return in.op == opStore && in.arg(0) == counter })
		if breaks || continues && i < len(body)-1 || counts {
			return false
		}
	}
	return true
}

// appendReached appends the blocks that can run. One that cannot, but that a header names, stays as an empty block.
func (f *flow) appendReached(kept listing) listing {
	reached, stubs := make([]bool, len(f.blocks)), map[uint32]instruction{}
	for pending := []int{0}; len(pending) > 0; pending = pending[1:] {
		if reached[pending[0]] {
			continue
		}
		reached[pending[0]] = true
		b := f.blocks[pending[0]]
		for _, label := range b.targets() {
			pending = append(pending, f.places[label])
		}
		if header := b.header(); header.op == opSelectionMerge || header.op == opLoopMerge {
			stubs[header.arg(0)] = instruction{op: opUnreachable}
			if header.op == opLoopMerge {
				stubs[header.arg(1)] = instruction{opBranch, []uint32{b.label()}}
			}
		}
	}
	for i, b := range f.blocks {
		if !reached[i] {
			if exit, isNamed := stubs[b.label()]; isNamed {
				kept = append(kept, b[0], exit)
			}
			continue
		}
		for _, in := range b {
			if in.op == opPhi {
				in = f.withLiveParents(in, b.label(), reached)
			}
			kept = append(kept, in)
		}
	}
	return kept
}

// withLiveParents drops a phi's values from the blocks that no longer lead to its own.
func (f *flow) withLiveParents(phi instruction, own uint32, reached []bool) instruction {
	args := slices.Clone(phi.args[:2])
	for pair := range slices.Chunk(phi.from(2), 2) {
		if parent := f.places[pair[1]]; reached[parent] && slices.Contains(f.blocks[parent].targets(), own) {
			args = append(args, pair...)
		}
	}
	return instruction{opPhi, args}
}
