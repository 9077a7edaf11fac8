// A few rows by a matrix of blocks, in f32. A workgroup has ROWS rows of A; LANES threads of a subgroup share COLUMNS lines of B.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/product.glsl"
#include "include/lanes.glsl"
#define WORDS bWords
#define CHUNKS bChunks
#include "include/blocks.glsl"

layout(constant_id = 20) const int LANES = 32;
layout(constant_id = 21) const int ROWS = 1;
layout(constant_id = 22) const int COLUMNS = 1;
layout(constant_id = 23) const int BAND = 8;

// Where few rows share a weight, it is cheaper to scale their sums than to scale it.
const bool SCALES_SUMS = !HAS_MINIMUMS && ROWS <= 2;
const int OCTETS_A_SCALE = BLOCKS == Q6_K ? 1 : UNIT / OCTET;

int lane;
float sums[ROWS][COLUMNS], unscaled[ROWS][COLUMNS];
#define TOTAL(result) sums[(result) / COLUMNS][(result) % COLUMNS]
int aRows[ROWS], bLines[COLUMNS];

// A lane's terms are a whole unit from the next one's, which is slow for a GPU's cache. So there
// they pass through shared memory, where a spare cell spreads them over the banks.
const int UNIT_CELLS = UNIT / 4 + 1;
shared uvec4 cells[ON_GPU ? ROWS * LANES * UNIT_CELLS : 1];

// stage shares the terms of A for the lanes' units from first. Beyond the end they are zeros.
void stage(int first) {
    const int octets = LANES * UNIT / OCTET, turns = CEIL_DIV(octets, THREADS);
    uvec4 held[ROWS][turns][QUADS];
    UNROLLED(turn, turns) UNROLLED(i, ROWS) {
        int k = first * UNIT + (turn * THREADS + int(gl_LocalInvocationIndex)) * OCTET;
        aRun(ALIGNED, aRows[i] + storedTerm(min(k, p.k - OCTET)), 1, RUN, held[i][turn]);
    }
    barrier();
    UNROLLED(turn, turns) UNROLLED(i, ROWS) UNROLLED(quad, QUADS) {
        uint octet = turn * THREADS + gl_LocalInvocationIndex, cell = (i * LANES + octet / 4) * UNIT_CELLS + octet % 4 * QUADS + quad;
        if (octets % THREADS == 0 || octet < octets) cells[cell] = first * UNIT + octet * OCTET < p.k ? held[i][turn][quad] : uvec4(0);
    }
    barrier();
}

void addUnits(int first) {
    int number = min(first + lane, p.k / UNIT - 1);
    Packed raw[COLUMNS];
    UNROLLED(j, COLUMNS) raw[j] = fetchUnit(bLines[j], number);
    if (ON_GPU) stage(first);
    Unit units[COLUMNS];
    UNROLLED(j, COLUMNS) units[j] = unpackUnit(raw[j], bLines[j], number);
    UNROLLED(octet, UNIT / OCTET) {
        uvec4 terms[ROWS][QUADS];
        UNROLLED(i, ROWS) {
            if (ON_GPU) UNROLLED(quad, QUADS) terms[i][quad] = cells[(i * LANES + lane) * UNIT_CELLS + octet * QUADS + quad];
            else aRun(ALIGNED, aRows[i] + storedTerm(number * UNIT) + storedTerm(octet * OCTET), 1, RUN, terms[i]);
        }
        UNROLLED(j, COLUMNS) UNROLLED(i, ROWS) {
            float sum = !SCALES_SUMS ? sums[i][j] : octet % OCTETS_A_SCALE == 0 ? 0 : unscaled[i][j];
            UNROLLED(quad, QUADS) {
                vec4 weights = SCALES_SUMS ? quantsOf(units[j], 2 * octet + quad) : weightsOf(units[j], 2 * octet + quad);
                UNROLLED(e, 4) sum = fma(weights[e], asFloat(terms[i][quad][e]), sum);
            }
            if (!SCALES_SUMS) sums[i][j] = sum;
            else if ((octet + 1) % OCTETS_A_SCALE == 0) sums[i][j] = fma(sum, units[j].scales[octet], sums[i][j]);
            else unscaled[i][j] = sum;
        }
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    lane = int(uint(threadIndex()) % LANES);
    int team = int(uint(threadIndex()) / LANES);
    ivec2 corner = locateBanded(groupIndex(), BAND) * ivec2(ROWS, THREADS / LANES * COLUMNS);
    corner.y += team * COLUMNS;
    UNROLLED(i, ROWS) aRows[i] = at[A] + min(corner.x + i, p.m - 1) * p.aM;
    UNROLLED(j, COLUMNS) bLines[j] = at[B] + min(corner.y + j, p.n - 1) * p.bN;
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) sums[i][j] = 0;
    for (int first = 0; first + (ON_GPU ? 0 : lane) < p.k / UNIT; first += LANES) addUnits(first);

    // Every lane ends with every total, and each keeps a different one to store.
    const int RESULTS = ROWS * COLUMNS, TURNS = CEIL_DIV(RESULTS, LANES);
    [[dont_unroll]] for (int bit = 1; bit < LANES; bit *= 2) UNROLLED(r, RESULTS) TOTAL(r) += exchangeNearby(TOTAL(r), bit);
    uint kept[TURNS];
    UNROLLED(r, RESULTS) if (r % LANES == 0 || r % LANES == lane) kept[r / LANES] = asBits(TOTAL(r));
    UNROLLED(turn, TURNS) {
        uint r = turn * LANES + lane;
        int m = corner.x + int(r / COLUMNS), n = corner.y + int(r % COLUMNS);
        if (r < RESULTS && m < p.m && n < p.n) storeOne(at[OUT] + m * p.outM + n * p.outN, epilogue(kept[turn], at, m, n));
    }
}
