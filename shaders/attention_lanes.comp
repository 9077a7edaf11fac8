// Attention in f32, for any device. A team of LANES threads holds ROWS rows in registers, each thread some of their columns.
// TEAMS teams share those rows and take turns at the keys; the workgroup's further teams have further rows.
// The threads that share rows are within one subgroup.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/attention.glsl"

layout(constant_id = 21) const int LANES = 8;
layout(constant_id = 22) const int TEAMS = 1;
layout(constant_id = 23) const int ROWS = 1;
layout(constant_id = 24) const int KEYS = 1; // that a team takes at once
const int KEY_RUNS = WIDTH / (LANES * RUN), VALUE_RUNS = COLUMNS / (LANES * RUN);

int lane, team;
Row rows[ROWS];
vec4 queries[ROWS][KEY_RUNS * QUADS], sums[ROWS][VALUE_RUNS * QUADS];
float tops[ROWS], totals[ROWS];

int columnOf(int run) { return (run * LANES + lane) * RUN; }

// Columns beyond the width are zeros here, so they may be anything finite in a key.
void loadQuery(int i) {
    UNROLLED(r, KEY_RUNS) {
        int column = min(columnOf(r), lastRun(p.width));
        uvec4 run[QUADS];
        qRun(ACCESS_Q, rows[i].qAt + column * p.qColumn, p.qColumn, p.width - column, run);
        UNROLLED(e, RUN) queries[i][r * QUADS + e / 4][e % 4] = columnOf(r) + e < p.width ? asFloat(run[e / 4][e % 4]) : 0;
    }
}

void multiplyKey(int key, out float products[ROWS]) {
    UNROLLED(i, ROWS) products[i] = 0;
    UNROLLED(r, KEY_RUNS) {
        int column = min(columnOf(r), lastRun(p.width));
        uvec4 run[QUADS];
        kRun(ACCESS_K, at[K] + key * p.kKey + column * p.kColumn, p.kColumn, p.width - column, run);
        UNROLLED(i, ROWS) UNROLLED(e, RUN) products[i] = fma(queries[i][r * QUADS + e / 4][e % 4], asFloat(run[e / 4][e % 4]), products[i]);
    }
}

void addValue(int key, float weights[ROWS]) {
    UNROLLED(r, VALUE_RUNS) {
        int column = min(firstColumn + columnOf(r), lastRun(p.columns));
        uvec4 run[QUADS];
        vRun(ACCESS_V, at[V] + key * p.vKey + column * p.vColumn, p.vColumn, p.columns - column, run);
        UNROLLED(i, ROWS) UNROLLED(quad, QUADS) sums[i][r * QUADS + quad] += weights[i] * asFloat(run[quad]);
    }
}

// raiseTop gives a row a top that is no lower.
void raiseTop(int i, float top) {
    float factor = falling(tops[i] - top, rate());
    tops[i] = top;
    totals[i] *= factor;
    UNROLLED(quad, VALUE_RUNS * QUADS) sums[i][quad] *= factor;
}

void takeKeys(int first) {
    float weights[KEYS][ROWS];
    UNROLLED(u, KEYS) multiplyKey(min(first + u * TEAMS, keyEnd - 1), weights[u]);
    UNROLLED(i, ROWS) {
        float top = tops[i];
        UNROLLED(u, KEYS) {
            [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) weights[u][i] += exchangeNearby(weights[u][i], bit);
            weights[u][i] = score(weights[u][i], rows[i], first + u * TEAMS);
            top = max(top, weights[u][i]);
        }
        raiseTop(i, top);
        UNROLLED(u, KEYS) {
            weights[u][i] = falling(weights[u][i] - top, rate());
            totals[i] += weights[u][i];
        }
    }
    UNROLLED(u, KEYS) addValue(min(first + u * TEAMS, keyEnd - 1), weights[u]);
}

void joinTeams(int bit) {
    UNROLLED(i, ROWS) {
        raiseTop(i, max(tops[i], exchangeNearby(tops[i], bit)));
        totals[i] += exchangeNearby(totals[i], bit);
        UNROLLED(e, VALUE_RUNS * RUN) sums[i][e / 4][e % 4] += exchangeNearby(sums[i][e / 4][e % 4], bit);
    }
}

void emitRow(int i) {
    if (lane == 0) emitSummary(rows[i].outAt, tops[i], totals[i]);
    UNROLLED(r, VALUE_RUNS) {
        uvec4 run[QUADS];
        UNROLLED(quad, QUADS) run[quad] = asBits(sums[i][r * QUADS + quad] * perWeight(totals[i]));
        emit(rows[i].outAt, columnOf(r), run);
    }
}

void main() {
    if (groupIndex() >= p.items) return;
    start(THREADS / (LANES * TEAMS) * ROWS, TEAMS * KEYS);
    uint thread = threadIndex();
    lane = int(thread % LANES);
    team = int(thread / LANES % TEAMS);
    int ownRow = int(thread / (LANES * TEAMS)) * ROWS;
    // A loop that holds another stays rolled, and the arrays that it indexes would stay in memory.
    [[dont_unroll]] for (int n = 0; n < ROWS; n++) {
        Row row = findRow(ownRow + n);
        UNROLLED(i, ROWS) if (i == n) rows[i] = row;
    }
    UNROLLED(i, ROWS) {
        loadQuery(i);
        tops[i] = LOWEST_TOP;
        totals[i] = 0;
        UNROLLED(quad, VALUE_RUNS * QUADS) sums[i][quad] = vec4(0);
    }
    for (int first = keyStart; first < keyEnd; first += TEAMS * KEYS) takeKeys(first + team);
    [[unroll]] for (int bit = LANES; bit < LANES * TEAMS; bit *= 2) joinTeams(bit);
    UNROLLED(i, ROWS) if (team == 0 && firstRow + ownRow + i < p.rows) emitRow(i);
}
