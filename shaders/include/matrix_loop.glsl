// The main of a product on cooperative matrices. Each factor's slab gives it Start, Fetch, Stash and Fragment.
#include "matrix_exit.glsl"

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
