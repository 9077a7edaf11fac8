package spirv

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The ids of the functions that these tests assemble.
const (
	zero, one, two, yes, no, unknown, counter, loaded, compared, added = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	entry, head, test, body, step, end, then, joined                   = 11, 12, 13, 14, 15, 16, 17, 18
)

func op(code uint32, args ...uint32) instruction { return instruction{code, args} }

// decided returns the blocks that are left of a function, by label.
func decided(code ...instruction) map[uint32]block {
	constants := listing{op(opConstant, 0, zero, 0), op(opConstant, 0, one, 1), op(opConstant, 0, two, 2), op(opConstantTrue, 0, yes), op(opConstantFalse, 0, no)}
	left := slices.Concat(constants, listing{op(opLabel, entry)}, code, listing{op(opFunctionEnd)}).withoutDecidedFlow()
	blocks, label := map[uint32]block{}, uint32(0)
	for _, in := range left[len(constants) : len(left)-1] {
		if in.op == opLabel {
			label = in.arg(0)
		}
		blocks[label] = append(blocks[label], in)
	}
	return blocks
}

// loop returns "for (counter = 0; counter < limit; counter++) { inside }" as glslang does.
func loop(limit uint32, inside ...instruction) listing {
	return slices.Concat(listing{
		op(opStore, counter, zero), op(opBranch, head),
		op(opLabel, head), op(opLoopMerge, end, step, 0), op(opBranch, test),
		op(opLabel, test), op(opLoad, 0, loaded, counter), op(opSLessThan, 0, compared, loaded, limit), op(opBranchConditional, compared, body, end),
		op(opLabel, body),
	}, inside, listing{
		op(opBranch, step),
		op(opLabel, step), op(opLoad, 0, loaded, counter), op(opIAdd, 0, added, loaded, one), op(opStore, counter, added), op(opBranch, head),
		op(opLabel, end), op(opReturnValue, zero),
	})
}

// jumpIf returns an "if" whose one side leaves for a label.
func jumpIf(condition, label uint32) listing {
	return listing{op(opSelectionMerge, joined, 0), op(opBranchConditional, condition, then, joined), op(opLabel, then), op(opBranch, label), op(opLabel, joined)}
}

func TestLoopsOfAtMostOnePassBecomeStraight(t *testing.T) {
	none := decided(loop(zero)...)
	require.NotContains(t, none, uint32(body))
	require.Equal(t, block{op(opLabel, test), op(opBranch, end)}, none[test])

	once := decided(loop(one)...)
	require.Equal(t, block{op(opLabel, head), op(opBranch, test)}, once[head])
	require.Equal(t, op(opBranch, body), once[test].exit())
	require.Equal(t, op(opBranch, end), once[step].exit())
}

func TestOtherLoopsStay(t *testing.T) {
	for name, code := range map[string]listing{
		"two passes":            loop(two),
		"an unknown limit":      loop(unknown),
		"a break":               loop(one, jumpIf(unknown, end)...),
		"a continue":            loop(one, jumpIf(unknown, step)...),
		"a counter that is set": loop(one, op(opStore, counter, unknown)),
	} {
		left := decided(code...)
		require.Equal(t, op(opLoopMerge, end, step, 0), left[head].header(), name)
		require.Equal(t, op(opBranch, head), left[step].exit(), name)
	}
}

func TestALoopThatAlwaysBreaksKeepsAnEmptyStep(t *testing.T) {
	left := decided(loop(two, jumpIf(yes, end)...)...)
	require.NotContains(t, left, uint32(joined))
	require.Equal(t, block{op(opLabel, step), op(opBranch, head)}, left[step])
}

func TestAPhiLosesTheSideThatIsNotTaken(t *testing.T) {
	for condition, pairs := range map[uint32][]uint32{yes: {two, then}, no: {one, entry}, unknown: {one, entry, two, then}} {
		left := decided(append(jumpIf(condition, joined), op(opPhi, 0, added, one, entry, two, then), op(opReturnValue, added))...)
		require.Equal(t, pairs, left[joined][1].from(2))
	}
}
