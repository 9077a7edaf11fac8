// A product in register tiles, fed from double-buffered shared memory.
#version 450
#extension GL_GOOGLE_include_directive : require
#define RANK p.rank
#include "include/common.glsl"
#include "include/product.glsl"

layout(constant_id = 20) const int BM = 64; // a workgroup's tile
layout(constant_id = 21) const int BN = 64;
layout(constant_id = 22) const int BK = 8;
layout(constant_id = 23) const int TM = 4; // a thread's, in multiples of 4
layout(constant_id = 24) const int TN = 4;
layout(constant_id = 25) const int LANES_N = 8; // neighbouring threads lie this many to a row
layout(constant_id = 26) const int BAND = 8;
layout(constant_id = 27) const bool A_ALONG_K = true; // the direction of an operand's loads
layout(constant_id = 28) const bool B_ALONG_K = false;
layout(constant_id = 29) const bool A_VECTOR = false; // and whether they are aligned quads
layout(constant_id = 30) const bool B_VECTOR = false;

#define NAME a
#define OPERAND A
#define WIDTH BM
#define EXTENT p.m
#define STRIDE_X p.aM
#define STRIDE_K p.aK
#define ALONG_K A_ALONG_K
#define VECTOR A_VECTOR
#include "include/tile_slab.glsl"
#define NAME b
#define OPERAND B
#define WIDTH BN
#define EXTENT p.n
#define STRIDE_X p.bN
#define STRIDE_K p.bK
#define ALONG_K B_ALONG_K
#define VECTOR B_VECTOR
#include "include/tile_slab.glsl"

// A thread's quads are spread across the tile, so that neighbours read neighbouring cells.
const int THREADS_M = BM / TM, THREADS_N = BN / TN;
uvec4 sums[TM][TN / 4], aQuads[2][TM / 4], bQuads[2][TN / 4];
int threadM, threadN;

void readQuads(int stage, int k) {
    UNROLLED(i, TM / 4) aQuads[k & 1][i] = aSlab[(stage * BK + k) * aPitch + i * THREADS_M + threadM];
    UNROLLED(j, TN / 4) bQuads[k & 1][j] = bSlab[(stage * BK + k) * bPitch + j * THREADS_N + threadN];
}

void multiply(int k) {
    UNROLLED(i, TM) UNROLLED(j, TN / 4) sums[i][j] = addProduct(sums[i][j], aQuads[k & 1][i / 4][i % 4], bQuads[k & 1][j]);
}

void stash(int k0, int stage) {
    if (k0 + BK <= p.k) {
        aStash(k0, stage, false);
        bStash(k0, stage, false);
    } else {
        aStash(k0, stage, true);
        bStash(k0, stage, true);
    }
    barrier();
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 corner = locateBanded(groupIndex(), BAND) * ivec2(BM, BN);
    uint thread = gl_LocalInvocationIndex;
    threadM = int(thread / LANES_N % THREADS_M);
    threadN = int(thread / (LANES_N * THREADS_M) * LANES_N + thread % LANES_N);
    UNROLLED(i, TM) UNROLLED(j, TN / 4) sums[i][j] = uvec4(0);

    aStart(corner.x);
    bStart(corner.y);
    aFetch(0);
    bFetch(0);
    stash(0, 0);
    readQuads(0, 0);
    // Every load is issued one step before its use: the next slab from memory, the next k from shared memory.
    for (int k0 = 0, stage = 0; k0 < p.k; k0 += BK, stage ^= 1) {
        aFetch(k0 + BK);
        bFetch(k0 + BK);
        UNROLLED(k, BK - 1) {
            readQuads(stage, k + 1);
            multiply(k);
        }
        stash(k0 + BK, stage ^ 1);
        readQuads(stage ^ 1, 0);
        multiply(BK - 1);
    }

    UNROLLED(i, TM) UNROLLED(j, TN / 4) {
        uvec4 run[QUADS];
        run[0] = sums[i][j];
        emit(corner.x + (i / 4 * THREADS_M + threadM) * 4 + i % 4, corner.y + (j * THREADS_N + threadN) * 4, run);
    }
}
