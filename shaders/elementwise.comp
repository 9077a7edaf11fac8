// An elementwise operation, in runs of up to 16 elements that stay inside the innermost axis.
// That axis counts runs in the table, and p.width is its length.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"
#include "include/bands.glsl"

layout(constant_id = 21) const int UNROLL = 1;

// load fetches one item's inputs, and returns its output's position and its length.
ivec2 load(uint item, out uvec4 runs[INPUTS][QUADS]) {
    int at[MAX_OPERANDS], first = peel(0, item) * RUN;
    findStarts(at);
    advance(0, first, at);
    locate(1, item, at);
    int valid = min(RUN, p.width - first);
#define LOAD(X) LOAD_RUN(X)(ACCESS_OF(X), at[X], axisStride(0, X), valid, runs[X - 1])
    EACH_INPUT(LOAD)
    return ivec2(at[OUT], valid);
}

void main() {
    uint first = workOfGroup() * (THREADS * UNROLL) + gl_LocalInvocationIndex;
    if (first >= p.items) return;
    // All loads come before any store, so that they are in flight together.
    uvec4 runs[UNROLL][INPUTS][QUADS], results[QUADS];
    ivec2 place[UNROLL];
    UNROLLED(u, UNROLL) place[u] = load(first + u * THREADS < p.items ? first + u * THREADS : first, runs[u]);
    UNROLLED(u, UNROLL) {
        applyRun(runs[u], results);
        if (first + u * THREADS < p.items) storeRun(ACCESS_OUT, place[u].x, axisStride(0, OUT), place[u].y, results);
    }
}
