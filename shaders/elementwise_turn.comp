// An elementwise operation whose inputs do not all share the output's fastest axis, and whose rows start anywhere.
//
// The first COLUMN_RANK axes of the table make a row of p.width elements, which follow one another in the output. The others
// count p.height rows, in a turned input's order. That is read across the rows of a tile, into shared memory.
// Each row of the tile then lags by as far as it starts into a run, so that it stores whole ones.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"

layout(constant_id = 20) const int TURNS = 2; // runs to a thread
layout(constant_id = 21) const int COLUMN_RANK = 1;
layout(constant_id = 22) const bool TURN_A = false; // otherwise it is gathered if STRIDED, and lags as the output does if ALIGNED
layout(constant_id = 23) const bool TURN_B = true;
layout(constant_id = 24) const bool LAGS = false; // rows do not all start on a run
const int EARLY = LAGS ? RUN : 0;

const int MOST_ROWS = 64, MOST_COLUMNS = 256;
const int CELLS = TURNS * THREADS * QUADS + MOST_ROWS;
shared uvec4 aCells[TURN_A ? CELLS : 1];
shared uvec4 bCells[TURN_B ? CELLS : 1];
// The offsets of the tile's lines in each operand. Its columns start EARLY, and a line beyond an edge repeats the nearest.
shared ivec4 rowOffsets[MOST_ROWS];
shared ivec4 aColumns[TYPE_A != ABSENT && ACCESS_A == STRIDED ? MOST_COLUMNS / 4 : 1];
shared ivec4 bColumns[TYPE_B != ABSENT && ACCESS_B == STRIDED ? MOST_COLUMNS / 4 : 1];

// These follow the axis table in spill.axes, each with its reciprocal.
#define TILE_ROWS spill.axes[1].xy
#define TILE_RUNS spill.axes[1].zw
#define BAND spill.axes[2].xy // tiles that run together, column by column
#define TILES_ACROSS spill.axes[2].zw

// split returns the remainder of n and its quotient.
ivec2 split(uint n, uvec2 divisor) {
    uint quotient = divide(n, divisor.x, divisor.y);
    return ivec2(n - quotient * divisor.x, quotient);
}

ivec2 corner; // the tile's first row and column
int pitch;    // in cells; odd, to clear the banks of conflicts

void tabulate(int columns) {
    int lines = columns + int(TILE_ROWS.x);
    [[dont_unroll]] for (int line = int(gl_LocalInvocationIndex); line < lines; line += THREADS) {
        int at[MAX_OPERANDS] = int[](0, 0, 0, 0, 0, 0);
        if (line < columns) {
            uint index = clamp(corner.y - EARLY + line, 0, p.width - 1);
            UNROLLED(axis, COLUMN_RANK) advance(axis, peelBefore(COLUMN_RANK, axis, index), at);
            if (TYPE_A != ABSENT && ACCESS_A == STRIDED) aColumns[line >> 2][line & 3] = at[A];
            if (TYPE_B != ABSENT && ACCESS_B == STRIDED) bColumns[line >> 2][line & 3] = at[B];
        } else {
            locate(COLUMN_RANK, min(corner.x + line - columns, p.height - 1), at);
            rowOffsets[line - columns] = ivec4(p.outAt + at[OUT], p.aAt + at[A], p.bAt + at[B], 0);
        }
    }
}

// A run that is read across the rows, as (row, run). A thread that has none repeats the last row's or column's.
ivec2 runToRead(int turn) {
    ivec2 run = split(gl_LocalInvocationIndex + turn * THREADS, TILE_ROWS);
    return ivec2(run.x, min(run.y, TILE_RUNS.x + EARLY / RUN - 1));
}

struct Written {
    int row, column; // in the tile
    ivec4 start;     // of the row
    bool exists;
};

Written runToWrite(int turn) {
    ivec2 run = split(gl_LocalInvocationIndex + turn * THREADS, TILE_RUNS);
    int rows = min(int(TILE_ROWS.x), p.height - corner.x), row = min(run.y, rows - 1);
    ivec4 start = rowOffsets[row];
    return Written(row, run.x * RUN - (LAGS ? start[OUT] & RUN - 1 : 0), start, run.y < rows);
}

// inLine returns where a run starts in an input that is not STRIDED. One that lies beyond an end of its row repeats the nearest.
int inLine(int operand, int access, Written run) {
    return access == REPEATED ? run.start[operand] : run.start[operand] + clamp(corner.y + run.column, 0, p.width - 1) & -RUN;
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 inBand = split(groupIndex(), BAND), tile = split(inBand.y, TILES_ACROSS);
    corner = ivec2((tile.y * BAND.x + inBand.x) * TILE_ROWS.x, tile.x * TILE_RUNS.x * RUN);
    if (corner.x >= p.height) return;
    int columns = int(TILE_RUNS.x) * RUN + EARLY;
    pitch = columns / 4 | 1;
    tabulate(columns);
    barrier();

    uvec4 a[TURNS][QUADS], b[TURNS][QUADS];
    Written written[TURNS];
    UNROLLED(turn, TURNS) {
        ivec2 read = runToRead(turn);
        ivec4 start = rowOffsets[read.x];
        UNROLLED(q, QUADS) {
            ivec4 aAt = aColumns[TURN_A ? read.y * QUADS + q : 0] + start[A], bAt = bColumns[TURN_B ? read.y * QUADS + q : 0] + start[B];
            if (TURN_A) UNROLLED(e, 4) a[turn][q][e] = aOne(aAt[e]);
            if (TURN_B) UNROLLED(e, 4) b[turn][q][e] = bOne(bAt[e]);
        }
        written[turn] = runToWrite(turn);
        if (ACCESS_A != STRIDED) aRun(ACCESS_A, inLine(A, ACCESS_A, written[turn]), 1, RUN, a[turn]);
        if (ACCESS_B != STRIDED) bRun(ACCESS_B, inLine(B, ACCESS_B, written[turn]), 1, RUN, b[turn]);
    }
    UNROLLED(turn, TURNS) UNROLLED(q, QUADS) {
        ivec2 read = runToRead(turn);
        if (TURN_A) aCells[read.x * pitch + read.y * QUADS + q] = a[turn][q];
        if (TURN_B) bCells[read.x * pitch + read.y * QUADS + q] = b[turn][q];
    }
    barrier();
    UNROLLED(turn, TURNS) {
        Written run = written[turn];
        UNROLLED(e, RUN) {
            int column = EARLY + run.column + e, cell = column >> 2, word = LAGS ? column & 3 : e % 4;
            if (TURN_A) a[turn][e / 4][e % 4] = aCells[run.row * pitch + cell][word];
            else if (TYPE_A != ABSENT && ACCESS_A == STRIDED) a[turn][e / 4][e % 4] = aOne(run.start[A] + aColumns[cell][word]);
            if (TURN_B) b[turn][e / 4][e % 4] = bCells[run.row * pitch + cell][word];
            else if (TYPE_B != ABSENT && ACCESS_B == STRIDED) b[turn][e / 4][e % 4] = bOne(run.start[B] + bColumns[cell][word]);
        }
        applyRun(a[turn], b[turn]);
        int first = corner.y + run.column;
        if (!run.exists) continue;
        if (first >= 0 && first + RUN <= p.width) storeRun(ALIGNED, run.start[OUT] + first, 1, RUN, a[turn]);
        else UNROLLED(e, RUN) if (uint(first + e) < p.width) storeOne(run.start[OUT] + first + e, a[turn][e / 4][e % 4]);
    }
}
