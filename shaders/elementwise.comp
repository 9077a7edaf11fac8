// An elementwise operation, in runs of up to 16 elements that stay inside the innermost axis.
// That axis counts runs in the table, and p.width is its length.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"

layout(constant_id = 21) const int UNROLL = 1;

// load fetches one item's inputs, and returns its output's position and its length.
ivec2 load(uint item, out uvec4 a[QUADS], out uvec4 b[QUADS]) {
    int at[MAX_OPERANDS] = int[](p.outAt, p.aAt, p.bAt, 0, 0, 0), first = peel(0, item) * RUN;
    advance(0, first, at);
    locate(1, item, at);
    int valid = min(RUN, p.width - first);
    if (TYPE_A != ABSENT) aRun(ACCESS_A, at[A], axisStride(0, A), valid, a);
    if (TYPE_B != ABSENT) bRun(ACCESS_B, at[B], axisStride(0, B), valid, b);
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
