// A product in register tiles of TM rows by one run, read straight from memory, with no barriers.
// It takes any strides, and serves few rows by a wide matrix, small matrices, and CPU drivers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/product.glsl"
#include "include/lanes.glsl"

layout(constant_id = 20) const int TM = 4;
layout(constant_id = 21) const int UNROLL = 4;        // steps of k in flight
layout(constant_id = 22) const bool A_VECTOR = false; // A is read in aligned quads along k
layout(constant_id = 23) const int ACCESS_B = STRIDED;
// A workgroup takes one tile, a run to each thread. A CPU driver then sees that all
// lanes want the same element of A, and loads it once.
layout(constant_id = 24) const bool SHARED_ROWS = false;
// Or, where the workgroup is one subgroup, each thread loads a different row and shares it.
layout(constant_id = 25) const bool DEAL_ROWS = false;

uvec4 sums[TM][QUADS];
int aRows[TM], bColumn, valid, aStretch, bStretch;

// A CPU has few registers, so each row of sums takes all its steps while it is in them.
void accumulate(int k, int steps, bool quads) {
    uvec4 a, b[UNROLL][QUADS];
    UNROLLED(u, steps) bRun(ACCESS_B, bColumn + bStretch + (k + u) * p.bK, p.bN, valid, b[u]);
    UNROLLED(u, steps) UNROLLED(q, QUADS) b[u][q] = bFactor(b[u][q]);
#ifdef EXTENDED
    if (DEAL_ROWS) {
        UNROLLED(hand, TM / THREADS) {
            uint dealt[UNROLL];
            UNROLLED(u, steps) dealt[u] = aFactor(uvec4(aOne(aRows[hand] + aStretch + (k + u) * p.aK))).x;
            UNROLLED(lane, THREADS) UNROLLED(u, steps) {
                int i = hand * THREADS + lane;
                UNROLLED(q, QUADS) sums[i][q] = addProduct(sums[i][q], subgroupShuffle(dealt[u], lane), b[u][q]);
            }
        }
        return;
    }
#endif
    UNROLLED(i, TM) UNROLLED(u, steps) {
        if (!quads) a = aFactor(uvec4(aOne(aRows[i] + aStretch + (k + u) * p.aK)));
        else if (u % 4 == 0) a = aFactor(aQuad(aRows[i] + aStretch + k + u));
        UNROLLED(q, QUADS) sums[i][q] = addProduct(sums[i][q], a[u % 4], b[u][q]);
    }
}

void main() {
    uint item = SHARED_ROWS ? groupIndex() : groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    ivec2 tile = SHARED_ROWS ? locateBanded(item, 16) : locateTile(item);
    int m = tile.x * TM, n = (SHARED_ROWS ? tile.y * THREADS + int(gl_LocalInvocationIndex) : tile.y) * RUN;
    int inside = min(n, (p.n - 1) & -RUN);
    valid = min(RUN, p.n - inside);
    bColumn = at[B] + inside * p.bN;
    UNROLLED(i, TM) {
        aRows[i] = at[A] + min(m + (DEAL_ROWS ? i * THREADS + threadIndex() : i), p.m - 1) * p.aM;
        UNROLLED(q, QUADS) sums[i][q] = uvec4(0);
    }

    int first = 0, terms = stretchLength();
    do {
        aStretch = termAt(A, first);
        bStretch = termAt(B, first);
        int k = 0;
        for (; k + UNROLL <= terms; k += UNROLL) accumulate(k, UNROLL, A_VECTOR);
        if (UNROLL > 1) for (; k < terms; k++) accumulate(k, 1, false);
        first += terms;
    } while (SUM_RANK > 0 && first < p.k);

    UNROLLED(i, TM) if (m + i < p.m && n < p.n) emitRun(at, m + i, n, ACCESS_OUT == ALIGNED ? RUN : valid, sums[i]);
}
