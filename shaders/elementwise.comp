// An elementwise operation, a run of up to 16 elements at a time.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"

// WITHIN_ROWS keeps each run inside the innermost axis, which then counts runs, and p.width is
// its length. The other walks cut the flattened output, of p.width elements, into runs, so that
// short and odd rows still move 16 bytes at a time; a STRIDED operand then follows the rows.
layout(constant_id = 20) const int WALK = WITHIN_ROWS;
layout(constant_id = 21) const int UNROLL = 1;

// walk finds both inputs' positions for each element of a run, with no division after the first.
void walk(uint index, int valid, out ivec2 places[RUN]) {
    int at[MAX_OPERANDS] = int[](0, p.aAt, p.bAt, 0, 0, 0);
    if (WALK == TWO_ROWS) {
        int next[MAX_OPERANDS] = at, column = peel(0, index), size = int(axisSize(0));
        locate(1, index, at);
        locate(1, index + 1, next);
        advance(0, column, at);
        advance(0, column - size, next);
        UNROLLED(e, RUN) {
            int i = min(e, valid - 1);
            places[e] = (column + i < size ? ivec2(at[A], at[B]) : ivec2(next[A], next[B])) + i * ivec2(axisStride(0, A), axisStride(0, B));
        }
        return;
    }
    int left[RANK];
    EACH_AXIS(axis, 0) {
        int coordinate = peel(axis, index);
        advance(axis, coordinate, at);
        left[axis] = int(axisSize(axis)) - coordinate;
    }
    UNROLLED(e, RUN) {
        places[e] = ivec2(at[A], at[B]);
        bool carry = e + 1 < valid;
        EACH_AXIS(axis, 0) {
            int steps = int(carry), size = int(axisSize(axis));
            left[axis] -= steps;
            carry = axis < RANK - 1 && left[axis] == 0;
            if (carry) left[axis] = size;
            advance(axis, carry ? 1 - size : steps, at);
        }
    }
}

// load fetches one item's inputs, and returns its output's position and its length.
ivec2 load(uint item, out uvec4 a[QUADS], out uvec4 b[QUADS]) {
    int at[MAX_OPERANDS] = int[](p.outAt, p.aAt, p.bAt, 0, 0, 0), first = int(item) * RUN;
    if (WALK == WITHIN_ROWS) {
        first = peel(0, item) * RUN;
        advance(0, first, at);
        locate(1, item, at);
    } else {
        at[OUT] += first;
        if (ACCESS_A != REPEATED) at[A] += first;
        if (ACCESS_B != REPEATED) at[B] += first;
    }
    int valid = min(RUN, p.width - first);
    ivec2 places[RUN];
    if (WALK != WITHIN_ROWS) walk(first, valid, places);

    if (TYPE_A == ABSENT) {
    } else if (WALK != WITHIN_ROWS && ACCESS_A == STRIDED) {
        UNROLLED(e, RUN) a[e / 4][e % 4] = aOne(places[e].x);
    } else {
        aRun(ACCESS_A, at[A], axisStride(0, A), valid, a);
    }
    if (TYPE_B == ABSENT) {
    } else if (WALK != WITHIN_ROWS && ACCESS_B == STRIDED) {
        UNROLLED(e, RUN) b[e / 4][e % 4] = bOne(places[e].y);
    } else {
        bRun(ACCESS_B, at[B], axisStride(0, B), valid, b);
    }
    return ivec2(at[OUT], valid);
}

void main() {
    uint first = groupIndex() * (THREADS * UNROLL) + gl_LocalInvocationIndex;
    if (first >= p.items) return;
    // All loads come before any store, so that they are in flight together.
    uvec4 a[UNROLL][QUADS], b[UNROLL][QUADS];
    ivec2 place[UNROLL];
    UNROLLED(u, UNROLL) place[u] = load(first + u * THREADS < p.items ? first + u * THREADS : first, a[u], b[u]);
    UNROLLED(u, UNROLL) {
        applyRun(a[u], b[u]);
        if (first + u * THREADS < p.items) storeRun(ACCESS_OUT, place[u].x, axisStride(0, OUT), place[u].y, a[u]);
    }
}
