// Turns a flat index into each operand's position. The push block p must end with the array axes.
//
// The axis table lists axes innermost first: a stride for each operand, the size,
// and the size's reciprocal. It starts in p.axes and goes on in spill.axes.
layout(constant_id = 3) const int OPERANDS = 3;
#ifndef MAX_OPERANDS
#define MAX_OPERANDS 6
#endif

// Kernels that locate once for a whole workgroup take the rank at run time, to share pipelines.
#ifndef RANK
layout(constant_id = 4) const int RANK = 1;
#define EACH_AXIS(axis, first) [[unroll]] for (int axis = (first); axis < RANK; axis++)
#else
#define EACH_AXIS(axis, first) [[dont_unroll]] for (int axis = (first); axis < RANK; axis++)
#endif

#ifdef WIDE_TABLE
// This form lies wholly in spill.axes, with eight words to an axis, which is quicker to index at run time.
uint axisWord(int axis, int field) {
    int word = field < OPERANDS ? field : field - OPERANDS + MAX_OPERANDS;
    return spill.axes[2 * axis + word / 4][word % 4];
}
#else
uint axisWord(int axis, int field) {
    int i = axis * (OPERANDS + 2) + field, beyond = i - p.axes.length();
    if (beyond < 0) return p.axes[min(i, p.axes.length() - 1)];
    return spill.axes[max(beyond, 0) / 4][beyond & 3];
}
#endif

int axisStride(int axis, int operand) { return operand < OPERANDS ? int(axisWord(axis, operand)) : 0; }
uint axisSize(int axis) { return axisWord(axis, OPERANDS); }

// divide returns n / d for n below 2^31, given the low word of d's 33-bit reciprocal.
uint divide(uint n, uint d, uint reciprocal) {
    uint high, low;
    umulExtended(n, reciprocal, high, low);
    return (high + n) >> (findMSB(d - 1) + 1);
}

// peelBefore takes one axis's coordinate off an index over the axes before end.
int peelBefore(int end, int axis, inout uint index) {
    uint whole = index;
    if (axis == end - 1) return int(whole);
    index = divide(whole, axisSize(axis), axisWord(axis, OPERANDS + 1));
    return int(whole - index * axisSize(axis));
}

int peel(int axis, inout uint index) { return peelBefore(RANK, axis, index); }

void advance(int axis, int steps, inout int at[MAX_OPERANDS]) {
    UNROLLED(operand, OPERANDS) at[operand] += steps * axisStride(axis, operand);
}

// locate adds the offsets of an index over the axes from first outward.
void locate(int first, uint index, inout int at[MAX_OPERANDS]) {
    EACH_AXIS(axis, first) advance(axis, peel(axis, index), at);
}
