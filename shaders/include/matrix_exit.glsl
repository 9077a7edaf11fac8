// A fragment's elements have no coordinates, so sums reach the epilogue through the shared array cells.
FragmentSum sums[ROWS][COLUMNS];

void syncSubgroup() {
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

// emitSums writes out the subgroup's tile, which starts at (m, n).
void emitSums(int m, int n) {
    const int perRow = WN / RUN, runs = FM * perRow;
    int base = int(gl_SubgroupID) * FM * EXIT_PITCH;
    UNROLLED(i, ROWS) {
        UNROLLED(j, COLUMNS) coopMatStore(sums[i][j], cells, base + j * FN / 4, EXIT_PITCH, gl_CooperativeMatrixLayoutRowMajor);
        syncSubgroup();
        UNROLLED(turn, CEIL_DIV(runs, SUBGROUP)) {
            uint r = gl_SubgroupInvocationID + turn * SUBGROUP;
            if (runs % SUBGROUP == 0 || r < runs) {
                int row = int(r / perRow), column = int(r % perRow);
                uvec4 run[QUADS];
                UNROLLED(q, QUADS) run[q] = cells[base + row * EXIT_PITCH + column * QUADS + q];
                emit(m + i * FM + row, n + column * RUN, run);
            }
        }
        syncSubgroup();
    }
}
