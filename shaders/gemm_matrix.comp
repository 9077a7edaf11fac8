// A product on KHR cooperative matrices, fed through shared memory. Each operand has stride 1
// along k or across it, and may start anywhere.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"

// An odd pitch has no bank conflicts. A single slab leaves room for a second workgroup
// on the core, which hides the loads.
const int A_PITCH = ((A_ALONG_K ? BK : BM) / PER_CHUNK * A_SPREAD) | 1;
const int B_PITCH = ((B_ALONG_K ? BK : BN) / PER_CHUNK * B_SPREAD) | 1;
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
#define FRAGMENT FragmentA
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
#define FRAGMENT FragmentB
#include "include/matrix_slab.glsl"
#include "include/matrix_exit.glsl"

#ifdef MATRIX_I8
// Σ(a - za)(b - zb) = Σab - zb Σa - za Σb + k za zb, and products with ones give Σa and Σb.
#define OFFSET (ZERO_POINTS || TYPE_A == U8 || TYPE_B == U8)
FragmentSum aSums[ROWS], bSums[COLUMNS];

void removeZeroPoints() {
    int zeroA = (ZERO_POINTS ? spill.zeroA : 0) - (TYPE_A == U8 ? 128 : 0);
    int zeroB = (ZERO_POINTS ? spill.zeroB : 0) - (TYPE_B == U8 ? 128 : 0);
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) SUM(i, j) += FragmentSum(p.k * zeroA * zeroB) - aSums[i] * zeroB - bSums[j] * zeroA;
}
#endif

void multiply(ivec2 part) {
    UNROLLED(step, BK / FK) {
        FragmentA a[ROWS];
        UNROLLED(i, ROWS) {
            a[i] = aFragment(part.x + i * FM, step * FK);
#ifdef MATRIX_I8
            if (OFFSET) aSums[i] = coopMatMulAdd(a[i], FragmentB(1), aSums[i]);
#endif
        }
        UNROLLED(j, COLUMNS) {
            FragmentB b = bFragment(part.y + j * FN, step * FK);
            UNROLLED(i, ROWS) SUM(i, j) = coopMatMulAdd(a[i], b, SUM(i, j));
#ifdef MATRIX_I8
            if (OFFSET) bSums[j] = coopMatMulAdd(FragmentA(1), b, bSums[j]);
#endif
        }
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 corner = locateBanded(groupIndex(), BAND) * ivec2(BM, BN);
    ivec2 part = ivec2(gl_SubgroupID / (BN / WN) * WM, gl_SubgroupID % (BN / WN) * WN);
    UNROLLED(i, ROWS * COLUMNS) sums[i] = FragmentSum(0);
#ifdef MATRIX_I8
    UNROLLED(i, ROWS) aSums[i] = FragmentSum(0);
    UNROLLED(j, COLUMNS) bSums[j] = FragmentSum(0);
#endif

    // The last slab, which alone may be ragged, goes first, so that the loop checks no edges.
    int last = (p.k - 1) / BK * BK;
    aStart(corner.x);
    bStart(corner.y);
    aFetch(last, true);
    bFetch(last, true);
    aStash(last, true);
    bStash(last, true);
    for (int k0 = 0; k0 < last; k0 += BK) {
        aFetch(k0, false);
        bFetch(k0, false);
        barrier();
        multiply(part);
        barrier();
        aStash(k0, false);
        bStash(k0, false);
    }
    barrier();
    multiply(part);
    barrier();

#ifdef MATRIX_I8
    if (OFFSET) removeZeroPoints();
#endif
    emitSums(corner + part);
}
