// Reduces a formula of several inputs over any axes: the first TERM_RANK of the table. The others are the results'.
//
// A thread takes a tile at a time, of ROWS runs. ALONG, a run is terms of one result, and axis 0 counts runs.
// Otherwise it is one term of neighbouring results, and axis TERM_RANK does. Rows are results along ROW_AXIS, which counts tiles.
// LANES threads share each tile's terms, and join their states at the end.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/common.glsl"

layout(constant_id = 10) const int TYPE_X = F32; // of the formula: F32 or I32
layout(constant_id = 12) const bool EXACT = false;
layout(constant_id = 20) const bool ALONG = true;
layout(constant_id = 21) const int TERM_RANK = 1;
layout(constant_id = 22) const int LANES = 1;
layout(constant_id = 23) const int ROWS = 1;
layout(constant_id = 24) const int ROW_AXIS = 0; // 0 if ROWS is 1
layout(constant_id = 25) const int STAYING = 0;  // for each input: it is the same in every row
layout(constant_id = 26) const int UNROLL = 1;   // tiles in flight
layout(constant_id = 27) const bool RAGGED = true; // p.width is no multiple of RUN
layout(constant_id = 28) const bool WHOLE = false; // states are i32
layout(constant_id = 29) const bool COMPENSATED = false; // a float sum is too long to be taken plainly

#define REPORT_BINDING 1
#define BINDINGS_SKIPPED 1
#include "include/output.glsl"
#include "include/inputs.glsl"

layout(push_constant) uniform ReduceFormulaPush {
    uint items, tiles;  // the sets of LANES threads, and the tiles of each
    int width, height;  // of the axes of the runs and of the rows
    uint alpha;
    int starts[MAX_OPERANDS];
    uint axes[17];
} p;

#include "include/axes.glsl"
#include "include/finish.glsl"

const bool WIDE = false;
#include "include/formula.glsl"

uint epilogue(uint x) {
    return EXACT ? finishInteger(extend(int(x))) : finishReal((WHOLE ? float(int(x)) : asFloat(x)) * asFloat(p.alpha));
}

#include "include/states.glsl"
#include "include/partners.glsl"
#include "include/rescale.glsl"

uint checkedEpilogue(uvec4 x) { return finishCheckedInteger(x); }

const int POSITION = INPUTS + 1; // it has no buffer: its place is an element's among its result's terms
const int RUN_AXIS = ALONG ? 0 : TERM_RANK, COLUMNS = ALONG ? 1 : RUN, SETS = THREADS / LANES;
const int STATES = ROWS * COLUMNS;
// A run's terms are first joined among themselves: a sum then rounds less, and a variance's counts are constants.
const bool BY_RUNS = !ALONG ? false : OPERATOR == VARIANCE ? true : IS_FLOAT_SUM;
const bool MANY_WORDS = STATES * LOOP_WORDS > 8; // a copy of the ending for each state would be slow to compile

int first[MAX_OPERANDS];
int rows = 1, columns = 1; // the results that exist
uvec4 states[STATES];
float scale = 1; // of their terms

const int MASKS = (STATES + 31) / 32;
uint overflowed[MASKS]; // a bit for each result that needs its terms scaled
shared bool anyOverflowed;

void locateResults(uint item) {
    UNROLLED(operand, OPERANDS) first[operand] = p.starts[operand];
    EACH_AXIS(axis, TERM_RANK) {
        int coordinate = peel(axis, item);
        if (axis == RUN_AXIS) {
            coordinate *= RUN;
            columns = RAGGED ? min(RUN, p.width - coordinate) : RUN;
        } else if (axis == ROW_AXIS) {
            coordinate *= ROWS;
            rows = min(ROWS, p.height - coordinate);
        }
        advance(axis, coordinate, first);
    }
}

// load fetches a tile, and returns its first position and the length of its runs. A row that does not exist repeats the last.
ivec2 load(uint tile, out uvec4 runs[ROWS][INPUTS][QUADS]) {
    int at[MAX_OPERANDS] = first, valid = columns;
    UNROLLED(axis, TERM_RANK) {
        int coordinate = peelBefore(TERM_RANK, axis, tile);
        if (axis == RUN_AXIS) {
            coordinate *= RUN;
            valid = RAGGED ? min(RUN, p.width - coordinate) : RUN;
        }
        advance(axis, coordinate, at);
    }
    UNROLLED(row, ROWS) {
#define LOAD(X) if (HOLDS_FOR(STAYING, X) && row > 0) UNROLLED(q, QUADS) runs[row][X - 1][q] = runs[0][X - 1][q]; \
        else LOAD_RUN(X)(ACCESS_OF(X), at[X] + min(row, rows - 1) * axisStride(ROW_AXIS, X), axisStride(RUN_AXIS, X), valid, runs[row][X - 1])
        EACH_INPUT(LOAD)
    }
    return ivec2(OPERANDS > POSITION ? at[POSITION] : 0, valid);
}

// take adds UNROLL tiles, LANES apart, to the states. One past the end repeats the last, and is left
// out by a choice: a second loop for the rest is slow to compile, and a branch would take the loads with it.
void take(uint tile) {
    uvec4 runs[UNROLL][ROWS][INPUTS][QUADS];
    ivec2 loaded[UNROLL];
    UNROLLED(u, UNROLL) loaded[u] = load(u == 0 ? tile : min(tile + u * LANES, p.tiles - 1), runs[u]);
    UNROLLED(u, UNROLL) UNROLLED(row, ROWS) {
        uvec4 values[QUADS], before[COLUMNS], terms[RUN];
        UNROLLED(column, COLUMNS) before[column] = states[row * COLUMNS + column];
        formulaOfRun(runs[u][row], values);
        UNROLLED(e, RUN) {
            int i = row * COLUMNS + e % COLUMNS;
            terms[e] = place(lift(scaledTerm(values[e / 4][e % 4], scale)), loaded[u].x + e * axisStride(RUN_AXIS, POSITION));
            bool isValid = !ALONG || !RAGGED || e < loaded[u].y;
            if (!BY_RUNS && isValid) states[i] = accumulate(states[i], terms[e]);
        }
        if (BY_RUNS) states[row] = accumulate(states[row], stateOfRun(terms, RAGGED ? loaded[u].y : RUN));
        bvec4 exists = bvec4(u == 0 || tile + u * LANES < p.tiles);
        UNROLLED(column, COLUMNS) states[row * COLUMNS + column] = mix(before[column], states[row * COLUMNS + column], exists);
    }
}

// takeAll makes the states those of all the thread's tiles. A compensated sum moves them to its totals every few tiles.
void takeAll(uint lane) {
    const uint tilesInBlock = 8;
    uvec4 totals[STATES];
    UNROLLED(i, STATES) states[i] = totals[i] = noElements();
    uint taken = 0;
    [[dont_unroll]] for (uint tile = lane; tile < p.tiles; tile += UNROLL * LANES) {
        if (COMPENSATED) {
            [[dont_flatten]] if (taken >= tilesInBlock) {
                UNROLLED(i, STATES) {
                    totals[i] = addBlock(totals[i], states[i]);
                    states[i] = noElements();
                }
                taken = 0;
            }
            taken += UNROLL;
        }
        take(tile);
    }
    if (COMPENSATED) UNROLLED(i, STATES) states[i] = addBlock(totals[i], states[i]);
}

uvec4 withLane(uvec4 state, int bit) { return accumulate(state, partnerOf(state, LOOP_WORDS, ALONG ? bit : bit * SETS)); }

bool hasResult(int index) { return index / COLUMNS < rows && index % COLUMNS < columns; }

// store leaves a result that has overflowed to the scaled pass, and the others to the first.
void store(int index, uvec4 state) {
    if (RESCALES) {
        uint mask = MASKS == 1 ? 0 : index / 32, bit = 1u << index % 32;
        if (scale == 1 && hasOverflowed(state)) overflowed[mask] |= bit;
        if (bool(overflowed[mask] & bit) == (scale == 1)) return;
        state = unscaled(state, scale);
    }
    int row = index / COLUMNS, column = index % COLUMNS;
    int at = first[OUT] + row * axisStride(ROW_AXIS, OUT) + column * axisStride(RUN_AXIS, OUT);
    if (TO_STATES) outChunks[at] = state;
    else storeOne(at, firstOutput(state));
}

// finishAll joins the lanes' states. Every thread must call it.
void finishAll(bool stores) {
    if (MANY_WORDS) {
        [[dont_unroll]] for (int i = 0; i < STATES; i++) {
            [[dont_unroll]] for (int bit = 1; bit < LANES; bit *= 2) states[0] = withLane(states[0], bit);
            if (stores && hasResult(i)) store(i, states[0]);
            UNROLLED(j, STATES - 1) states[j] = states[j + 1]; // an index that varies would put them in memory
        }
        return;
    }
    [[dont_unroll]] for (int bit = 1; bit < LANES; bit *= 2) UNROLLED(i, STATES) states[i] = withLane(states[i], bit);
    if (!stores) return; // as a block round the stores, this test costs short sums 6% on NVIDIA
    UNROLLED(i, STATES) if (hasResult(i)) store(i, states[i]);
}

// needsScaling reports whether to take the terms again. Threads that exchange states must all agree.
bool needsScaling() {
    uint bits = 0;
    UNROLLED(mask, MASKS) bits |= overflowed[mask];
    if (LANES == 1) return bits != 0;
    if (bits != 0) anyOverflowed = true;
    barrier();
    return anyOverflowed;
}

void main() {
    // Neighbouring threads take neighbouring runs.
    uint thread = threadIndex(), lane = ALONG ? thread % LANES : thread / SETS;
    uint item = groupIndex() * SETS + (ALONG ? thread / LANES : thread % SETS);
    if (RESCALES) UNROLLED(mask, MASKS) overflowed[mask] = 0;
    if (RESCALES && LANES > 1) {
        if (thread == 0) anyOverflowed = false;
        barrier();
    }
    // Spare threads repeat the last item, since all must take part in the exchange.
    locateResults(min(item, p.items - 1));
    [[dont_unroll]] while (true) {
        takeAll(lane);
        finishAll(item < p.items && lane == 0);
        if (!RESCALES || scale != 1 || !needsScaling()) return;
        scale = TERM_SCALE;
    }
}
