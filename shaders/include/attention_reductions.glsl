// Tops and weights for attention_matrix.comp, where fragments can be reduced along rows and turned into factors.
float larger(const in float a, const in float b) { return max(a, b); }

void startTops() {}

void followScores() {
    UNROLLED(i, ROWS) {
        FragmentSum higher = FragmentSum(0);
        EACH_ELEMENT(e) higher[e] = max(largestScore(i, e), tops[i][e]);
        coopMatReduceNV(higher, higher, gl_CooperativeMatrixReduceRowNV, larger);
        raiseTops(i, higher);
    }
}

FragmentA weights[ROWS * KEY_TILES];

void keepWeights() { UNROLLED(n, ROWS * KEY_TILES) weights[n] = FragmentA(scores[n]); }
FragmentA weightsAt(int i, int step) { return weights[i * KEY_TILES + step]; }
