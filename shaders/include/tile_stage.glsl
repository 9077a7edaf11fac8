// The way out for a tile whose rows are not aligned runs. Its sums pass through the shared array cells, STAGE_ROWS
// rows at a time, and neighbouring threads store neighbouring elements.
//
// Memory is slow to write part of a sector, and short rows usually follow one another. So threads take
// ROWS_TOGETHER rows at once, in the order in which they would then lie: each piece of n's innermost axis by itself, row by row.
layout(constant_id = 41) const int ROWS_TOGETHER = 4;
layout(constant_id = 42) const int STORE_WIDTH = 1; // elements in a store: 1, 2 or 4. Rows are whole, aligned stores.
const int STAGE_PITCH = BN / 4 + 2;
const int STORES = ROWS_TOGETHER * BN / STORE_WIDTH, SPOTS = CEIL_DIV(STORES, THREADS);
ivec2 spots[SPOTS]; // this thread's rows and columns among those; one that does not exist has the column -1
int spotWords[SPOTS], spotPositions[SPOTS]; // in the stage and in the output; the latter without the row's part if ROWS_SPAN

// quotientOf divides numbers that are small enough for an f32.
int quotientOf(int n, int d) { return int((float(n) + 0.5) / float(d)); }

void findSpots() {
    // Stores that one subgroup makes in turn can merge, so each takes a stretch.
    const uint team = THREADS % 32 == 0 ? 32 : THREADS;
    uint thread = gl_LocalInvocationIndex;
    int period = p.n, phase = corner.y;
    if (SPANS && spill.columnsEnd > spill.rowsEnd + 1) {
        uint index = phase;
        period = int(axisSize(spill.rowsEnd));
        phase = peelBefore(spill.columnsEnd, spill.rowsEnd, index);
    }
    int firstWidth = min(period - phase, BN);
    UNROLLED(s, SPOTS) {
        int element = int((thread / team * SPOTS + s) * team + thread % team) * STORE_WIDTH, column = int(uint(element) / ROWS_TOGETHER);
        int start = 0, width = firstWidth;
        if (SPANS && column >= firstWidth) {
            start = firstWidth + quotientOf(column - firstWidth, period) * period;
            width = max(min(period, BN - start), 1);
        }
        element -= start * ROWS_TOGETHER;
        int row = quotientOf(element, width);
        spots[s] = column < inside.y ? ivec2(row, start + element - row * width) : ivec2(0, -1);
        spotWords[s] = 4 * STAGE_PITCH * spots[s].x + spots[s].y;
        spotPositions[s] = at[OUT] + columnAt(OUT, max(spots[s].y, 0)) + (ROWS_SPAN ? 0 : rowAt(OUT, spots[s].x));
    }
}

// stagedFrom returns the sums of one store, from a word of a cell on.
uvec4 stagedFrom(uint cell, uint word) {
    if (STORE_WIDTH == 1) return uvec4(cells[cell][word]);
    uvec4 sums = cells[cell];
    return STORE_WIDTH == 2 && word != 0 ? sums.zwzw : sums;
}

void emitSpots(int stageRow, int first, bool hasAllRows, bool hasAllColumns) {
    const int turns = LARGER(STAGE_ROWS / ROWS_TOGETHER, 1);
    UNROLLED(s, SPOTS) if (hasAllColumns || spots[s].y >= 0) {
        uint word = spotWords[s] + 4 * STAGE_PITCH * stageRow;
        uvec4 results[turns];
        int positions[turns];
        UNROLLED(turn, turns) {
            int place[MAX_OPERANDS], top = first + turn * ROWS_TOGETHER, row = hasAllRows ? top + spots[s].x : min(top + spots[s].x, inside.x - 1);
            placeOf(row, spots[s].y, place);
            uvec4 sums = stagedFrom(word / 4 + turn * ROWS_TOGETHER * STAGE_PITCH, word % 4);
            UNROLLED(e, STORE_WIDTH) results[turn][e] = epilogue(sums[e], place, 0, e);
            positions[turn] = spotPositions[s] + (ROWS_SPAN ? rowAt(OUT, row) : top * p.outM);
        }
        UNROLLED(turn, turns) if (hasAllRows || spots[s].x < inside.x - first - turn * ROWS_TOGETHER) storeFirst(STORE_WIDTH, positions[turn], results[turn]);
    }
}

// emitStage finishes and stores the rows from the given one of cells, which are those from first of the workgroup's.
// Without a branch around each spot, their reads overlap.
void emitStage(int stageRow, int first) {
    bool hasAllRows = first + STAGE_ROWS <= inside.x;
    if (hasAllRows && inside.y == BN && STORES % THREADS == 0) emitSpots(stageRow, first, true, true);
    else if (hasAllRows) emitSpots(stageRow, first, true, false);
    else if (first < inside.x) emitSpots(stageRow, first, false, false);
}
