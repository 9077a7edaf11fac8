// The operands, parameters and epilogue of every product kernel:
//     out[m, n] = finish(alpha * rowScale * columnScale * Σ a[m, k] * b[k, n] + beta * c[m, n])
// The axis table holds the axes of k if it has several, then with SPANS those of m and of n, then the batch's.
// p.m, p.n and p.k count all of their axes, and the strides in p are those of the innermost.
#include "common.glsl"

const int OUT = 0, A = 1, B = 2;

layout(push_constant) uniform ProductPush {
    uint items;
    int m, n, k, rank;
    uint tilesM, tilesMReciprocal, tilesN, tilesNReciprocal;
    int outAt, aAt, bAt, cAt;
    int outM, outN, aM, aK, bK, bN, cM, cN;
    uint alpha, beta;
    int repeats; // tiles along n for a workgroup of tile_lines.glsl, or boxes along m for one of gemm_thin.comp
    uint axes[8];
} p;

layout(constant_id = 10) const int TYPE_A = F32;
layout(constant_id = 11) const int TYPE_B = F32;
layout(constant_id = 17) const bool ZERO_POINTS = false;
layout(constant_id = 18) const int SUM_RANK = 0; // the axes of k in the table: none, or at least 2
layout(constant_id = 19) const int ACCESS_OUT = STRIDED; // ALIGNED also promises whole runs
layout(constant_id = 40) const bool SPANS = false; // m or n has several axes
layout(constant_id = 43) const bool ROWS_SPAN = false; // m has
// Neighbouring items take the same tile of spill.batches neighbouring matrices, whose elements share sectors of memory.
layout(constant_id = 44) const bool INTERLEAVED = false;

#define ONLY_QUIET_NANS // every result has been multiplied by alpha
#include "output.glsl"
#define NAME a
#define BINDING 1
#define TYPE TYPE_A
#include "input.glsl"
#define NAME b
#define BINDING 2
#define TYPE TYPE_B
#include "input.glsl"
#include "axes.glsl"
#include "affine.glsl"

// at holds each operand's position for the batch that this thread works on.
int at[MAX_OPERANDS];

void startBatch() {
    at = int[](p.outAt, p.aAt, p.bAt, p.cAt, 0, 0);
    if (TYPE_ROW_SCALE != ABSENT) at[ROW_SCALE] = spill.rowScaleAt;
    if (TYPE_COLUMN_SCALE != ABSENT) at[COLUMN_SCALE] = spill.columnScaleAt;
}

void locateBatch(int firstAxis, uint batch) {
    startBatch();
    locate(firstAxis, batch, at);
}

// locateTile returns an item's tile, as (row, column), and locates its batch.
ivec2 locateTile(uint item) {
    uint tile = INTERLEAVED ? divide(item, spill.batches, spill.batchesReciprocal) : item;
    uint row = divide(tile, p.tilesN, p.tilesNReciprocal), batch = divide(row, p.tilesM, p.tilesMReciprocal);
    uint matrix = INTERLEAVED ? batch * spill.batches + (item - tile * spill.batches) : batch;
    locateBatch(SPANS ? spill.columnsEnd : SUM_RANK, matrix);
    return ivec2(row - batch * p.tilesM, tile - row * p.tilesN);
}

// locateBanded is locateTile in bands of rows, column by column, so that the
// tiles that run together share their operands in the cache.
ivec2 locateBanded(uint item, int band) {
    ivec2 tile = locateTile(item);
    int top = int(uint(tile.x) / band) * band, rows = int(p.tilesM) - top;
    uint i = (tile.x - top) * p.tilesN + tile.y, column = i / band;
    [[dont_flatten]] if (rows < band) column = rows == 1 ? i : i / rows;
    return ivec2(top + i - column * min(rows, band), column);
}

// A kernel may take the terms in another order, if it reads A in aligned runs along k.
#ifndef TERM_ORDER
#define TERM_ORDER(k) (k)
#endif

// termAt returns the offset in a factor of term k.
int termAt(int operand, int k) {
    if (SUM_RANK == 0) return k * (operand == A ? p.aK : p.bK);
    uint index = k;
    int offset = 0;
    UNROLLED(axis, SUM_RANK) offset += peelBefore(SUM_RANK, axis, index) * axisStride(axis, operand);
    return offset;
}

// A stretch is the terms along k's innermost axis.
int stretchLength() { return SUM_RANK == 0 ? p.k : int(axisSize(0)); }

// factor turns loaded elements into the type of the sums.
uvec4 factor(int type, uvec4 loaded, int zero) {
    if (IS_FLOAT(type)) return loaded;
    ivec4 whole = ivec4(loaded) - (ZERO_POINTS ? zero : 0);
    return INTEGER ? uvec4(whole) : asBits(vec4(whole));
}
uvec4 aFactor(uvec4 loaded) { return factor(TYPE_A, loaded, spill.zeroA); }
uvec4 bFactor(uvec4 loaded) { return factor(TYPE_B, loaded, spill.zeroB); }

uint addProduct(uint sum, uint a, uint b) {
    if (INTEGER) return sum + a * b;
    return asBits(fma(asFloat(a), asFloat(b), asFloat(sum)));
}
uvec4 addProduct(uvec4 sum, uint a, uvec4 b) {
    return uvec4(addProduct(sum.x, a, b.x), addProduct(sum.y, a, b.y), addProduct(sum.z, a, b.z), addProduct(sum.w, a, b.w));
}

uint addSums(uint x, uint y) {
    if (INTEGER) return x + y;
    return asBits(asFloat(x) + asFloat(y));
}

// epilogue turns the sum for (m, n) of the batch at base into an element of the output.
uint epilogue(uint sum, int base[MAX_OPERANDS], int m, int n) {
    int rowScaleAt = base[ROW_SCALE] + m * spill.rowScaleM + n * spill.rowScaleN;
    int columnScaleAt = base[COLUMN_SCALE] + m * spill.columnScaleM + n * spill.columnScaleN;
    return affine(sum, base[C] + m * p.cM + n * p.cN, rowScaleAt, columnScaleAt);
}

// emitRun finishes and stores a run of sums along n, which starts at (m, n) from base. Only the first valid exist.
void emitRun(int base[MAX_OPERANDS], int m, int n, int valid, uvec4 sums[QUADS]) {
    UNROLLED(e, RUN) sums[e / 4][e % 4] = epilogue(sums[e / 4][e % 4], base, m, n + min(e, valid - 1));
    storeRun(ACCESS_OUT, base[OUT] + m * p.outM + (ACCESS_OUT == ALIGNED ? n : n * p.outN), p.outN, valid, sums);
}
