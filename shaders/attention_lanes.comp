// Attention in f32, for any device. A team of LANES threads holds up to four ROWS in registers, each thread some of their columns.
// TEAMS teams of one subgroup share those rows and take turns at the keys; the workgroup's further teams have further rows.
//
// A vec4 here is one value for each row. No loop holds a shuffle, since NVIDIA would leave it rolled, and its arrays in memory.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/attention.glsl"

layout(constant_id = 21) const int LANES = 8;
layout(constant_id = 22) const int TEAMS = 1;
layout(constant_id = 23) const int ROWS = 1;
layout(constant_id = 24) const int KEYS = 1; // that a team takes at once: up to 4
const int KEY_RUNS = WIDTH / (LANES * RUN), VALUE_RUNS = COLUMNS / (LANES * RUN);

int lane, team;
ivec4 outAts, qAts, maskAts, ends;
vec4 queries[KEY_RUNS * RUN], sums[VALUE_RUNS * RUN], tops, totals;

int columnOf(int run) { return (run * LANES + lane) * RUN; }

vec4 joinPartners(vec4 x, int bit, bool largest) {
    vec4 other = x;
    other.x = exchangeNearby(x.x, bit);
    if (ROWS > 1) other.y = exchangeNearby(x.y, bit);
    if (ROWS > 2) other.zw = vec2(exchangeNearby(x.z, bit), exchangeNearby(x.w, bit));
    return largest ? max(x, other) : x + other;
}

// across gives the same sum, or the same largest, to the threads whose numbers differ only in the bits from low to below high.
#define ACROSS_BIT(bit) if (bit >= low && bit < high) x = joinPartners(x, bit, largest);
vec4 across(vec4 x, int low, int high, bool largest) {
    ACROSS_BIT(1) ACROSS_BIT(2) ACROSS_BIT(4) ACROSS_BIT(8) ACROSS_BIT(16) ACROSS_BIT(32) ACROSS_BIT(64)
    return x;
}

vec4 fallingEach(vec4 distances) {
    vec4 weights = vec4(0);
    UNROLLED(i, ROWS) weights[i] = falling(distances[i], rate());
    return weights;
}

// Columns beyond the width are zeros here, so they may be anything finite in a key.
void loadQueries() {
    UNROLLED(e, queries.length()) queries[e] = vec4(0);
    UNROLLED(i, ROWS) UNROLLED(r, KEY_RUNS) {
        int column = min(columnOf(r), lastRun(p.width));
        uvec4 run[QUADS];
        qRun(ACCESS_Q, qAts[i] + column * p.qColumn, p.qColumn, p.width - column, run);
        UNROLLED(e, RUN) queries[r * RUN + e][i] = mix(0.0, asFloat(run[e / 4][e % 4]), columnOf(r) + e < p.width);
    }
}

vec4 multiplyKey(int key) {
    vec4 products = vec4(0);
    UNROLLED(r, KEY_RUNS) {
        int column = min(columnOf(r), lastRun(p.width));
        uvec4 run[QUADS];
        kRun(ACCESS_K, at[K] + min(key, keyEnd - 1) * p.kKey + column * p.kColumn, p.kColumn, p.width - column, run);
        UNROLLED(e, RUN) products = fma(queries[r * RUN + e], vec4(asFloat(run[e / 4][e % 4])), products);
    }
    return products;
}

vec4 finishScores(vec4 products, int key) {
    vec4 scores = across(products, 1, LANES, false);
    UNROLLED(i, ROWS) scores[i] = score(scores[i], maskAts[i], ends[i], key);
    return scores;
}

// raiseTops gives the rows tops that are no lower.
void raiseTops(vec4 higher) {
    vec4 factors = fallingEach(tops - higher);
    tops = higher;
    totals *= factors;
    UNROLLED(e, sums.length()) sums[e] *= factors;
}

void takeKeys(int first) {
    vec4 scores[4];
    uvec4 values[KEYS][VALUE_RUNS][QUADS];
    UNROLLED(u, KEYS) scores[u] = multiplyKey(first + u * TEAMS);
    UNROLLED(u, KEYS) UNROLLED(r, VALUE_RUNS) {
        int column = min(firstColumn + columnOf(r), lastRun(p.columns)), key = min(first + u * TEAMS, keyEnd - 1);
        vRun(ACCESS_V, at[V] + key * p.vKey + column * p.vColumn, p.vColumn, p.columns - column, values[u][r]);
    }
    scores[0] = finishScores(scores[0], first);
    if (KEYS > 1) scores[1] = finishScores(scores[1], first + TEAMS);
    if (KEYS > 2) scores[2] = finishScores(scores[2], first + 2 * TEAMS);
    if (KEYS > 3) scores[3] = finishScores(scores[3], first + 3 * TEAMS);
    vec4 higher = tops;
    UNROLLED(u, KEYS) higher = max(higher, scores[u]);
    raiseTops(higher);
    UNROLLED(u, KEYS) {
        vec4 weights = fallingEach(scores[u] - tops);
        totals += weights;
        UNROLLED(e, sums.length()) sums[e] = fma(weights, vec4(asFloat(values[u][e / RUN][e % RUN / 4][e % 4])), sums[e]);
    }
}

void joinTeams() {
    raiseTops(across(tops, LANES, LANES * TEAMS, true));
    totals = across(totals, LANES, LANES * TEAMS, false);
    // Each turn takes the first, and moves the rest up, so that every index is constant.
    [[dont_unroll]] for (int turn = 0; turn < sums.length(); turn++) {
        vec4 joined = across(sums[0], LANES, LANES * TEAMS, false);
        UNROLLED(e, sums.length() - 1) sums[e] = sums[e + 1];
        sums[sums.length() - 1] = joined;
    }
}

// emitFirstRow stores that, and moves the other rows up.
void emitFirstRow() {
    if (lane == 0) emitSummary(outAts.x, tops.x, totals.x);
    UNROLLED(r, VALUE_RUNS) {
        uvec4 run[QUADS];
        UNROLLED(e, RUN) run[e / 4][e % 4] = asBits(sums[r * RUN + e].x * perWeight(totals.x));
        emit(outAts.x, columnOf(r), run);
    }
    if (ROWS == 1) return;
    outAts = outAts.yzww;
    tops = tops.yzww;
    totals = totals.yzww;
    UNROLLED(e, sums.length()) sums[e] = ROWS == 2 ? sums[e].yyyy : sums[e].yzww;
}

void main() {
    if (groupIndex() >= p.items) return;
    start(THREADS / (LANES * TEAMS) * ROWS, TEAMS * KEYS);
    uint thread = threadIndex();
    lane = int(thread % LANES);
    team = int(thread / LANES % TEAMS);
    int ownRow = int(thread / (LANES * TEAMS)) * ROWS;
    outAts = qAts = maskAts = ends = ivec4(0);
    [[dont_unroll]] for (int i = ROWS - 1; i >= 0; i--) {
        Row row = findRow(ownRow + i);
        outAts = ivec4(row.outAt, outAts.xyz);
        qAts = ivec4(row.qAt, qAts.xyz);
        maskAts = ivec4(row.maskAt, maskAts.xyz);
        ends = ivec4(row.end, ends.xyz);
    }
    loadQueries();
    tops = vec4(LOWEST_TOP);
    totals = vec4(0);
    UNROLLED(e, sums.length()) sums[e] = vec4(0);
    [[dont_unroll]] for (int first = keyStart; first < keyEnd; first += TEAMS * KEYS) takeKeys(first + team);
    if (TEAMS > 1) joinTeams();
    [[dont_unroll]] for (int i = 0; team == 0 && i < min(ROWS, p.rows - firstRow - ownRow); i++) emitFirstRow();
}
