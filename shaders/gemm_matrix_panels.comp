// A product on cooperative matrices, of factors that pack_matrix has laid out as fragments. One
// load fills a fragment, so the loop needs no shared memory, barriers or edge checks: the L1 cache
// shares the loads among subgroups. p.aM and p.bN are the elements from one panel to the next, over PANEL.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#include "include/common.glsl"
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"
#include "include/matrix_panel.glsl"

layout(constant_id = 30) const int DEPTH = 2; // steps of k in registers
layout(constant_id = 31) const bool IN_STEP = false; // subgroups wait for one another, to share more of the cache

shared uvec4 cells[EXIT_CELLS];
#include "include/matrix_exit.glsl"

uvec4 aHeld[DEPTH][ROWS], bHeld[DEPTH][COLUMNS];
int aFirst, bFirst, steps;

// firstChunk returns this thread's chunk of the fragment that starts at row x, or of one in the last panel if x is beyond it.
int firstChunk(int base, int x, int extent, int stride, int fragment) {
    int panel = min(x, extent - 1) / PANEL;
    return (base + panel * PANEL * stride) / PER_CHUNK + x % PANEL / fragment * SUBGROUP + int(gl_SubgroupInvocationID);
}

void fetch(int slot, int step) {
    step = min(step, steps - 1);
    UNROLLED(i, ROWS) aHeld[slot][i] = aChunks[aFirst + (step * (PANEL / FM) + i) * SUBGROUP];
    UNROLLED(j, COLUMNS) bHeld[slot][j] = bChunks[bFirst + (step * (PANEL / FN) + j) * SUBGROUP];
}

void multiply(int slot) {
    FragmentA a[ROWS];
    UNROLLED(i, ROWS) UNROLLED(e, a[0].length()) a[i][e] = elementOf(aHeld[slot][i], e);
    UNROLLED(j, COLUMNS) {
        FragmentB b;
        UNROLLED(e, b.length()) b[e] = elementOf(bHeld[slot][j], e);
        UNROLLED(i, ROWS) sums[i][j] = coopMatMulAdd(a[i], b, sums[i][j]);
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 corner = locateBanded(groupIndex(), BAND) * ivec2(BM, BN) + ivec2(gl_SubgroupID / (BN / WN) * WM, gl_SubgroupID % (BN / WN) * WN);
    aFirst = firstChunk(at[A], corner.x, p.m, p.aM, FM);
    bFirst = firstChunk(at[B], corner.y, p.n, p.bN, FN);
    steps = CEIL_DIV(p.k, FK);
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) sums[i][j] = FragmentSum(0);

    UNROLLED(slot, DEPTH) fetch(slot, slot);
    int step = 0;
    for (; step + DEPTH <= steps; step += DEPTH) {
        if (IN_STEP) barrier();
        UNROLLED(slot, DEPTH) {
            multiply(slot);
            fetch(slot, step + DEPTH + slot);
        }
    }
    UNROLLED(slot, DEPTH - 1) if (step + slot < steps) multiply(slot);
    emitSums(corner.x, corner.y);
}
