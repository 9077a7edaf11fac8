// Attention on KHR cooperative matrices. A subgroup keeps WM rows in fragments, and keys and values pass through shared memory.
//
// A fragment's elements have no coordinates, so each holds its own copy of its row's top, and a product with ones gives
// the total weights. Where coordinates are needed, they come from a fragment that was loaded with them.
#version 450
#pragma floats_only
#pragma reductions
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#ifdef MATRIX_REDUCTIONS
#extension GL_NV_cooperative_matrix2 : require
#else
#extension GL_KHR_shader_subgroup_vote : require
#endif
#include "include/attention.glsl"
#include "include/matrix.glsl"

layout(constant_id = 21) const int BM = 64; // a workgroup's rows
layout(constant_id = 22) const int BN = 64; // keys in a slab
layout(constant_id = 23) const int WM = 16; // a subgroup's rows
layout(constant_id = 27) const bool AHEAD = false; // the next keys and the next values are in flight together
const int ROWS = WM / FM, KEY_TILES = BN / FN, VALUE_TILES = COLUMNS / FN;

// The top's own weight is 2^LIFT, so that f16 holds weights far below it.
const float LIFT = 7;

const int EXIT_COLUMNS = SMALLER(LOWEST_BIT(COLUMNS), 32), EXIT_PITCH = EXIT_COLUMNS / 4 + 1;
const int KEY_CELLS = BN * (WIDTH / PER_CHUNK | 1), LOOP_CELLS = KEY_CELLS + BN * (COLUMNS / PER_CHUNK | 1);
shared uvec4 cells[LARGER(LARGER(BM * (WIDTH / PER_CHUNK | 1), LOOP_CELLS), BM / WM * FM * EXIT_PITCH)];
shared uvec4 spotCells[FM * FN / 4]; // each element's row * FN + column
shared Row rows[BM];

#define NAME q
#define ACCESS ACCESS_Q
#define LINES BM
#define CHUNKS (WIDTH / PER_CHUNK)
#define EXIST p.width
#define STRIDE p.qColumn
#define FIRST 0
#define BASE 0
#define LINE_AT(line) rows[line].qAt
#include "include/attention_slab.glsl"
#define NAME k
#define ACCESS ACCESS_K
#define LINES BN
#define CHUNKS (WIDTH / PER_CHUNK)
#define EXIST p.width
#define STRIDE p.kColumn
#define FIRST 0
#define BASE 0
#define LINE_AT(line) (at[K] + min(line, keyEnd - 1) * p.kKey)
#include "include/attention_slab.glsl"
#define NAME v
#define ACCESS ACCESS_V
#define LINES BN
#define CHUNKS (COLUMNS / PER_CHUNK)
#define EXIST p.columns
#define STRIDE p.vColumn
#define FIRST firstColumn
#define BASE KEY_CELLS
#define LINE_AT(line) (at[V] + min(line, keyEnd - 1) * p.vKey)
#include "include/attention_slab.glsl"

int ownRow; // the subgroup's first
FragmentA queries[ROWS * WIDTH / FK];
FragmentSum scores[ROWS * KEY_TILES], sums[ROWS * VALUE_TILES], tops[ROWS], totals[ROWS];
#define QUERY(i, step) queries[(i) * (WIDTH / FK) + (step)]
#define SCORE(i, j) scores[(i) * KEY_TILES + (j)]
#define SUM(i, j) sums[(i) * VALUE_TILES + (j)]
#define EACH_ELEMENT(e) UNROLLED(e, tops[0].length())

FragmentSum loadSpots() {
    FragmentSum spots;
    coopMatLoad(spots, spotCells, 0, FN / 4, BY_ROWS);
    return spots;
}
int rowOf(int i, float spot) { return ownRow + i * FM + int(uint(spot) / FN); }
int columnOf(int j, float spot) { return j * FN + int(uint(spot) % FN); }

float largestScore(int i, int e) {
    float largest = SCORE(i, 0)[e];
    UNROLLED(j, KEY_TILES - 1) largest = max(largest, SCORE(i, j + 1)[e]);
    return largest;
}

// raiseTops gives a row of fragments tops that are no lower.
void raiseTops(int i, FragmentSum higher) {
    FragmentSum factors = FragmentSum(0);
    EACH_ELEMENT(e) factors[e] = exp2((tops[i][e] - higher[e]) * rate());
    tops[i] = higher;
    totals[i] *= factors;
    UNROLLED(j, VALUE_TILES) SUM(i, j) *= factors;
}

// Each of these gives startTops, followScores, keepWeights and weightsAt.
#ifdef MATRIX_REDUCTIONS
#include "include/attention_reductions.glsl"
#else
#include "include/attention_spots.glsl"
#endif

void multiplyKeys() {
    UNROLLED(n, ROWS * KEY_TILES) scores[n] = FragmentSum(0);
    UNROLLED(step, WIDTH / FK) UNROLLED(j, KEY_TILES) {
        FragmentB keys;
        coopMatLoad(keys, cells, kCell(j * FN, step * FK), kPitch, BY_COLUMNS);
        UNROLLED(i, ROWS) SCORE(i, j) = coopMatMulAdd(QUERY(i, step), keys, SCORE(i, j));
    }
}

void finishScores(int first) {
    FragmentSum spots = loadSpots();
    UNROLLED(i, ROWS) EACH_ELEMENT(e) {
        Row row = rows[rowOf(i, spots[e])];
        UNROLLED(j, KEY_TILES) SCORE(i, j)[e] = score(SCORE(i, j)[e], row.maskAt, row.end, first + columnOf(j, spots[e]));
    }
}

void weighScores() {
    UNROLLED(i, ROWS) UNROLLED(j, KEY_TILES) EACH_ELEMENT(e) SCORE(i, j)[e] = exp2(fma(SCORE(i, j)[e] - tops[i][e], rate(), LIFT));
    keepWeights();
}

void addValues() {
    UNROLLED(step, BN / FK) {
        FragmentA factors[ROWS];
        UNROLLED(i, ROWS) {
            factors[i] = weightsAt(i, step);
            totals[i] = coopMatMulAdd(factors[i], FragmentB(1), totals[i]);
        }
        UNROLLED(j, VALUE_TILES) {
            FragmentB values;
            coopMatLoad(values, cells, vCell(step * FK, j * FN), vPitch, BY_ROWS);
            UNROLLED(i, ROWS) SUM(i, j) = coopMatMulAdd(factors[i], values, SUM(i, j));
        }
    }
}

void takeSlab(int first, bool needsFinishing) {
    kStash(false);
    if (AHEAD) kFetch(first + BN);
    else vFetch(first);
    barrier();
    multiplyKeys();
    if (needsFinishing) finishScores(first);
    followScores();
    weighScores();
    vStash(false);
    if (AHEAD) vFetch(first + BN);
    else kFetch(first + BN);
    barrier();
    addValues();
}

void takeKeys() {
    // The first row sees the fewest.
    int seenByAll = min(rows[0].end, keyEnd), first = keyStart;
    if (!SCALED) for (; first + BN <= seenByAll; first += BN) takeSlab(first, false);
    for (; first < keyEnd; first += BN) takeSlab(first, true);
}

void prepare() {
    for (int row = int(gl_LocalInvocationIndex); row < BM; row += THREADS) rows[row] = findRow(row);
    startTops();
    for (int cell = int(gl_LocalInvocationIndex); cell < spotCells.length(); cell += THREADS) spotCells[cell] = asBits(4 * cell + vec4(0, 1, 2, 3));
    barrier();
    qFetch(0);
    if (keyStart < keyEnd) {
        kFetch(keyStart);
        if (AHEAD) vFetch(keyStart);
    }
    qStash(true);
    barrier();
    UNROLLED(i, ROWS) {
        UNROLLED(step, WIDTH / FK) coopMatLoad(QUERY(i, step), cells, qCell(ownRow + i * FM, step * FK), qPitch, BY_ROWS);
        UNROLLED(j, VALUE_TILES) SUM(i, j) = FragmentSum(0);
        tops[i] = FragmentSum(LOWEST_TOP);
        totals[i] = FragmentSum(0);
    }
    barrier();
}

void takeMeans() {
    FragmentSum spots = loadSpots();
    UNROLLED(i, ROWS) EACH_ELEMENT(e) {
        int row = rowOf(i, spots[e]);
        if (columnOf(0, spots[e]) == 0 && firstRow + row < p.rows) emitSummary(rows[row].outAt, tops[i][e], totals[i][e]);
        float factor = perWeight(totals[i][e]);
        UNROLLED(j, VALUE_TILES) SUM(i, j)[e] *= factor;
    }
}

// emitMeans takes the subgroup's results through cells, FM by EXIT_COLUMNS at a time, so that whole runs are stored.
void emitMeans() {
    const int perRow = COLUMNS / EXIT_COLUMNS, fragments = EXIT_COLUMNS / FN, rowRuns = EXIT_COLUMNS / RUN;
    int base = int(gl_SubgroupID) * FM * EXIT_PITCH;
    for (int piece = 0; piece < ROWS * perRow; piece++) {
        // An index that was not constant would keep the sums in memory.
        UNROLLED(n, ROWS * perRow) if (n == piece) UNROLLED(j, fragments) coopMatStore(sums[n * fragments + j], cells, base + j * FN / 4, EXIT_PITCH, BY_ROWS);
        syncSubgroup();
        UNROLLED(turn, CEIL_DIV(FM * rowRuns, SUBGROUP)) {
            uint r = gl_SubgroupInvocationID + turn * SUBGROUP;
            int row = ownRow + piece / perRow * FM + int(r / rowRuns);
            if (r >= FM * rowRuns || firstRow + row >= p.rows) continue;
            uvec4 run[QUADS];
            UNROLLED(quad, QUADS) run[quad] = cells[base + r / rowRuns * EXIT_PITCH + r % rowRuns * QUADS + quad];
            emit(rows[row].outAt, piece % perRow * EXIT_COLUMNS + int(r % rowRuns) * RUN, run);
        }
        syncSubgroup();
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    start(BM, BN);
    ownRow = int(gl_SubgroupID) * WM;
    prepare();
    takeKeys();
    barrier();
    takeMeans();
    emitMeans();
}
