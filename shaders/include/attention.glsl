// The operands, parameters and exit of the attention kernels:
//     out[row, column] = Σ softmax(scale * q[row] · k[key] + mask[row, key]) * v[key, column]
// A row is a query of any head that shares its keys. The axis table holds the rows' axes, and then the batch's.
// A workgroup takes a tile of rows, a tile of columns, and one part of the keys.
#define RANK p.rank
#define WIDE_TABLE
#include "common.glsl"

const int OUT = 0, Q = 1, K = 2, V = 3, MASK = 4, LENGTHS = 5;
// Along the rows' axes k does not vary, so its place in the table holds a row's position: how far before the end its keys stop.
const int POSITION = K;

layout(push_constant) uniform AttentionPush {
    uint items, rowTiles, columnTiles, parts;
    int rows, width, columns, rowsEnd, rank;
    int outAt, qAt, kAt, vAt, maskAt, lengthsAt, positionAt;
    int outColumn, qColumn, kColumn, vColumn, kKey, vKey, maskKey;
    int allKeys, firstKey, keys; // the bound ones are keys firstKey to firstKey + keys - 1
    uint hasLengths;
    int leastDiagonal; // the causal diagonal ends at the length, but never before this key
    int partPitch; // if not 0, the output is that of attention_parts.glsl
    float scale;
} p;

layout(constant_id = 10) const int TYPE_Q = F32;
layout(constant_id = 11) const int TYPE_K = F32;
layout(constant_id = 12) const int TYPE_V = F32;
layout(constant_id = 13) const int TYPE_MASK = ABSENT;
layout(constant_id = 14) const int ACCESS_Q = STRIDED; // or ALIGNED, which also promises whole runs
layout(constant_id = 15) const int ACCESS_K = STRIDED;
layout(constant_id = 16) const int ACCESS_V = STRIDED;
layout(constant_id = 17) const int ACCESS_OUT = STRIDED;
layout(constant_id = 18) const int WIDTH = 64;   // p.width, rounded up
layout(constant_id = 19) const int COLUMNS = 64; // in a tile
// Without a mask, and with a positive scale, scores stay unscaled, and the scale joins the rate at which weights fall.
layout(constant_id = 20) const bool SCALED = false;

#include "output.glsl"
#define NAME q
#define BINDING 1
#define TYPE TYPE_Q
#include "input.glsl"
#define NAME k
#define BINDING 2
#define TYPE TYPE_K
#include "input.glsl"
#define NAME v
#define BINDING 3
#define TYPE TYPE_V
#include "input.glsl"
#define NAME mask
#define BINDING 4
#define TYPE TYPE_MASK
#include "input.glsl"
layout(binding = 5) readonly buffer Lengths { int lengths[]; };
#include "axes.glsl"
#include "lanes.glsl"
#include "attention_parts.glsl"

// A row's top starts here, not at -Inf, so that a masked score is -Inf below it, and no NaN.
const float LOWEST_TOP = -3.402823466e38;

// A weight is 2 to the power of rate() times its score's distance from the row's top.
float rate() { return SCALED ? 1.44269504 : 1.44269504 * p.scale; }

int at[MAX_OPERANDS];          // the batch's position in each operand
int firstRow, firstColumn;     // of the workgroup
int keyStart, keyEnd;          // its keys, which count from p.firstKey, as do the next two
int visible, diagonal;         // the sequence's length, and where the last query's causal limit lies
uint part;

struct Row {
    int outAt, qAt, maskAt;
    int end; // of the keys that it sees, which may be beyond the workgroup's
};

// findRow locates one of the workgroup's rows. One beyond the edge repeats the last.
Row findRow(int row) {
    uint index = min(firstRow + row, p.rows - 1);
    int place[MAX_OPERANDS] = at;
    place[POSITION] = p.positionAt;
    [[dont_unroll]] for (int axis = 0; axis < p.rowsEnd; axis++) advance(axis, peelBefore(p.rowsEnd, axis, index), place);
    return Row(place[OUT], place[Q], place[MASK], min(visible, diagonal + place[POSITION]));
}

// start finds the workgroup's share, for tiles of so many rows and steps of so many keys.
void start(int tileRows, int stepKeys) {
    uint item = groupIndex();
    // Later rows see more keys, so they go first.
    firstRow = int(p.rowTiles - 1 - item % p.rowTiles) * tileRows;
    item /= p.rowTiles;
    firstColumn = int(item % p.columnTiles) * COLUMNS;
    item /= p.columnTiles;
    part = item % p.parts;
    at = int[](p.outAt, p.qAt, p.kAt, p.vAt, p.maskAt, p.lengthsAt);
    locate(p.rowsEnd, item / p.parts, at);

    visible = (p.hasLengths != 0 ? clamp(lengths[at[LENGTHS]], 0, p.allKeys) : p.allKeys) - p.firstKey;
    diagonal = max(visible, p.leastDiagonal - p.firstKey);
    // The parts share out the keys that are seen, however few of a cache's those are.
    uint seen = clamp(findRow(tileRows - 1).end, 0, p.keys);
    uint share = CEIL_DIV(CEIL_DIV(seen, stepKeys), p.parts) * stepKeys;
    keyStart = int(min(part * share, seen));
    keyEnd = int(min(keyStart + share, seen));
}

// score finishes a product of a key and the query of a Row.
float score(float product, int maskAt, int end, int key) {
    precise float x = product;
    if (SCALED) x *= p.scale;
    if (TYPE_MASK != ABSENT) x += asFloat(maskOne(maskAt + min(key, keyEnd - 1) * p.maskKey));
    return mix(asFloat(MINUS_INFINITY), x, key < min(end, keyEnd));
}

// lastRun returns the column at which the last run of so many starts. Loads beyond the edge repeat it.
int lastRun(int columns) { return (columns - 1) & -RUN; }

// emit stores a run of a row's results, from one of the tile's columns.
void emit(int rowAt, int column, uvec4 run[QUADS]) {
    column += firstColumn;
    if (column >= p.columns) return;
    if (p.partPitch != 0) UNROLLED(quad, QUADS) outChunks[meansChunk(rowAt + int(part) * p.partPitch, column) + quad] = run[quad];
    else storeRun(ACCESS_OUT, rowAt + column * p.outColumn, p.outColumn, ACCESS_OUT == ALIGNED ? RUN : p.columns - column, run);
}

// emitSummary stores what the merge needs to weigh a row's part, if there are parts.
void emitSummary(int rowAt, float top, float total) {
    if (p.partPitch != 0 && firstColumn == 0) outChunks[summaryChunk(rowAt + int(part) * p.partPitch)] = asBits(vec4(top, total, rate(), 0));
}
