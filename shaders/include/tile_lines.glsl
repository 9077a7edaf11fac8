// Where a workgroup's lines, its rows and columns, lie in each operand. An element's position is its batch's,
// plus its row's offset, plus its column's. So m and n may each span axes of any strides.
// A workgroup has BM rows, and the columns of one tile or, if the includer's MOST_TILES is above 1, of p.repeats tiles.
//
// With SPANS the offsets come from a table, made at the start. A line beyond the edge repeats the last.
ivec2 corner; // its first row and column
ivec2 inside; // how many of them exist

// A has only rows and B only columns, so they share one part of the table.
const int LINES = BM + MOST_TILES * BN;
shared int lineOffsets[SPANS ? (OPERANDS - 1) * LINES : 1];
int linesOf(int operand) { return (operand >= B ? operand - 1 : operand) * LINES; }

void tabulate(int line) {
    bool isRow = line < BM;
    uint index = isRow ? min(corner.x + line, p.m - 1) : min(corner.y + line - BM, p.n - 1);
    int offsets[MAX_OPERANDS] = int[](0, 0, 0, 0, 0, 0), end = isRow ? spill.rowsEnd : spill.columnsEnd;
    [[dont_unroll]] for (int axis = isRow ? SUM_RANK : spill.rowsEnd; axis < end; axis++) advance(axis, peelBefore(end, axis, index), offsets);
    offsets[A] += offsets[B];
    UNROLLED(operand, OPERANDS) if (operand != B) lineOffsets[linesOf(operand) + line] = offsets[operand];
}

void startLines(int band) {
    ivec2 size = ivec2(BM, MOST_TILES > 1 ? p.repeats * BN : BN);
    corner = locateBanded(groupIndex(), band) * size;
    inside = min(ivec2(p.m, p.n) - corner, size);
    if (!SPANS) return;
    [[dont_unroll]] for (int line = int(gl_LocalInvocationIndex); line < BM + size.y; line += THREADS) tabulate(line);
    barrier();
}

int rowAt(int operand, int row) {
    if (ROWS_SPAN) return lineOffsets[linesOf(operand) + row];
    int stride = operand == OUT ? p.outM : operand == A ? p.aM : operand == C ? p.cM : operand == ROW_SCALE ? spill.rowScaleM : spill.columnScaleM;
    return (corner.x + (operand == A ? min(row, inside.x - 1) : row)) * stride;
}

int columnAt(int operand, int column) {
    if (SPANS) return lineOffsets[linesOf(operand) + BM + column];
    int stride = operand == OUT ? p.outN : operand == B ? p.bN : operand == C ? p.cN : operand == ROW_SCALE ? spill.rowScaleN : spill.columnScaleN;
    return (corner.y + (operand == B ? min(column, inside.y - 1) : column)) * stride;
}

// lineAt returns the position in a factor of one of its own lines, and lineCount how many of those exist.
int lineAt(int factor, int line) { return at[factor] + (factor == A ? rowAt(A, line) : columnAt(B, line)); }
int lineCount(int factor) { return factor == A ? inside.x : inside.y; }

// placeOf finds an element of the tile in the output and in what the epilogue reads.
void placeOf(int row, int column, out int place[MAX_OPERANDS]) {
    place = at;
    UNROLLED(operand, OPERANDS) if (operand != A && operand != B) place[operand] += rowAt(operand, row) + columnAt(operand, column);
}

// emitAligned finishes and stores a run of sums, unless it lies beyond the edge.
void emitAligned(int row, int column, uvec4 sums[QUADS]) {
    if (row >= inside.x || column >= inside.y) return;
    int place[MAX_OPERANDS];
    placeOf(row, column, place);
    emitRun(place, 0, 0, RUN, sums);
}
