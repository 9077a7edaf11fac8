// Reduces rows whose elements lie side by side. LANES threads share ROWS rows, and combine their states.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/reduce.glsl"
#include "include/partners.glsl"

layout(constant_id = 20) const int LANES = 32;
layout(constant_id = 21) const int ROWS = 1;

uvec4 states[ROWS];
int rows[ROWS];

void takeRun(int k, int valid) {
    uvec4 x[ROWS][QUADS];
    if (!FROM_STATES) UNROLLED(i, ROWS) xRun(ACCESS_X, rows[i] + k * p.stride, p.stride, valid, x[i]);
    // Terms go outermost, so that the rows share one test of each: narrow types run up to twice as fast.
    uvec4 terms[ROWS][RUN];
    UNROLLED(e, RUN) UNROLLED(i, ROWS) {
        if (e < valid) {
            terms[i][e] = termOf(k + e, x[i][e / 4][e % 4], rows[i] + (k + e) * p.stride);
            if (!IS_FLOAT_SUM) states[i] = combine(states[i], terms[i][e]);
        }
    }
    if (IS_FLOAT_SUM) UNROLLED(i, ROWS) states[i] = addBlock(states[i], stateOfRun(terms[i], valid));
}

void main() {
    int lane = int(uint(threadIndex()) % LANES);
    uint item = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    // Spare threads repeat the last item, since all must take part in the exchange.
    int results = locateResults(min(item, p.items - 1), ROWS);
    UNROLLED(i, ROWS) {
        rows[i] = first[X] + min(i, results - 1) * axisStride(0, X);
        states[i] = noElements();
    }

    int k = lane * RUN;
    for (; k + RUN <= p.terms; k += LANES * RUN) takeRun(k, RUN);
    if (k < p.terms) takeRun(k, p.terms - k);

    // Every lane ends with every row's state, and each keeps a different one to store.
    const int TURNS = CEIL_DIV(ROWS, LANES);
    uvec4 kept[TURNS];
    UNROLLED(i, ROWS) {
        uvec4 state = states[i];
        [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) state = combine(state, partnerOf(state, WORDS, bit));
        if (i % LANES == 0 || i % LANES == lane) kept[i / LANES] = state;
    }
    UNROLLED(turn, TURNS) {
        int row = turn * LANES + lane;
        if (item < p.items && row < results) store(row, kept[turn]);
    }
}
