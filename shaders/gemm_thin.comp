// A product with a short sum, as a broadcast multiply: the work is ordered by the output's addresses.
//
// B is stationary: each thread keeps TN of its columns in registers, and streams rows of A past them. A workgroup takes a box
// of the output: its innermost axes whole, and a part of the next, the cut axis. That is one contiguous stretch, or with
// ROWS_APART one for each row. Results are staged in shared memory as they will lie, so that stores are aligned and
// coalesced whatever the sizes. The workgroup then goes on along m, for p.repeats boxes.
//
// After those of k, the axis table has BOX_RANK axes that count a box's threads, and then those that count workgroups.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/product.glsl"

layout(constant_id = 20) const int K = 3;
layout(constant_id = 21) const int TM = 1; // rows in flight
layout(constant_id = 22) const int TN = 1;
layout(constant_id = 23) const int BOX_RANK = 1;
layout(constant_id = 24) const int CELLS = 1024;
layout(constant_id = 25) const int ACCESS_A = STRIDED; // along k
layout(constant_id = 26) const int ACCESS_B = STRIDED;
layout(constant_id = 27) const bool CUTS_ROWS = false;    // the cut axis is m
layout(constant_id = 28) const bool CUTS_COLUMNS = false; // it is n
layout(constant_id = 29) const bool ROWS_APART = false;   // m lies outside it
layout(constant_id = 30) const int TEAM = 32;             // threads that store a stretch together
layout(constant_id = 31) const int A_PREFETCHES = 0;      // chunks that each thread prefetches
layout(constant_id = 32) const int B_PREFETCHES = 0;

shared uint stage[4 * CELLS];

uint held[TM][K], columns[TN][K];
int heldRows[TM], ownRow, ownColumns[TN], ownWords[TN];
int height, width; // the rows of all the workgroup's boxes, and their extent along the cut axis

int termOffset(int access, int operand, int k) { return access == STRIDED ? termAt(operand, k) : k; }

// locateGroup sets at to the first element of the workgroup's first box.
void locateGroup() {
    uint index = groupIndex();
    int series = 0, box = 0;
    startBatch();
    EACH_AXIS(axis, SUM_RANK + BOX_RANK) {
        int coordinate = peel(axis, index);
        advance(axis, coordinate, at);
        if (axis == spill.seriesAxis) series = coordinate;
        if (axis == spill.cutAxis) box = coordinate;
    }
    int seriesRows = p.repeats * spill.boxRows;
    height = min(p.m - series * seriesRows, seriesRows);
    width = min(spill.cutSize - box * spill.boxWidth, spill.boxWidth);
}

// prefetch brings a factor's part of the first box into the core's cache, where that is in one piece, by coalesced loads.
// Memory is slower to serve the threads' own loads, which take a few sectors at a time.
void prefetch() {
    uint bits = 0;
    int thread = int(gl_LocalInvocationIndex);
    int aLast = min(at[A] + spill.aInBox, p.aAt + spill.aReach) - 1;
    int bLast = min(at[B] + spill.bInBox, p.bAt + spill.bReach) - 1;
    UNROLLED(i, A_PREFETCHES) bits ^= aChunk(true, min(at[A] + (thread + i * THREADS) * (16 / aSize), aLast), 0).x;
    UNROLLED(i, B_PREFETCHES) bits ^= bChunk(true, min(at[B] + (thread + i * THREADS) * (16 / bSize), bLast), 0).x;
    stage[thread % (4 * CELLS)] = bits; // so that the loads are kept
    barrier();
}

// locateThread moves at to the thread's own matrix, and finds its lines there. Spare threads and columns repeat the last.
void locateThread() {
    int threads = spill.innerThreads * (CUTS_ROWS ? spill.rowThreads : CUTS_COLUMNS ? spill.columnThreads : width);
    int start = at[OUT], ownColumn = 0;
    uint index = min(gl_LocalInvocationIndex, threads - 1);
    ownRow = 0;
    [[unroll]] for (int axis = SUM_RANK; axis < SUM_RANK + BOX_RANK; axis++) {
        int coordinate = peelBefore(SUM_RANK + BOX_RANK, axis, index);
        advance(axis, coordinate, at);
        if (axis == spill.rowThreadsAxis) ownRow = coordinate;
        if (axis == spill.columnThreadsAxis) ownColumn = coordinate;
    }
    // Threads start at different columns of theirs, which spreads them over the banks.
    uint rotation = gl_LocalInvocationIndex >> spill.rotationShift;
    UNROLLED(j, TN) {
        ownColumns[j] = min(ownColumn + int((j + rotation) % TN) * spill.columnThreads, (CUTS_COLUMNS ? width : p.n) - 1);
        ownWords[j] = at[OUT] - start + ownColumns[j] * p.outN;
    }
}

void loadColumns() {
    UNROLLED(j, TN) UNROLLED(k, K) {
        int first = at[B] + ownColumns[j] * p.bN;
        columns[j][k] = bFactor(ACCESS_B == ALIGNED ? bQuad(first + (k & ~3)) : uvec4(bOne(first + termOffset(ACCESS_B, B, k))))[k % 4];
    }
}

// rawQuad returns four elements of A from a multiple of 4, as stored in the first words.
uvec4 rawQuad(uint at) { return aSize == 4 ? aChunks[at / 4] : uvec4(aSize == 2 ? aPairs[at / 4] : uvec2(aWords[at / 4]), 0, 0); }

// fetchRows loads the thread's rows of the step from first. Those past last repeat it.
// They stay as they are stored, so that nothing waits for them before the stores of the box before.
void fetchRows(int first, int last) {
    UNROLLED(i, TM) {
        heldRows[i] = min(first + ownRow + i * spill.rowThreads, last);
        int start = at[A] + heldRows[i] * p.aM;
        UNROLLED(k, K) held[i][k] = ACCESS_A == ALIGNED ? rawQuad(start + (k & ~3))[k % 4] : aRaw(start + termOffset(ACCESS_A, A, k));
    }
}

uint heldTerm(int i, int k) {
    uvec4 loaded = uvec4(widen(TYPE_A, held[i][k], 0));
    if (ACCESS_A == ALIGNED && aSize < 4) loaded = widenQuad(TYPE_A, uvec2(held[i][k & ~3], held[i][k & ~3 | min(K - 1, 1)]));
    return aFactor(loaded)[k % 4];
}

// multiplyRows stages the results of the rows that were fetched. Row 0 would be staged from origin.
void multiplyRows(int origin) {
    UNROLLED(i, TM) {
        uint sums[TN];
        UNROLLED(j, TN) sums[j] = 0;
        UNROLLED(k, K) {
            uint term = heldTerm(i, k);
            UNROLLED(j, TN) sums[j] = addProduct(sums[j], term, columns[j][k]);
        }
        int rowStart = origin + heldRows[i] * spill.rowPitch;
        UNROLLED(j, TN) stage[rowStart + ownWords[j]] = epilogue(sums[j], at, heldRows[i], ownColumns[j]);
    }
}

// storeStretch stores so many elements from start, which are staged from a word that is as far into its quad.
void storeStretch(int start, int count, int word) {
    const int sectorQuads = 8 / BYTES(TYPE_OUT);
    int lane = int(gl_LocalInvocationIndex % TEAM), end = start + count, toWord = word - start;
    int firstQuad = start + 3 >> 2, endQuad = end >> 2;
    // Each of a subgroup's stores starts on a sector.
    int quad = (firstQuad & -sectorQuads) + lane;
    if (quad < firstQuad) quad += TEAM;
    for (; quad < endQuad; quad += TEAM) {
        int first = 4 * (quad + (toWord >> 2));
        storeQuadAt(quad, uvec4(stage[first], stage[first + 1], stage[first + 2], stage[first + 3]));
    }

    // The first four threads store the head that no whole quad holds, and the next four the tail.
    int headEnd = min(4 * firstQuad, end), element = lane < 4 ? start + lane : max(4 * endQuad, headEnd) + lane - 4;
    if (element < (lane < 4 ? headEnd : end)) storeOne(element, stage[element + toWord]);
}

int boxEnd(int top) { return min(top + spill.boxRows, height); }

void main() {
    if (groupIndex() >= p.items) return;
    locateGroup();
    int origin = at[OUT], stepRows = TM * spill.rowThreads;
    if (A_PREFETCHES + B_PREFETCHES > 0) prefetch();
    locateThread();
    fetchRows(0, boxEnd(0) - 1);
    loadColumns();
    [[dont_unroll]] for (int top = 0;; top += spill.boxRows) {
        int end = boxEnd(top), start = origin + top * p.outM, lag = start & 3;
        [[dont_unroll]] for (int next = top + stepRows;; next += stepRows) {
            multiplyRows(lag - top * spill.rowPitch);
            if (next >= end) break;
            fetchRows(next, end - 1);
        }
        bool isLast = end == height;
        if (!isLast) fetchRows(end, boxEnd(end) - 1);
        barrier();
        int count = spill.cutStride * (CUTS_ROWS ? end - top : width);
        if (!ROWS_APART) storeStretch(start, count, lag);
        else for (int row = int(gl_LocalInvocationIndex / TEAM); row < end - top; row += THREADS / TEAM) {
            storeStretch(start + row * p.outM, count, lag + row * spill.rowPitch);
        }
        if (isLast) return;
        barrier();
    }
}
