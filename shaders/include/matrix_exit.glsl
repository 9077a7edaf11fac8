// A fragment's elements have no coordinates, so sums reach the epilogue through the shared array cells.

void syncSubgroup() {
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

int exitCell() { return int(gl_SubgroupID) * FM * EXIT_PITCH; }

// emitRow writes out the row of fragments that is in shared memory, which starts at (m, n).
void emitRow(int m, int n) {
    const int perRow = WN / RUN, runs = FM * perRow;
    syncSubgroup();
    UNROLLED(turn, CEIL_DIV(runs, SUBGROUP)) {
        uint r = gl_SubgroupInvocationID + turn * SUBGROUP;
        if (runs % SUBGROUP == 0 || r < runs) {
            int row = int(r / perRow), column = int(r % perRow);
            int cell = exitCell() + row * EXIT_PITCH;
            if (HALF_EXIT) {
                uvec4 chunk = cells[cell + column];
                if (m + row < p.m && n + column * RUN < p.n) outChunks[uint(at[OUT] + (m + row) * p.outM + n) / RUN + column] = chunk;
            } else {
                uvec4 run[QUADS];
                UNROLLED(q, QUADS) run[q] = cells[cell + column * QUADS + q];
                emit(m + row, n + column * RUN, run);
            }
        }
    }
    syncSubgroup();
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
    emitRow(corner.x + i * FM, corner.y);
}

// emitSums writes out the subgroup's tile, of at most 8 rows of fragments. NVIDIA does not unroll
// a loop that holds a barrier, and would then keep the sums in memory: seven times slower.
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
