// A matrix whose rows lie along k, by a few columns. LANES threads share ROWS rows, and add up their parts.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/product.glsl"
#include "include/lanes.glsl"

layout(constant_id = 20) const int LANES = 32;
layout(constant_id = 21) const int ROWS = 1;
layout(constant_id = 22) const int COLUMNS = 1;
layout(constant_id = 23) const int ACCESS_A = STRIDED;
layout(constant_id = 24) const int ACCESS_B = STRIDED;

uint sums[ROWS][COLUMNS];
int aRows[ROWS], bColumns[COLUMNS];

void accumulate(ivec2 stretch, int k, int valid) {
    uvec4 a[ROWS][QUADS], b[QUADS];
    UNROLLED(i, ROWS) aRun(ACCESS_A, aRows[i] + stretch.x + k * p.aK, p.aK, valid, a[i]);
    UNROLLED(j, COLUMNS) {
        bRun(ACCESS_B, bColumns[j] + stretch.y + k * p.bK, p.bK, valid, b);
        UNROLLED(i, ROWS) UNROLLED(e, RUN) {
            if (e < valid) sums[i][j] = addProduct(sums[i][j], aFactor(a[i][e / 4])[e % 4], bFactor(b[e / 4])[e % 4]);
        }
    }
}

// addStretch takes the terms from the given offsets in A and B.
void addStretch(ivec2 stretch, int lane) {
    int k = lane * RUN, terms = stretchLength();
    for (; k + RUN <= terms; k += LANES * RUN) accumulate(stretch, k, RUN);
    if (k < terms) accumulate(stretch, k, terms - k);
}

void main() {
    int lane = int(uint(threadIndex()) % LANES);
    uint item = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    // Spare threads repeat the last item, since all must take part in the exchange.
    ivec2 corner = locateTile(min(item, p.items - 1)) * ivec2(ROWS, COLUMNS);
    UNROLLED(i, ROWS) aRows[i] = at[A] + min(corner.x + i, p.m - 1) * p.aM;
    UNROLLED(j, COLUMNS) bColumns[j] = at[B] + min(corner.y + j, p.n - 1) * p.bN;
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) sums[i][j] = 0;

    if (SUM_RANK == 0) addStretch(ivec2(0), lane);
    else for (int first = 0; first < p.k; first += stretchLength()) addStretch(ivec2(termAt(A, first), termAt(B, first)), lane);

    // Every lane ends with every total, and each keeps a different one to store.
    const int RESULTS = ROWS * COLUMNS, TURNS = CEIL_DIV(RESULTS, LANES);
    uint kept[TURNS];
    UNROLLED(r, RESULTS) {
        uint sum = sums[r % ROWS][r / ROWS];
        [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) sum = addSums(sum, exchange(sum, bit));
        if (r % LANES == 0 || r % LANES == lane) kept[r / LANES] = sum;
    }
    UNROLLED(turn, TURNS) {
        uint r = turn * LANES + lane;
        int m = corner.x + int(r % ROWS), n = corner.y + int(r / ROWS);
        if (item < p.items && r < RESULTS && m < p.m && n < p.n) storeOne(at[OUT] + m * p.outM + n * p.outN, epilogue(kept[turn], at, m, n));
    }
}
