// A product in register tiles, fed from double-buffered shared memory.
#version 450
#extension GL_GOOGLE_include_directive : require
#define RANK p.rank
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

// Rows run in alternate directions, so that each multiply-add reuses a register of the one before.
void multiply(int k) {
    UNROLLED(i, TM) UNROLLED(turn, TN) {
        int j = i % 2 == 1 ? TN - 1 - turn : turn;
        sums[i][j / 4][j % 4] = addProduct(sums[i][j / 4][j % 4], aQuads[k & 1][i / 4][i % 4], bQuads[k & 1][j / 4][j % 4]);
    }
}

// multiplyAllButLast reads each step of k from shared memory one step before its use.
void multiplyAllButLast(int stage) {
    UNROLLED(k, BK - 1) {
        readQuads(stage, k + 1);
        multiply(k);
    }
}

void fetch(int k0, bool ragged) {
    aFetch(k0, ragged);
    bFetch(k0, ragged);
}

void stash(int k0, int stage, bool ragged) {
    aStash(k0, stage, ragged);
    bStash(k0, stage, ragged);
    barrier();
    readQuads(stage, 0);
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
    // The last slab, which alone may be ragged, goes first, so that the loop checks no edges.
    int last = (p.k - 1) / BK * BK, stage = 0;
    fetch(last, true);
    stash(last, stage, true);
    for (int k0 = 0; k0 < last; k0 += BK) {
        fetch(k0, false);
        multiplyAllButLast(stage);
        stage ^= 1;
        stash(k0, stage, false);
        multiply(BK - 1);
    }
    multiplyAllButLast(stage);
    multiply(BK - 1);

    UNROLLED(i, TM) UNROLLED(j, TN / 4) {
        uvec4 run[QUADS];
        run[0] = sums[i][j];
        emit(corner.x + (i / 4 * THREADS_M + threadM) * 4 + i % 4, corner.y + (j * THREADS_N + threadN) * 4, run);
    }
}
