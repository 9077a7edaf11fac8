// A product on cooperative matrices for short sums, where writing the output is most of the work.
// Each subgroup keeps all of k for its rows of A in registers, and the workgroup sweeps them over
// SPAN tiles of B, and again for REPEAT steps along axis 0, along which A does not vary.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"

layout(constant_id = 40) const int SPAN = 1;
layout(constant_id = 41) const int REPEAT = 1;

// A passes through the cells that B will use, BN rows at a time.
const int A_PITCH = ((A_ALONG_K ? BK : BN) / PER_CHUNK * A_SPREAD) | 1;
const int B_PITCH = ((B_ALONG_K ? BK : BN) / PER_CHUNK * B_SPREAD) | 1;
shared uvec4 cells[EXIT_CELLS + LARGER((A_ALONG_K ? BN : BK) * A_PITCH, (B_ALONG_K ? BN : BK) * B_PITCH)];

#define NAME a
#define OPERAND A
#define TYPE TYPE_A
#define WIDTH BN
#define EXTENT p.m
#define STRIDE_X p.aM
#define STRIDE_K p.aK
#define ALONG_K A_ALONG_K
#define VECTOR A_VECTOR
#define BASE EXIT_CELLS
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
#define BASE EXIT_CELLS
#define PITCH B_PITCH
#define SPREAD B_SPREAD
#define FRAGMENT FragmentB
#include "include/matrix_slab.glsl"
#include "include/matrix_exit.glsl"

const int STEPS = BK / FK;

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 corner = locateTile(groupIndex()) * ivec2(BM, SPAN * BN);
    int row = int(gl_SubgroupID) * WM, end = min(corner.y + SPAN * BN, p.n);
    bStart(corner.y);
    bFetch(0, true);

    FragmentA a[STEPS * ROWS];
    for (int first = 0; first < BM; first += BN) {
        aStart(corner.x + first);
        aFetch(0, true);
        aStash(0, true);
        barrier();
        if (row >= first && row < first + BN) UNROLLED(f, STEPS * ROWS) a[f] = aFragment(row - first + f % ROWS * FM, f / ROWS * FK);
        barrier();
    }

    for (int n = corner.y, repeat = 0; repeat < REPEAT;) {
        bStash(0, true);
        barrier();
        // The next tile loads while this one is multiplied and stored.
        bool wraps = n + BN >= end;
        int next = wraps ? corner.y : n + BN;
        if (wraps && repeat + 1 < REPEAT) at[B] += axisStride(0, B);
        bStart(next);
        bFetch(0, true);

        UNROLLED(i, ROWS * COLUMNS) sums[i] = FragmentSum(0);
        UNROLLED(step, STEPS) UNROLLED(j, COLUMNS) {
            FragmentB b = bFragment(j * FN, step * FK);
            UNROLLED(i, ROWS) SUM(i, j) = coopMatMulAdd(a[step * ROWS + i], b, SUM(i, j));
        }
        barrier();
        emitSums(ivec2(corner.x + row, n));
        n = next;
        if (wraps) {
            repeat++;
            UNROLLED(operand, MAX_OPERANDS) if (operand != B) at[operand] += axisStride(0, operand);
        }
    }
}
