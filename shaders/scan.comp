// Running sums along axis 0. LANES threads share a line, and each takes a run of it at a time.
//
// With KEYED, the line has sorted keys, and a sum starts afresh at each new one. A line that is cut into
// parts takes two passes: one for the parts' TOTALS, and one in which each part starts from those before it.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/common.glsl"

const int OUT = 0, X = 1, KEYS = 2, CARRY = 3, PART = 4; // PART has no buffer: its position is the part's number

layout(push_constant) uniform ScanPush {
    uint items;
    int terms;
    int outAt, xAt, keysAt, carryAt, partAt;
    uint axes[25];
} p;

layout(constant_id = 10) const int TYPE_X = F32;
layout(constant_id = 11) const bool REAL = true; // the sums are f32, and otherwise i32
layout(constant_id = 12) const bool KEYED = false;
layout(constant_id = 13) const bool CARRIES = false;
layout(constant_id = 14) const bool TOTALS = false;      // the output has one state for each line
layout(constant_id = 15) const bool FROM_STATES = false; // the input holds states, of 16 bytes each
layout(constant_id = 16) const bool TO_STATES = false;   // the output does
layout(constant_id = 17) const int ACCESS_X = STRIDED;
layout(constant_id = 18) const int ACCESS_OUT = STRIDED;
layout(constant_id = 19) const int LANES = 1;

#include "include/output.glsl"
#define NAME x
#define BINDING 1
#define TYPE TYPE_X
#include "include/input.glsl"
layout(binding = 2) readonly buffer Keys { uint keys[]; };
layout(binding = 3) readonly buffer Carries { uvec4 carries[]; };
#include "include/axes.glsl"
#include "include/lanes.glsl"

// A state is a sum and its key. A sum of no terms is right under any key.
const uvec2 NOTHING = uvec2(0);

uvec2 follow(uvec2 earlier, uvec2 later) {
    uint sum = REAL ? asBits(asFloat(earlier.x) + asFloat(later.x)) : earlier.x + later.x;
    return uvec2(KEYED && earlier.y != later.y ? later.x : sum, later.y);
}

int at[MAX_OPERANDS];

// load returns the running states of a run, from its start. Beyond the line's end they stay as they are.
void load(int first, out uvec2 states[RUN]) {
    int start = min(first, (p.terms - 1) / RUN * RUN), valid = min(RUN, p.terms - start);
    uvec4 x[QUADS];
    if (!FROM_STATES) xRun(ACCESS_X, at[X] + start * axisStride(0, X), axisStride(0, X), valid, x);
    UNROLLED(e, RUN) {
        int k = min(first + e, p.terms - 1);
        uvec2 term = uvec2(x[e / 4][e % 4], 0);
        if (KEYED && !FROM_STATES) term.y = keys[at[KEYS] + k * axisStride(0, KEYS)];
        if (FROM_STATES) term = xChunks[at[X] + k * axisStride(0, X)].xy;
        if (first + e >= p.terms) term.x = 0;
        states[e] = e == 0 ? term : follow(states[max(e - 1, 0)], term);
    }
}

void store(int first, uvec2 before, uvec2 states[RUN]) {
    uvec4 sums[QUADS];
    UNROLLED(e, RUN) {
        uvec2 state = follow(before, states[e]);
        sums[e / 4][e % 4] = state.x;
        if (TO_STATES && first + e < p.terms) outChunks[at[OUT] + (first + e) * axisStride(0, OUT)] = uvec4(state, 0, 0);
    }
    if (!TO_STATES) storeRun(ACCESS_OUT, at[OUT] + first * axisStride(0, OUT), axisStride(0, OUT), p.terms - first, sums);
}

void main() {
    int lane = int(uint(threadIndex()) % LANES);
    uint item = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    at = int[](p.outAt, p.xAt, p.keysAt, p.carryAt, p.partAt, 0);
    // Spare threads repeat the last line, since all must take part in the exchange.
    locate(1, min(item, p.items - 1), at);
    uvec2 carry = NOTHING;
    if (CARRIES) {
        if (at[PART] > 0) carry = carries[at[CARRY]].xy;
    }
    for (int start = 0; start < p.terms; start += LANES * RUN) {
        uvec2 states[RUN];
        load(start + lane * RUN, states);
        // total covers ever more lanes. before covers those of them that are below this one, if there are any.
        uvec2 total = states[RUN - 1], before = NOTHING;
        [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) {
            uvec2 other = uvec2(exchange(total.x, bit), 0);
            if (KEYED) other.y = exchange(total.y, bit);
            bool isUpper = (lane & bit) != 0;
            if (isUpper) before = (lane & bit - 1) == 0 ? other : follow(other, before);
            total = follow(isUpper ? other : total, isUpper ? total : other);
        }
        if (!TOTALS) {
            if (item < p.items) store(start + lane * RUN, lane == 0 ? carry : follow(carry, before), states);
        }
        carry = follow(carry, total);
    }
    if (TOTALS) {
        if (item < p.items && lane == 0) outChunks[at[OUT]] = uvec4(carry, 0, 0);
    }
}
