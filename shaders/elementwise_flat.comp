// An elementwise operation that cuts a dense output, of p.width elements, into aligned runs whatever its rows,
// so that short and odd ones still move 16 bytes at a time. A STRIDED input is gathered, and any other is in one piece.
//
// Finding where a run's elements lie costs more than moving them, so with STEPPING a thread does it once, and
// then steps along one axis. A step is a period of the output, which is whole grains, and spill.inputSteps of the inputs.
// That holds within a block, of p.height elements, which is one pass along the axis.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"
#include "include/bands.glsl"

layout(constant_id = 20) const bool MANY_ROWS = false; // a run may meet more than two
layout(constant_id = 21) const int UNROLL = 1;         // steps in flight
layout(constant_id = 22) const bool STEPPING = false;
layout(constant_id = 23) const int STAYING = 0;        // for each input: it does not vary along that axis, and is loaded once
layout(constant_id = 25) const int GRAIN_RUNS = 2;     // in a sector, or in what a subgroup stores at once
// For each STRIDED input, its Access within a row, where that is quicker than gathering. Not with MANY_ROWS.
layout(constant_id = 26) const int ROW_ACCESSES = 0;

int places[INPUTS][RUN]; // of each element
int inFirstRow;          // how many of them are, if not MANY_ROWS

// walk finds the places of the run that starts at a flat index, with no division after the first.
void walk(uint index, int valid) {
    int at[MAX_OPERANDS];
    findStarts(at);
    if (!MANY_ROWS) {
        int next[MAX_OPERANDS] = at, column = peel(0, index), size = int(axisSize(0));
        locate(1, index, at);
        locate(1, index + 1, next);
        advance(0, column, at);
        advance(0, column - size, next);
        inFirstRow = size - column;
        UNROLLED(e, RUN) {
            int i = e == 0 ? 0 : min(e, valid - 1);
#define PLACE_IN_ROWS(X) places[X - 1][e] = (e == 0 || i < inFirstRow ? at[X] : next[X]) + i * axisStride(0, X)
            EACH_INPUT(PLACE_IN_ROWS)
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
#define PLACE(X) places[X - 1][e] = at[X]
        EACH_INPUT(PLACE)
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

// spread fills a run with one value for each of its two rows.
void spread(uint first, uint second, out uvec4 run[QUADS]) {
    UNROLLED(e, RUN) run[e / 4][e % 4] = e == 0 || e < inFirstRow ? first : second;
}

// load fetches the runs, so many steps on, of the inputs that stay or else of the others.
void load(bool staying, int step, int valid, inout uvec4 runs[INPUTS][QUADS]) {
#define LOAD(X) if (HOLDS_FOR(STAYING, X) == staying) { \
        int offset = STEPPING ? step * spill.inputSteps[(X - 1) / 4][(X - 1) % 4] : 0; \
        int first = places[X - 1][0] + offset; \
        if (ACCESS_OF(X) != STRIDED) LOAD_RUN(X)(ACCESS_OF(X), first, 1, valid, runs[X - 1]); \
        else if (OF_INPUT(ROW_ACCESSES, X) == REPEATED) spread(LOAD_ONE(X)(first), LOAD_ONE(X)(places[X - 1][RUN - 1] + offset), runs[X - 1]); \
        else if (OF_INPUT(ROW_ACCESSES, X) == SHIFTED && inFirstRow >= RUN) LOAD_RUN(X)(SHIFTED, first, 1, RUN, runs[X - 1]); \
        else UNROLLED(e, RUN) runs[X - 1][e / 4][e % 4] = LOAD_ONE(X)(places[X - 1][e] + offset); \
    }
    EACH_INPUT(LOAD)
}

// runsOf returns the flat index of an item's first run, and how many it has.
// The grain that holds a block's last element may reach into the next block, so its runs are items of their own, after the inner ones.
ivec2 runsOf(uint item) {
    if (!STEPPING) return ivec2(item * RUN, 1);
    const int grain = GRAIN_RUNS * RUN;
    bool isInner = item < spill.innerItems;
    uint period = divide(item, spill.periodRuns, spill.periodReciprocal), edge = item - spill.innerItems;
    uint block = isInner ? divide(period, spill.batches, spill.batchesReciprocal) : edge / GRAIN_RUNS;
    int start = int(block) * p.height, end = (start + p.height - 1) & -grain;
    if (!isInner) {
        int first = end + int(edge % GRAIN_RUNS) * RUN;
        return ivec2(first, first < p.width ? 1 : 0);
    }
    uint batch = period - block * spill.batches, run = item - period * spill.periodRuns;
    int first = ((start + grain - 1) & -grain) + int(batch * spill.steps * spill.periodRuns + run) * RUN;
    uint periodsLeft = divide(uint(max(end - first, 0)) / RUN + spill.periodRuns - 1, spill.periodRuns, spill.periodReciprocal);
    return ivec2(first, min(int(periodsLeft), spill.steps));
}

void main() {
    uint item = workOfGroup() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    ivec2 runs = runsOf(item);
    int first = runs.x, count = runs.y, valid = min(RUN, p.width - first);
    if (count == 0) return;
    walk(first, valid);

    uvec4 kept[INPUTS][QUADS];
    if (STAYING != 0) load(true, 0, valid, kept);
    if (HELD > 0) hoistRun(kept);
    for (int step = 0; step < count; step += UNROLL) {
        // All loads come before any store, so that they are in flight together.
        uvec4 runs[UNROLL][INPUTS][QUADS], results[QUADS];
        UNROLLED(u, UNROLL) {
            if (STAYING != 0) UNROLLED(i, INPUTS) UNROLLED(q, QUADS) runs[u][i][q] = kept[i][q];
            load(false, min(step + u, count - 1), valid, runs[u]);
        }
        UNROLLED(u, UNROLL) {
            applyRun(runs[u], results);
            int to = p.outAt + first + (STEPPING ? (step + u) * int(spill.periodRuns) * RUN : 0);
            // Only the output's last run can be short, and that is its item's only one.
            if (step + u < count) storeRun(ALIGNED, to, 1, u == 0 ? valid : RUN, results);
        }
    }
}
