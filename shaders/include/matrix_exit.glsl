// A fragment's elements have no coordinates, so sums reach the epilogue through the shared array cells.
// That also lets whole chunks be stored, which a fragment stored straight to memory does not.

void syncSubgroup() {
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

int exitCell() { return int(gl_SubgroupID) * FM * EXIT_PITCH; }

// emitRuns reads all of a thread's runs before it stores any, so that the reads overlap.
void emitRuns(int m, int n) {
    const int perRow = WN / RUN, runs = FM * perRow, turns = CEIL_DIV(runs, SUBGROUP);
    uvec4 held[turns][QUADS];
    UNROLLED(turn, turns) {
        uint r = min(gl_SubgroupInvocationID + turn * SUBGROUP, runs - 1), cell = exitCell() + r / perRow * EXIT_PITCH;
        if (HALF_EXIT) held[turn][0] = cells[cell + r % perRow];
        else UNROLLED(q, QUADS) held[turn][q] = cells[cell + r % perRow * QUADS + q];
    }
    UNROLLED(turn, turns) {
        uint r = gl_SubgroupInvocationID + turn * SUBGROUP;
        int row = m + int(r / perRow), column = n + int(r % perRow) * RUN;
        if (runs % SUBGROUP != 0 && r >= runs) continue;
        if (!HALF_EXIT) emit(row, column, held[turn]);
        else if (row < p.m && column < p.n) outChunks[uint(at[OUT] + row * p.outM + column) / RUN] = held[turn][0];
    }
}

// emitElements gives neighbouring threads neighbouring elements, so that unaligned rows are still stored together.
void emitElements(int m, int n) {
    for (uint e = gl_SubgroupInvocationID; e < min(FM, p.m - m) * WN && m < p.m; e += SUBGROUP) {
        int row = m + int(e / WN), column = n + int(e % WN);
        uint sum = cells[exitCell() + e / WN * EXIT_PITCH + e % WN / 4][e % 4];
        if (column < p.n) storeOne(at[OUT] + row * p.outM + column * p.outN, epilogue(sum, at, row, column));
    }
}

FragmentSum sums[ROWS * COLUMNS];
#define SUM(i, j) sums[(i) * COLUMNS + (j)]

void emitSumRow(int i, ivec2 corner) {
    if (i >= ROWS) return;
    UNROLLED(j, COLUMNS) {
        FragmentSum sum = SUM(i % ROWS, j);
#ifdef MATRIX_F16
        if (HALF_EXIT) coopMatStore(FragmentHalf(sum * asFloat(p.alpha)), cells, exitCell() + j * FN / 8, EXIT_PITCH, BY_ROWS);
#endif
        if (!HALF_EXIT) coopMatStore(sum, cells, exitCell() + j * FN / 4, EXIT_PITCH, BY_ROWS);
    }
    syncSubgroup();
    if (ACCESS_OUT == ALIGNED) emitRuns(corner.x + i * FM, corner.y);
    else emitElements(corner.x + i * FM, corner.y);
    syncSubgroup();
}

// emitSums writes out the subgroup's tile, of at most 8 rows of fragments. NVIDIA does not unroll
// a loop that holds a barrier, and would then keep the sums in memory.
void emitSums(ivec2 corner) {
    emitSumRow(0, corner);
    emitSumRow(1, corner);
    emitSumRow(2, corner);
    emitSumRow(3, corner);
    emitSumRow(4, corner);
    emitSumRow(5, corner);
    emitSumRow(6, corner);
    emitSumRow(7, corner);
}
