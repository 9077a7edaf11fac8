// A fragment's elements have no coordinates, so sums reach the epilogue through the shared array cells, a row of fragments at a time.
// That also lets whole chunks be stored, which a fragment stored straight to memory does not.
FragmentSum sums[ROWS * COLUMNS];
#define SUM(i, j) sums[(i) * COLUMNS + (j)]

// stageSums stores one row of the subgroup's fragments. An index that was not constant would keep them in memory.
void stageSums(int row, int cell, int pitch) {
    UNROLLED(i, ROWS) if (i == row) UNROLLED(j, COLUMNS) {
#ifdef HALF_SUMS
        if (HALF_EXIT) coopMatStore(FragmentHalf(SUM(i, j) * asFloat(p.alpha)), cells, cell + j * FN / 8, pitch, BY_ROWS);
#endif
        if (!HALF_EXIT) coopMatStore(SUM(i, j), cells, cell + j * FN / 4, pitch, BY_ROWS);
    }
}

// emitRuns reads all of a thread's runs before it stores any, so that the reads overlap.
void emitRuns(int firstCell, ivec2 first) {
    const int perRow = WN / RUN, runs = FM * perRow, turns = CEIL_DIV(runs, SUBGROUP);
    uvec4 held[turns][QUADS];
    UNROLLED(turn, turns) {
        uint r = min(gl_SubgroupInvocationID + turn * SUBGROUP, runs - 1), cell = firstCell + r / perRow * RUNS_PITCH;
        if (HALF_EXIT) held[turn][0] = cells[cell + r % perRow];
        else UNROLLED(q, QUADS) held[turn][q] = cells[cell + r % perRow * QUADS + q];
    }
    UNROLLED(turn, turns) {
        uint r = gl_SubgroupInvocationID + turn * SUBGROUP;
        int row = first.x + int(r / perRow), column = first.y + int(r % perRow) * RUN;
        if (runs % SUBGROUP != 0 && r >= runs) continue;
        if (!HALF_EXIT) emitAligned(row, column, held[turn]);
        else if (row < inside.x && column < inside.y) outChunks[uint(at[OUT] + rowAt(OUT, row) + columnAt(OUT, column)) / RUN] = held[turn][0];
    }
}

// emitSums writes out the tile, of which the subgroup holds the given part.
void emitSums(ivec2 part) {
    if (ACCESS_OUT == ALIGNED) { // each subgroup by itself
        int cell = int(gl_SubgroupID) * FM * RUNS_PITCH;
        for (int i = 0; i < ROWS; i++) {
            stageSums(i, cell, RUNS_PITCH);
            syncSubgroup();
            emitRuns(cell, part + ivec2(i * FM, 0));
            syncSubgroup();
        }
        return;
    }
    findSpots();
    for (int i = 0; i < ROWS && i * FM < inside.x; i++) {
        stageSums(i, part.x / WM * FM * STAGE_PITCH + part.y / 4, STAGE_PITCH);
        barrier();
        [[dont_unroll]] for (int band = 0; band < BM / WM; band++) emitStage(band * FM, band * WM + i * FM);
        barrier();
    }
}
