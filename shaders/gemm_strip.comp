// A product on cooperative matrices whose whole sum is one slab, so that its 16-bit results are most of the traffic.
//
// Each subgroup keeps WM rows of A in registers, while tiles of B pass through shared memory. Its results leave
// through a stage of its own, in chunks that start on sectors of memory wherever the rows start. The epilogue reads no operand.
#version 450
#pragma floats_only
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#define WIDE_TABLE
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"
#include "include/matrix_tile.glsl"

layout(constant_id = 22) const int WM = 32;
layout(constant_id = 36) const int MOST_TILES = 2;    // that a workgroup takes, along n
layout(constant_id = 37) const bool RAGGED = true;    // the sum is shorter than BK, or a SHIFTED load could pass its end
layout(constant_id = 38) const bool IN_QUADS = false; // rows start on multiples of 4
layout(constant_id = 39) const bool LAGS = false;     // without it, ACCESS_OUT is ALIGNED
layout(constant_id = 41) const int STEPS = 1;         // of FK terms; the slabs may have room for more

// A word of the stage holds a column of two rows. They are HALF apart, a multiple of a SECTOR, so they start equally far into one.
const int SECTOR = 16, HALF = WM / 2;
// With LAGS, each row lags behind the tiles by as far as it starts into a sector, so the stage begins with the end of the tile before.
const int CARRIED = LAGS ? SECTOR : 0;
const int STAGE_PITCH = (CARRIED + BN) / 4 + 2, STAGE_CELLS = HALF * STAGE_PITCH;
const int B_BASE = 0;
shared uvec4 cells[LARGER(A_CELLS, B_CELLS + THREADS / SUBGROUP * STAGE_CELLS)];

#include "include/tile_lines.glsl"
#include "include/matrix_factors.glsl"

const int ROWS = WM / FM, PAIRS = ROWS / 2;
int top, stage; // the subgroup's first row, and the first cell of its stage
FragmentA aFragments[ROWS * STEPS];

// paired finishes two fragments, and returns their bits side by side. Fragments of one type have their elements in the same order.
FragmentSum paired(FragmentSum upper, FragmentSum lower) {
    UNROLLED(e, upper.length()) upper[e] = asFloat(narrowPair(uvec2(epilogue(asBits(upper[e]), at, 0, 0), epilogue(asBits(lower[e]), at, 0, 0))));
    return upper;
}

// cellOf returns the stage's cell for a column of the present tile. Rows that do not lag skip one after 32 columns, which clears the banks of conflicts.
int cellOf(int row, int column) { return stage + row * STAGE_PITCH + (CARRIED + column >> 2) + (!LAGS && column >= 32 ? 1 : 0); }

void stageFragment(FragmentSum pairs, int pair, int column) {
    coopMatStore(pairs, cells, cellOf(pair * FM, column), STAGE_PITCH, BY_ROWS);
}

// carry moves the end of the stage to its start. Every subgroup must call it, since lavapipe's barriers are all of the workgroup.
void carry() {
    UNROLLED(j, CARRIED / FN) UNROLLED(i, PAIRS) {
        FragmentSum pairs;
        coopMatLoad(pairs, cells, cellOf(i * FM, BN - CARRIED + j * FN), STAGE_PITCH, BY_ROWS);
        stageFragment(pairs, i, j * FN - CARRIED);
    }
    syncSubgroup();
}

void multiplyTile() {
    UNROLLED(j, BN / FN) {
        FragmentSum sums[ROWS];
        UNROLLED(i, ROWS) sums[i] = FragmentSum(0);
        UNROLLED(step, STEPS) {
            FragmentB b = bFragment(0, j * FN, step);
            UNROLLED(i, ROWS) sums[i] = coopMatMulAdd(aFragments[step * ROWS + i], b, sums[i]);
        }
        UNROLLED(i, PAIRS) stageFragment(paired(sums[i], sums[i + PAIRS]), i, j * FN);
    }
}

int startOf(int row) { return at[OUT] + rowAt(OUT, top + row) + (SPANS ? 0 : corner.y); }
int lagOf(int row) { return LAGS ? startOf(row) & SECTOR - 1 : 0; }
bool exists(int row) { return top + row < inside.x; }

// staged returns the word for a row and its partner, at a column of the present tile.
uint staged(int row, int column) { return cells[cellOf(row, column)][column & 3]; }

// A thread's chunks lie alike in every tile.
const int PER_ROW = BN / RUN, TURNS = CEIL_DIV(HALF * PER_ROW, SUBGROUP);
struct Chunk {
    int row, column;
    uint upper, lower; // in the output
} chunks[TURNS];

void findChunks() {
    UNROLLED(turn, TURNS) {
        uint index = min(gl_SubgroupInvocationID % SUBGROUP + turn * SUBGROUP, HALF * PER_ROW - 1);
        int row = int(index / PER_ROW), column = int(index % PER_ROW) * RUN - lagOf(row), offset = SPANS ? 0 : column;
        int upper = startOf(row) + offset >> 3;
        chunks[turn] = Chunk(row, column, upper, SPANS ? startOf(row + HALF) >> 3 : upper + HALF / RUN * p.outM);
    }
}

// emitChunks stores the whole chunks that the tile from column first completes.
void emitChunks(int first, bool allInside) {
    uvec4 words[TURNS][2];
    UNROLLED(turn, TURNS) {
        Chunk c = chunks[turn];
        if (IN_QUADS) UNROLLED(q, 2) words[turn][q] = cells[cellOf(c.row, c.column) + q];
        else UNROLLED(e, RUN) words[turn][e / 4][e % 4] = staged(c.row, c.column + e);
    }
    UNROLLED(turn, TURNS) {
        Chunk c = chunks[turn];
        uvec4 upper, lower;
        UNROLLED(w, 4) {
            u16vec2 even = unpack16(words[turn][w / 2][w % 2 * 2]), odd = unpack16(words[turn][w / 2][w % 2 * 2 + 1]);
            upper[w] = pack32(u16vec2(even.x, odd.x));
            lower[w] = pack32(u16vec2(even.y, odd.y));
        }
        uint offset = uint(SPANS ? columnAt(OUT, first + c.column) : first) / RUN;
        bool isWhole = uint(first + c.column) < max(inside.y - RUN + 1, 0);
        if (allInside || isWhole && exists(c.row)) outChunks[c.upper + offset] = upper;
        if (allInside || isWhole && exists(c.row + HALF)) outChunks[c.lower + offset] = lower;
    }
}

// emitScraps stores what no whole chunk holds, at the start of the rows or at their end. The tile from first must be staged.
void emitScraps(int first, bool atStart) {
    int columns = atStart ? RUN : SECTOR;
    UNROLLED(turn, CEIL_DIV(HALF * columns, SUBGROUP)) {
        uint i = min(gl_SubgroupInvocationID % SUBGROUP + turn * SUBGROUP, HALF * columns - 1);
        int row = int(i / columns), column = int(i % columns) + (atStart ? 0 : inside.y - SECTOR), lag = lagOf(row);
        bool isLeft = atStart ? column < min(-lag & RUN - 1, inside.y) : column >= max((min(inside.y + lag, first + BN) & -RUN) - lag, 0);
        uint word = staged(row, column - first);
        if (isLeft && exists(row)) outShorts[uint(startOf(row) + column)] = uint16_t(word);
        if (isLeft && exists(row + HALF)) outShorts[uint(startOf(row + HALF) + column)] = uint16_t(word >> 16);
    }
}

void emitTile(int first) {
    if (exists(WM - 1) && first >= CARRIED && first + BN <= inside.y) emitChunks(first, true);
    else emitChunks(first, false);
    if (LAGS && first == 0) emitScraps(first, true);
    if (LAGS && first + BN >= inside.y) emitScraps(first, false);
}

void main() {
    if (groupIndex() >= p.items) return;
    startLines(BAND);
    top = int(gl_SubgroupID) * WM;
    stage = B_CELLS + int(gl_SubgroupID) * STAGE_CELLS;
    aStart(0);
    bStart(0);
    aFetch(0, RAGGED);
    bFetch(0, RAGGED);
    findChunks();
    aStash(0, RAGGED);
    barrier();
    UNROLLED(step, STEPS) UNROLLED(i, ROWS) aFragments[step * ROWS + i] = aFragment(top, i * FM, step);

    // Each turn stores the tile before, while the one after is loaded.
    for (int first = -BN;; first += BN) {
        barrier();
        bool isLast = first + BN >= inside.y;
        if (!isLast) bStash(0, RAGGED);
        if (first + 2 * BN < inside.y) {
            bStart(first + 2 * BN);
            bFetch(0, RAGGED);
        }
        if (first >= 0 && exists(0)) emitTile(first);
        if (isLast) return;
        barrier();
        if (LAGS) carry();
        if (exists(0)) multiplyTile();
    }
}
