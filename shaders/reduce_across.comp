// Each thread reduces a run of neighbouring lines by itself, with no barriers. It takes any strides.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/reduce.glsl"

layout(constant_id = 20) const int UNROLL = 4;           // terms in flight
layout(constant_id = 21) const int ACCESS_OUT = STRIDED; // ALIGNED also promises whole runs of one output

const int LINES = FROM_STATES ? 1 : RUN; // one state fills a load

uvec4 states[LINES];
int results;

void takeTerms(int k, int terms) {
    uvec4 x[UNROLL][QUADS];
    int across = axisStride(0, X);
    if (!FROM_STATES) UNROLLED(u, terms) xRun(ACCESS_X, first[X] + (k + u) * p.stride, across, results, x[u]);
    uvec4 blocks[LINES];
    UNROLLED(u, terms) UNROLLED(e, LINES) {
        uvec4 term = termOf(k + u, x[u][e / 4][e % 4], first[X] + (k + u) * p.stride + min(e, results - 1) * across);
        if (!IS_FLOAT_SUM) states[e] = combine(states[e], term);
        else if (u == 0) blocks[e] = term;
        else blocks[e] = combine(blocks[e], term);
    }
    if (IS_FLOAT_SUM) UNROLLED(e, LINES) states[e] = addBlock(states[e], blocks[e]);
}

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    results = locateResults(item, LINES);
    UNROLLED(e, LINES) states[e] = noElements();

    int k = 0;
    for (; k + UNROLL <= p.terms; k += UNROLL) takeTerms(k, UNROLL);
    if (UNROLL > 1) for (; k < p.terms; k++) takeTerms(k, 1);

    if (ACCESS_OUT != ALIGNED) {
        UNROLLED(e, LINES) if (e < results) store(e, states[e]);
        return;
    }
    uvec4 run[QUADS];
    UNROLLED(e, LINES) {
        turnTo(e);
        run[e / 4][e % 4] = firstOutput(states[e]);
    }
    storeRun(ALIGNED, first[OUT], 1, RUN, run);
}
