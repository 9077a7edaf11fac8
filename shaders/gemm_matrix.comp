// A product on KHR cooperative matrices, fed through shared memory.
#version 450
#pragma half_sums
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#define WIDE_TABLE
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"
#include "include/matrix_tile.glsl"

layout(constant_id = 22) const int WM = 32; // a subgroup's tile
layout(constant_id = 23) const int WN = 32;
layout(constant_id = 37) const bool DEFER = false; // a slab's last step is multiplied while the next is stashed
const int ROWS = WM / FM, COLUMNS = WN / FN, MOST_TILES = 1, B_BASE = A_CELLS;
#define STAGE_ROWS FM

// With HALF_EXIT the epilogue is only alpha and the output is aligned f16, so half the bytes pass through shared memory.
// It needs the HALF_SUMS build: where a device has no sums of f16, a module may not even declare them.
layout(constant_id = 28) const bool HALF_EXIT = false;
const int RUNS_PITCH = HALF_EXIT ? WN / 8 | 1 : WN / 4 + 2;
const int EXIT_CELLS = FM * (ACCESS_OUT == ALIGNED ? THREADS / SUBGROUP * RUNS_PITCH : BM / WM * (BN / 4 + 2));

// A single slab leaves room for a second workgroup on the core, which hides the loads.
shared uvec4 cells[LARGER(A_CELLS + B_CELLS, EXIT_CELLS)];

#include "include/tile_lines.glsl"
#include "include/tile_stage.glsl"
#include "include/matrix_factors.glsl"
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

const int STEPS = BK / FK;
ivec2 part; // the subgroup's first row and column in the tile
FragmentA aFragments[ROWS];
FragmentB bFragments[COLUMNS];

void readFragments(int step) {
    UNROLLED(i, ROWS) aFragments[i] = aFragment(part.x, i * FM, step);
    UNROLLED(j, COLUMNS) bFragments[j] = bFragment(part.y, j * FN, step);
}

void multiplyFragments() {
    UNROLLED(j, COLUMNS) UNROLLED(i, ROWS) SUM(i, j) = coopMatMulAdd(aFragments[i], bFragments[j], SUM(i, j));
#ifdef MATRIX_I8
    if (OFFSET) UNROLLED(i, ROWS) aSums[i] = coopMatMulAdd(aFragments[i], FragmentB(1), aSums[i]);
    if (OFFSET) UNROLLED(j, COLUMNS) bSums[j] = coopMatMulAdd(FragmentA(1), bFragments[j], bSums[j]);
#endif
}

void multiplySteps(int steps) {
    UNROLLED(step, steps) {
        readFragments(step);
        multiplyFragments();
    }
}

void fetch(int k0, bool ragged) {
    aFetch(k0, ragged);
    bFetch(k0, ragged);
}

void stash(int k0, bool ragged) {
    aStash(k0, ragged);
    bStash(k0, ragged);
}

// Each of these takes the stashed last slab, and then those before it.
void addSlabs(int last) {
    for (int k0 = 0; k0 < last; k0 += BK) {
        fetch(k0, false);
        barrier();
        multiplySteps(STEPS);
        barrier();
        stash(k0, false);
    }
    barrier();
    multiplySteps(STEPS);
    barrier();
}

void addSlabsDeferring(int last) {
    if (last > 0) fetch(0, false);
    for (int k0 = 0;; k0 += BK) {
        barrier();
        multiplySteps(STEPS - 1);
        readFragments(STEPS - 1);
        barrier();
        if (k0 == last) break;
        stash(k0, false);
        fetch(min(k0 + BK, last - BK), false);
        multiplyFragments();
    }
    multiplyFragments();
}

void main() {
    if (groupIndex() >= p.items) return;
    startLines(BAND);
    part = ivec2(gl_SubgroupID / (BN / WN) * WM, gl_SubgroupID % (BN / WN) * WN);

    // The last slab, which alone may be ragged, goes first, so that the loop checks no edges.
    int last = int(uint(p.k - 1) / BK * BK);
    aStart(0);
    bStart(0);
    fetch(last, true);
    UNROLLED(i, ROWS * COLUMNS) sums[i] = FragmentSum(0);
#ifdef MATRIX_I8
    UNROLLED(i, ROWS) aSums[i] = FragmentSum(0);
    UNROLLED(j, COLUMNS) bSums[j] = FragmentSum(0);
#endif
    stash(last, true);
    if (DEFER) addSlabsDeferring(last);
    else addSlabs(last);
#ifdef MATRIX_I8
    if (OFFSET) removeZeroPoints();
#endif
    emitSums(part);
}
