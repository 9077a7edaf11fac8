// Tops and weights for attention_matrix.comp, with only what KHR matrices have: both go by way of shared memory.
// So tops are seldom raised: only once some weight would pass its top's by 2^HEADROOM, which f16 still holds.
const float HEADROOM = 8;

shared int rowTops[BM];

// ordered turns a float's bits into an integer of the same order, and back.
int ordered(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

void startTops() {
    for (int row = int(gl_LocalInvocationIndex); row < BM; row += THREADS) rowTops[row] = ordered(floatBitsToInt(LOWEST_TOP));
}

void followScores() {
    float excess = 0;
    UNROLLED(i, ROWS) EACH_ELEMENT(e) excess = max(excess, largestScore(i, e) - tops[i][e]);
    bool isPassed = subgroupAny(excess * rate() > HEADROOM);
    [[dont_flatten]] if (isPassed) {
        FragmentSum spots = loadSpots();
        UNROLLED(i, ROWS) EACH_ELEMENT(e) atomicMax(rowTops[rowOf(i, spots[e])], ordered(floatBitsToInt(largestScore(i, e))));
    }
    syncSubgroup();
    [[dont_flatten]] if (isPassed) UNROLLED(i, ROWS) {
        FragmentSum spots = loadSpots(), higher = FragmentSum(0);
        EACH_ELEMENT(e) higher[e] = intBitsToFloat(ordered(rowTops[rowOf(i, spots[e])]));
        raiseTops(i, higher);
    }
}

const int WEIGHTS_PITCH = BN + PER_CHUNK;
shared Factor weights[BM * WEIGHTS_PITCH];

void keepWeights() {
    FragmentSum spots = loadSpots();
    EACH_ELEMENT(e) UNROLLED(i, ROWS) UNROLLED(j, KEY_TILES) weights[rowOf(i, spots[e]) * WEIGHTS_PITCH + columnOf(j, spots[e])] = Factor(SCORE(i, j)[e]);
}

FragmentA weightsAt(int i, int step) {
    FragmentA fragment;
    coopMatLoad(fragment, weights, (ownRow + i * FM) * WEIGHTS_PITCH + step * FK, WEIGHTS_PITCH, BY_ROWS);
    return fragment;
}
