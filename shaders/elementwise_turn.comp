// An elementwise operation whose inputs do not all share the output's fastest axis, and whose rows start anywhere.
//
// The first COLUMN_RANK axes of the table make a row of p.width elements, which follow one another in the output. The others
// count p.height rows, in a turned input's order. That is read across the rows of a tile, into shared memory, as it is stored.
// Each row of the tile then lags by as far as it starts into a run, so that it stores whole ones.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"

layout(constant_id = 20) const int TURNS = 2; // runs to a thread
layout(constant_id = 21) const int COLUMN_RANK = 1;
layout(constant_id = 22) const int TURNED = 0;   // for each input; otherwise it is gathered if STRIDED, and lags as the output does if ALIGNED
layout(constant_id = 23) const int SLOTS = 0;    // for each input that is STRIDED, its place among those; the turned ones come first
layout(constant_id = 25) const int TURNED_INPUTS = 1;
layout(constant_id = 26) const int STRIDED_INPUTS = 1;
layout(constant_id = 24) const bool LAGS = false; // rows do not all start on a run
layout(constant_id = 27) const int TURNED_BYTES = 4; // in an element of the widest turned input
const int EARLY = LAGS ? RUN : 0;

const int MOST_ROWS = 64, MOST_COLUMNS = 256;
const int TILE_WORDS = (TURNS * THREADS + MOST_ROWS + 4) * QUADS * TURNED_BYTES;
shared uint tiles[LARGER(TURNED_INPUTS * TILE_WORDS, 1)];
// The offsets of the tile's lines in each operand. Its columns start EARLY, and a line beyond an edge repeats the nearest.
shared ivec4 rowOffsets[MOST_ROWS][CEIL_DIV(OPERANDS, 4)];
shared ivec4 columnOffsets[LARGER(STRIDED_INPUTS, 1)][MOST_COLUMNS / 4];

#define ROW_AT(X, row) rowOffsets[row][(X) / 4][(X) % 4]
#define COLUMNS_OF(X) columnOffsets[OF_INPUT(SLOTS, X)]
#define TILE_OF(X) (OF_INPUT(SLOTS, X) * TILE_WORDS)

// These follow the axis table in spill.axes, each with its reciprocal.
#define TILE_ROWS spill.axes[10].xy
#define TILE_RUNS spill.axes[10].zw
#define BAND spill.axes[11].xy // tiles that run together, column by column
#define TILES_ACROSS spill.axes[11].zw

// split returns the remainder of n and its quotient.
ivec2 split(uint n, uvec2 divisor) {
    uint quotient = divide(n, divisor.x, divisor.y);
    return ivec2(n - quotient * divisor.x, quotient);
}

ivec2 corner; // the tile's first row and column
int pitch;    // in runs; odd, to clear the banks of conflicts

void tabulate(int columns) {
    int lines = columns + int(TILE_ROWS.x);
    [[dont_unroll]] for (int line = int(gl_LocalInvocationIndex); line < lines; line += THREADS) {
        int at[MAX_OPERANDS] = int[](0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        if (line < columns) {
            uint index = clamp(corner.y - EARLY + line, 0, p.width - 1);
            UNROLLED(axis, COLUMN_RANK) advance(axis, peelBefore(COLUMN_RANK, axis, index), at);
#define NOTE_COLUMN(X) if (ACCESS_OF(X) == STRIDED) COLUMNS_OF(X)[line >> 2][line & 3] = at[X]
            EACH_INPUT(NOTE_COLUMN)
        } else {
            findStarts(at);
            locate(COLUMN_RANK, min(corner.x + line - columns, p.height - 1), at);
            UNROLLED(operand, OPERANDS) ROW_AT(operand, line - columns) = at[operand];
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
    int start;       // of the row, in the output
    bool exists;
};

Written runToWrite(int turn) {
    ivec2 run = split(gl_LocalInvocationIndex + turn * THREADS, TILE_RUNS);
    int rows = min(int(TILE_ROWS.x), p.height - corner.x), row = min(run.y, rows - 1);
    int start = ROW_AT(OUT, row);
    return Written(row, run.x * RUN - (LAGS ? start & RUN - 1 : 0), start, run.y < rows);
}

// inLine returns where a run starts in an input that is not STRIDED. One that lies beyond an end of its row repeats the nearest.
int inLine(int operand, int access, Written run) {
    int start = ROW_AT(operand, run.row);
    return access == REPEATED ? start : start + clamp(corner.y + run.column, 0, p.width - 1) & -RUN;
}

// stashRun puts a run of raw elements of a type in the tile that starts at a word.
void stashRun(int type, int tile, ivec2 run, uvec4 raw[QUADS]) {
    int first = tile + (run.x * pitch + run.y) * QUADS * BYTES(type);
    UNROLLED(q, QUADS) {
        uvec4 words = BYTES(type) == 4 ? raw[q] : uvec4(packQuad(BYTES(type), raw[q]), 0, 0);
        UNROLLED(w, BYTES(type)) tiles[first + q * BYTES(type) + w] = words[w];
    }
}

// fetchRun takes a run from there. With LAGS it may start within a word.
void fetchRun(int type, int tile, Written run, out uvec4 elements[QUADS]) {
    int byte = (run.row * pitch * RUN + EARLY + run.column) * BYTES(type), first = tile + (byte >> 2), shift = 8 * (byte & 3);
    UNROLLED(q, QUADS) {
        uvec4 words = uvec4(0);
        UNROLLED(w, BYTES(type)) {
            int word = first + q * BYTES(type) + w;
            words[w] = LAGS && BYTES(type) < 4 ? tiles[word] >> shift | tiles[word + 1] << 1 << 31 - shift : tiles[word];
        }
        elements[q] = BYTES(type) == 4 ? words : widenQuad(type, words.xy);
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 inBand = split(groupIndex(), BAND), tile = split(inBand.y, TILES_ACROSS);
    corner = ivec2((tile.y * BAND.x + inBand.x) * TILE_ROWS.x, tile.x * TILE_RUNS.x * RUN);
    if (corner.x >= p.height) return;
    int columns = int(TILE_RUNS.x) * RUN + EARLY;
    pitch = columns / RUN | 1;
    tabulate(columns);
    barrier();

    uvec4 runs[TURNS][INPUTS][QUADS], results[QUADS];
    Written written[TURNS];
    UNROLLED(turn, TURNS) {
        ivec2 read = runToRead(turn);
#define READ_ACROSS(X) if (HOLDS_FOR(TURNED, X)) UNROLLED(q, QUADS) { \
            ivec4 at = COLUMNS_OF(X)[read.y * QUADS + q] + ROW_AT(X, read.x); \
            UNROLLED(e, 4) runs[turn][X - 1][q][e] = LOAD_RAW(X)(at[e]); \
        }
        EACH_INPUT(READ_ACROSS)
        written[turn] = runToWrite(turn);
#define READ_ALONG(X) if (ACCESS_OF(X) != STRIDED) LOAD_RUN(X)(ACCESS_OF(X), inLine(X, ACCESS_OF(X), written[turn]), 1, RUN, runs[turn][X - 1])
        EACH_INPUT(READ_ALONG)
    }
    UNROLLED(turn, TURNS) {
#define STASH(X) if (HOLDS_FOR(TURNED, X)) stashRun(TYPE_OF(X), TILE_OF(X), runToRead(turn), runs[turn][X - 1])
        EACH_INPUT(STASH)
    }
    barrier();
    UNROLLED(turn, TURNS) {
        Written run = written[turn];
#define FETCH(X) if (HOLDS_FOR(TURNED, X)) fetchRun(TYPE_OF(X), TILE_OF(X), run, runs[turn][X - 1]); \
        else if (ACCESS_OF(X) == STRIDED) UNROLLED(e, RUN) { \
            int column = EARLY + run.column + e; \
            runs[turn][X - 1][e / 4][e % 4] = LOAD_ONE(X)(ROW_AT(X, run.row) + COLUMNS_OF(X)[column >> 2][LAGS ? column & 3 : e % 4]); \
        }
        EACH_INPUT(FETCH)
        applyRun(runs[turn], results);
        int first = corner.y + run.column;
        if (!run.exists) continue;
        if (first >= 0 && first + RUN <= p.width) storeRun(ALIGNED, run.start + first, 1, RUN, results);
        else UNROLLED(e, RUN) if (uint(first + e) < p.width) storeOne(run.start + first + e, results[e / 4][e % 4]);
    }
}
