// The way out for a tile whose rows are not aligned runs. Its sums pass through the shared array cells, STAGE_ROWS
// rows at a time, and neighbouring threads store neighbouring elements.
//
// Memory is slow to write part of a sector, and short rows usually follow one another. So threads take
// ROWS_TOGETHER rows at once, in the order in which they would then lie: each piece of n's innermost axis by itself, row by row.
layout(constant_id = 41) const int ROWS_TOGETHER = 4;
const int STAGE_PITCH = BN / 4 + 2;
const int SPOTS = CEIL_DIV(ROWS_TOGETHER * BN, THREADS);
ivec2 spots[SPOTS]; // this thread's rows and columns among those; one that does not exist has the column -1

// quotientOf divides numbers that are small enough for an f32.
int quotientOf(int n, int d) { return int((float(n) + 0.5) / float(d)); }

// findSpots prepares for the tile that starts at the given column.
void findSpots(int first) {
    // Stores that one subgroup makes in turn can merge, so each takes a stretch.
    const uint team = THREADS % 32 == 0 ? 32 : THREADS;
    uint thread = gl_LocalInvocationIndex;
    int period = p.n, phase = corner.y + first;
    if (SPANS && spill.columnsEnd > spill.rowsEnd + 1) {
        uint index = phase;
        period = int(axisSize(spill.rowsEnd));
        phase = peelBefore(spill.columnsEnd, spill.rowsEnd, index);
    }
    int firstWidth = min(period - phase, BN);
    UNROLLED(s, SPOTS) {
        int element = int((thread / team * SPOTS + s) * team + thread % team), column = int(uint(element) / ROWS_TOGETHER);
        int start = 0, width = firstWidth;
        if (SPANS && column >= firstWidth) {
            start = firstWidth + quotientOf(column - firstWidth, period) * period;
            width = max(min(period, BN - start), 1);
        }
        element -= start * ROWS_TOGETHER;
        int row = quotientOf(element, width);
        spots[s] = column < min(inside.y - first, BN) ? ivec2(row, start + element - row * width) : ivec2(0, -1);
    }
}

void emitSpots(int stageRow, ivec2 first, bool allInside) {
    const int turns = LARGER(STAGE_ROWS / ROWS_TOGETHER, 1);
    UNROLLED(s, SPOTS) if (spots[s].y >= 0) {
        int cell = (stageRow + spots[s].x) * STAGE_PITCH + (spots[s].y >> 2), row = first.x + spots[s].x;
        uint results[turns];
        int positions[turns];
        UNROLLED(turn, turns) {
            int place[MAX_OPERANDS], own = row + turn * ROWS_TOGETHER;
            placeOf(allInside ? own : min(own, inside.x - 1), first.y + spots[s].y, place);
            results[turn] = epilogue(cells[cell + turn * ROWS_TOGETHER * STAGE_PITCH][spots[s].y & 3], place, 0, 0);
            positions[turn] = place[OUT];
        }
        UNROLLED(turn, turns) if (allInside || row + turn * ROWS_TOGETHER < inside.x) storeOne(positions[turn], results[turn]);
    }
}

// emitStage finishes and stores the rows from the given one of cells, which are those from first of the workgroup's.
void emitStage(int stageRow, ivec2 first) {
    if (first.x + STAGE_ROWS <= inside.x) emitSpots(stageRow, first, true);
    else if (first.x < inside.x) emitSpots(stageRow, first, false);
}
