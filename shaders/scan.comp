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
layout(constant_id = 11) const int ACCUMULATOR = IN_FLOAT;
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
#define REPORT_BINDING 4
#include "include/report.glsl"
#include "include/axes.glsl"
#include "include/lanes.glsl"
#include "include/compensated.glsl"
#include "include/wide.glsl"

// A state is a sum, its high word if it has one, and its key. A sum of no terms is right under any key.
const uvec3 NOTHING = uvec3(0);

uvec3 follow(uvec3 earlier, uvec3 later) {
    uvec2 sum = uvec2(earlier.x + later.x, 0);
    if (ACCUMULATOR == IN_FLOAT) sum.x = asBits(asFloat(earlier.x) + asFloat(later.x));
    if (ACCUMULATOR == IN_LONG) sum = addLong(earlier.xy, later.xy).xy;
    return KEYED && earlier.z != later.z ? later : uvec3(sum, later.z);
}

// extend is follow for the state that a line carries from step to step. A float's second word is what its sum has lost.
uvec3 extend(uvec3 carry, uvec3 later) {
    if (ACCUMULATOR != IN_FLOAT) return follow(carry, later);
    vec2 sum = addCompensated(asFloat(carry.x), asFloat(carry.y), asFloat(later.x));
    return KEYED && carry.z != later.z ? later : uvec3(asBits(sum), later.z);
}

uvec4 toStored(uvec3 state) { return uvec4(state.x, ACCUMULATOR == IN_LONG ? state.y : 0, state.z, 0); }

uint toElement(uvec3 state) {
    if (ACCUMULATOR == IN_FLOAT || !IS_FLOAT(TYPE_OUT)) return state.x;
    return asBits(ACCUMULATOR == IN_LONG ? wideToReal(addLong(state.xy, uvec2(0))) : float(int(state.x)));
}

int at[MAX_OPERANDS];

// load returns the running states of a run, from its start. Beyond the line's end they stay as they are.
void load(int first, out uvec3 states[RUN]) {
    int start = min(first, (p.terms - 1) / RUN * RUN), valid = min(RUN, p.terms - start);
    uvec4 x[QUADS];
    if (!FROM_STATES) xRun(ACCESS_X, at[X] + start * axisStride(0, X), axisStride(0, X), valid, x);
    UNROLLED(e, RUN) {
        int k = min(first + e, p.terms - 1);
        uvec3 term = uvec3(x[e / 4][e % 4], 0, 0);
        if (ACCUMULATOR == IN_LONG) term.y = int(term.x) >> 31;
        if (KEYED && !FROM_STATES) term.z = keys[at[KEYS] + k * axisStride(0, KEYS)];
        if (FROM_STATES) term = xChunks[at[X] + k * axisStride(0, X)].xyz;
        if (first + e >= p.terms) term.xy = uvec2(0);
        states[e] = e == 0 ? term : follow(states[max(e - 1, 0)], term);
    }
}

const bool MAY_OVERFLOW = TO_STATES ? false : ACCUMULATOR == IN_LONG ? TYPE_OUT == I32 : false;

void store(int first, uvec3 before, uvec3 states[RUN]) {
    uvec4 sums[QUADS];
    bool fits = true;
    UNROLLED(e, RUN) {
        uvec3 state = follow(before, states[e]);
        sums[e / 4][e % 4] = toElement(state);
        if (MAY_OVERFLOW) fits = fits && int(state.y) == int(state.x) >> 31;
        if (TO_STATES && first + e < p.terms) outChunks[at[OUT] + (first + e) * axisStride(0, OUT)] = toStored(state);
    }
    if (!TO_STATES) storeRun(ACCESS_OUT, at[OUT] + first * axisStride(0, OUT), axisStride(0, OUT), p.terms - first, sums);
    if (MAY_OVERFLOW) {
        if (!fits) reportFault(0);
    }
}

void main() {
    int lane = int(uint(threadIndex()) % LANES);
    uint item = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    at = int[](p.outAt, p.xAt, p.keysAt, p.carryAt, p.partAt, 0);
    // Spare threads repeat the last line, since all must take part in the exchange.
    locate(1, min(item, p.items - 1), at);
    uvec3 carry = NOTHING;
    if (CARRIES) {
        if (at[PART] > 0) carry = carries[at[CARRY]].xyz;
    }
    for (int start = 0; start < p.terms; start += LANES * RUN) {
        uvec3 states[RUN];
        load(start + lane * RUN, states);
        // total covers ever more lanes. before covers those of them that are below this one, if there are any.
        uvec3 total = states[RUN - 1], before = NOTHING;
        [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) {
            uvec3 other = uvec3(exchange(total.x, bit), 0, 0);
            if (ACCUMULATOR == IN_LONG) other.y = exchange(total.y, bit);
            if (KEYED) other.z = exchange(total.z, bit);
            bool isUpper = (lane & bit) != 0;
            if (isUpper) before = (lane & bit - 1) == 0 ? other : follow(other, before);
            total = follow(isUpper ? other : total, isUpper ? total : other);
        }
        if (!TOTALS) {
            if (item < p.items) store(start + lane * RUN, lane == 0 ? carry : follow(carry, before), states);
        }
        carry = extend(carry, total);
    }
    if (TOTALS) {
        if (item < p.items && lane == 0) outChunks[at[OUT]] = toStored(carry);
    }
}
