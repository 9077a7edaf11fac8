// A product on KHR cooperative matrices, fed through shared memory. Each operand has stride 1
// along k or across it, and may start anywhere.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#include "include/common.glsl"
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"

layout(constant_id = 30) const int BK = 32;
layout(constant_id = 31) const int STAGES = 1; // a second saves a barrier for each slab
layout(constant_id = 32) const bool A_ALONG_K = true;
layout(constant_id = 33) const bool B_ALONG_K = true;
layout(constant_id = 34) const bool A_VECTOR = true; // chunks are aligned
layout(constant_id = 35) const bool B_VECTOR = true;

// A fragment must start on a cell, so one only 8 bytes wide takes a cell for each half chunk.
// Lines hold every stage and one spare cell: an odd pitch has no bank conflicts.
const int A_SPREAD = (A_ALONG_K ? FK : FM) < PER_CHUNK ? 2 : 1, B_SPREAD = (B_ALONG_K ? FK : FN) < PER_CHUNK ? 2 : 1;
const int A_PITCH = (STAGES * (A_ALONG_K ? BK : BM) / PER_CHUNK * A_SPREAD) | 1;
const int B_PITCH = (STAGES * (B_ALONG_K ? BK : BN) / PER_CHUNK * B_SPREAD) | 1;
const int A_CELLS = (A_ALONG_K ? BM : BK) * A_PITCH, B_CELLS = (B_ALONG_K ? BN : BK) * B_PITCH;
shared uvec4 cells[LARGER(A_CELLS + B_CELLS, EXIT_CELLS)];

#define NAME a
#define OPERAND A
#define TYPE TYPE_A
#define WIDTH BM
#define EXTENT p.m
#define STRIDE_X p.aM
#define STRIDE_K p.aK
#define ALONG_K A_ALONG_K
#define VECTOR A_VECTOR
#define BASE 0
#define PITCH A_PITCH
#define SPREAD A_SPREAD
#include "include/matrix_slab.glsl"
#define NAME b
#define OPERAND B
#define TYPE TYPE_B
#define WIDTH BN
#define EXTENT p.n
#define STRIDE_X p.bN
#define STRIDE_K p.bK
#define ALONG_K B_ALONG_K
#define VECTOR B_VECTOR
#define BASE A_CELLS
#define PITCH B_PITCH
#define SPREAD B_SPREAD
#include "include/matrix_slab.glsl"
#include "include/matrix_exit.glsl"

#ifdef MATRIX_I8
// Σ(a - za)(b - zb) = Σab - zb Σa - za Σb + k za zb, and products with ones give Σa and Σb.
const bool OFFSET = ZERO_POINTS || TYPE_A == U8 || TYPE_B == U8;
FragmentSum aSums[ROWS], bSums[COLUMNS];

void removeZeroPoints() {
    int zeroA = (ZERO_POINTS ? spill.zeroA : 0) - (TYPE_A == U8 ? 128 : 0);
    int zeroB = (ZERO_POINTS ? spill.zeroB : 0) - (TYPE_B == U8 ? 128 : 0);
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) {
        sums[i][j] = sums[i][j] - aSums[i] * zeroB - bSums[j] * zeroA + FragmentSum(p.k * zeroA * zeroB);
    }
}
#endif

void multiply(int stage, ivec2 part, int k) {
    FragmentA a[ROWS];
    UNROLLED(i, ROWS) {
        if (A_ALONG_K) coopMatLoad(a[i], cells, aCell(stage, part.x + i * FM, k), A_PITCH, BY_ROWS);
        else coopMatLoad(a[i], cells, aCell(stage, part.x + i * FM, k), A_PITCH, BY_COLUMNS);
#ifdef MATRIX_I8
        if (OFFSET) aSums[i] = coopMatMulAdd(a[i], FragmentB(1), aSums[i]);
#endif
    }
    UNROLLED(j, COLUMNS) {
        FragmentB b;
        if (B_ALONG_K) coopMatLoad(b, cells, bCell(stage, part.y + j * FN, k), B_PITCH, BY_COLUMNS);
        else coopMatLoad(b, cells, bCell(stage, part.y + j * FN, k), B_PITCH, BY_ROWS);
        UNROLLED(i, ROWS) sums[i][j] = coopMatMulAdd(a[i], b, sums[i][j]);
#ifdef MATRIX_I8
        if (OFFSET) bSums[j] = coopMatMulAdd(FragmentA(1), b, bSums[j]);
#endif
    }
}

void stash(int k0, int stage) {
    if (k0 + BK <= p.k) {
        aStash(k0, stage, false);
        bStash(k0, stage, false);
    } else {
        aStash(k0, stage, true);
        bStash(k0, stage, true);
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 corner = locateBanded(groupIndex(), BAND) * ivec2(BM, BN);
    ivec2 part = ivec2(gl_SubgroupID / (BN / WN) * WM, gl_SubgroupID % (BN / WN) * WN);
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) sums[i][j] = FragmentSum(0);
#ifdef MATRIX_I8
    UNROLLED(i, ROWS) aSums[i] = FragmentSum(0);
    UNROLLED(j, COLUMNS) bSums[j] = FragmentSum(0);
#endif

    aStart(corner.x);
    bStart(corner.y);
    aFetch(0);
    bFetch(0);
    for (int k0 = 0, stage = 0; k0 < p.k; k0 += BK, stage = STAGES - 1 - stage) {
        stash(k0, stage);
        barrier();
        if (k0 + BK < p.k) {
            aFetch(k0 + BK);
            bFetch(k0 + BK);
        }
        UNROLLED(step, BK / FK) multiply(stage, part, step * FK);
        if (STAGES == 1) barrier();
    }
    if (STAGES == 2) barrier();
#ifdef MATRIX_I8
    if (OFFSET) removeZeroPoints();
#endif
    emitSums(corner.x + part.x, corner.y + part.y);
}
