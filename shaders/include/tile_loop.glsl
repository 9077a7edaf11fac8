// The main of a product in register tiles. Each factor's slab gives it Start, Fetch, Stash, Stage and Cell.
// A thread's quads are spread across the tile, so that neighbours read neighbouring cells.
const int THREADS_M = BM / TM, THREADS_N = BN / TN;
uvec4 sums[TM][TN / 4], aQuads[2][TM / 4], bQuads[2][TN / 4];
int threadM, threadN;

// The thread's first cells in the stage that is being read. Finding them at each use costs NVIDIA a tenth of its speed.
ivec2 reading;

void readQuads(int k) {
    UNROLLED(i, TM / 4) aQuads[k & 1][i] = aCells[reading.x + (aCell(k) + i * THREADS_M)];
    UNROLLED(j, TN / 4) bQuads[k & 1][j] = cells[reading.y + (bCell(k) + j * THREADS_N)];
}

// Columns run in alternate directions, so that each multiply-add reuses a register of the one before.
void multiply(int k) {
    UNROLLED(j, TN) UNROLLED(turn, TM) {
        int i = j % 2 == 1 ? TM - 1 - turn : turn;
        sums[i][j / 4][j % 4] = addProduct(sums[i][j / 4][j % 4], aQuads[k & 1][i / 4][i % 4], bQuads[k & 1][j / 4][j % 4]);
    }
}

// multiplyAllButLast reads each step of k from shared memory one step before its use.
void multiplyAllButLast() {
    UNROLLED(k, BK - 1) {
        readQuads(k + 1);
        multiply(k);
    }
}

void fetch(int k0, bool ragged) {
    aFetch(k0, ragged);
    bFetch(k0, ragged);
}

void stash(int k0, int stage, bool ragged) {
    aStash(k0, stage, ragged);
    bStash(k0, stage, ragged);
    barrier();
    reading = ivec2(aStage(stage) + threadM, bStage(stage) + threadN);
    readQuads(0);
}

// The tile's row that holds a thread's i-th.
int rowOf(int i) { return (i / 4 * THREADS_M + threadM) * 4 + i % 4; }

void emitQuads() {
    UNROLLED(i, TM) UNROLLED(j, TN / 4) {
        uvec4 run[QUADS];
        run[0] = sums[i][j];
        emitAligned(rowOf(i), (j * THREADS_N + threadN) * 4, run);
    }
}

void emitSingly() {
    UNROLLED(i, TM) if (rowOf(i) < inside.x) UNROLLED(j, TN) {
        int column = (j / 4 * THREADS_N + threadN) * 4 + j % 4, place[MAX_OPERANDS];
        placeOf(rowOf(i), column, place);
        if (column < inside.y) storeOne(place[OUT], epilogue(sums[i][j / 4][j % 4], place, 0, 0));
    }
}

void emitInStages() {
    findSpots();
    for (int top = 0; top < inside.x; top += STAGE_ROWS) {
        barrier();
        UNROLLED(quad, TM / 4) {
            int row = rowOf(4 * quad) - top, cell = row * STAGE_PITCH + threadN;
            if (uint(row) < STAGE_ROWS) UNROLLED(e, 4) UNROLLED(j, TN / 4) cells[cell + (e * STAGE_PITCH + j * THREADS_N)] = sums[4 * quad + e][j];
        }
        barrier();
        emitStage(0, top);
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    startLines(BAND);
    uint thread = gl_LocalInvocationIndex;
    threadM = int(thread / LANES_N % THREADS_M);
    threadN = int(thread / (LANES_N * THREADS_M) * LANES_N + thread % LANES_N);

    aStart();
    bStart();
    // The last slab, which alone may be ragged, goes first, so that the loop checks no edges.
    int last = int(uint(p.k - 1) / BK * BK), stage = 0;
    fetch(last, true);
    UNROLLED(i, TM) UNROLLED(j, TN / 4) sums[i][j] = uvec4(0);
    stash(last, stage, true);
    for (int k0 = 0; k0 < last; k0 += BK) {
        fetch(k0, false);
        // This is never taken. It ends a block, without which NVIDIA issues the loads too late for the arithmetic to hide them.
        if (p.n == k0 - p.k) barrier();
        multiplyAllButLast();
        stage ^= 1;
        stash(k0, stage, false);
        multiply(BK - 1);
    }
    multiplyAllButLast();
    multiply(BK - 1);
    if (ACCESS_OUT == ALIGNED) emitQuads();
    else if (STAGE_ROWS == 0) emitSingly();
    else emitInStages();
}
