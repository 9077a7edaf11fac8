// The operands and parameters of the reduction kernels, and their way to a row of table.Operators.
// The axis table holds the axes that are kept. Axis 0 counts groups of neighbouring results.
#include "common.glsl"

const int OUT = 0, X = 1, SECOND = 2;

layout(push_constant) uniform ReducePush {
    uint items;
    int width;         // results along axis 0
    int terms, stride; // of the axis that is reduced
    uint span;         // elements that each term stands for
    int outAt, xAt, secondAt, cAt;
    uint alpha, beta;
    uint axes[21];
} p;

layout(constant_id = 10) const int TYPE_X = F32;
layout(constant_id = 17) const bool FROM_STATES = false; // the input holds states, of 16 bytes each
layout(constant_id = 19) const int ACCESS_X = STRIDED;

#include "output.glsl"
#define NAME x
#define BINDING 1
#define TYPE TYPE_X
#include "input.glsl"
layout(binding = 2) writeonly buffer Second { uint seconds[]; };
#define REPORT_BINDING 2 // no operator has both
#include "axes.glsl"
#include "affine.glsl"

// first holds each operand's position for this thread's first result, and at for the one being stored.
int first[MAX_OPERANDS], at[MAX_OPERANDS];

uint epilogue(uint sum) { return affine(sum, at[C], at[ROW_SCALE], at[COLUMN_SCALE]); }

#include "states.glsl"

uint checkedEpilogue(uvec4 sum) {
    uint c = TYPE_C == ABSENT ? 0 : cOne(at[C]);
    uint bias = BIASED ? columnScaleOne(at[COLUMN_SCALE]) : 0;
    if (!EXACT) return finishCheckedReal(affineReal(wideToReal(sum), c, bias, at[ROW_SCALE], at[COLUMN_SCALE]));
    sum = scaleWide(sum, int(p.alpha));
    if (TYPE_C != ABSENT) sum = addWide(sum, scaleWide(toWide(int(c)), int(p.beta)));
    if (BIASED) sum = addWide(sum, toWide(int(bias)));
    return finishCheckedInteger(sum);
}

// locateResults finds an item's group of so many results, and returns how many of them exist.
int locateResults(uint item, int results) {
    first = int[](p.outAt, p.xAt, p.secondAt, p.cAt, 0, 0);
    if (TYPE_ROW_SCALE != ABSENT) first[ROW_SCALE] = spill.rowScaleAt;
    if (TYPE_COLUMN_SCALE != ABSENT) first[COLUMN_SCALE] = spill.columnScaleAt;
    int start = peel(0, item) * results;
    advance(0, start, first);
    locate(1, item, first);
    return min(results, p.width - start);
}

// termOf returns the state of term k. The caller has loaded it, unless it is a state itself.
uvec4 termOf(int k, uint loaded, int xAt) {
    uvec4 term = lift(loaded);
    if (FROM_STATES) term = xChunks[xAt];
    return place(term, k * p.span);
}

void turnTo(int result) {
    at = first;
    advance(0, result, at);
}

void store(int result, uvec4 state) {
    turnTo(result);
    if (TO_STATES) {
        outChunks[at[OUT]] = state;
    } else {
        storeOne(at[OUT], firstOutput(state));
        if (OUTPUTS > 1) seconds[at[SECOND]] = secondOutput(state);
    }
}
