// Joins the parts of attention_parts.glsl, in a fixed order. p.teams threads share a quad of the output, and take turns at its parts.
#version 450
#extension GL_GOOGLE_include_directive : require
#define RANK p.rank
#define WIDE_TABLE
#define EXCHANGE
#include "include/common.glsl"

const int OUT = 0, PARTS = 1;

layout(push_constant) uniform AttentionMergePush {
    uint items, rowQuads, teams;
    int rank, columns, parts, partPitch;
    int outAt, partsAt, outColumn;
} p;

layout(constant_id = 10) const int TURNS = 4; // parts in flight

#include "include/output.glsl"
layout(binding = 1) readonly buffer Parts { vec4 chunks[]; };
#include "include/axes.glsl"
#include "include/lanes.glsl"
#include "include/attention_parts.glsl"

float top, total, rate;
vec4 sums;

void join(float otherTop, float otherTotal, vec4 otherSums) {
    float higher = max(top, otherTop), own = falling(top - higher, rate), other = falling(otherTop - higher, rate);
    top = higher;
    total = total * own + otherTotal * other;
    sums = sums * own + otherSums * other;
}

float partners(float x, int bit) { return asFloat(exchange(asBits(x), bit)); }

void main() {
    int together = THREADS / int(p.teams), team = threadIndex() / together;
    // Spare threads repeat the last item, since all must take part in the exchange.
    uint item = groupIndex() * together + threadIndex() % together, quad = min(item, p.items - 1);
    int column = 4 * int(quad % p.rowQuads), at[MAX_OPERANDS] = int[](p.outAt, p.partsAt, 0, 0, 0, 0);
    locate(0, quad / p.rowQuads, at);

    vec4 summary = chunks[summaryChunk(at[PARTS])];
    top = summary.x;
    rate = summary.z;
    total = 0;
    sums = vec4(0);
    for (int first = team; first < p.parts; first += TURNS * int(p.teams)) UNROLLED(turn, TURNS) {
        int part = first + turn * int(p.teams), partAt = at[PARTS] + min(part, p.parts - 1) * p.partPitch;
        summary = chunks[summaryChunk(partAt)];
        float weight = part < p.parts ? summary.y : 0;
        join(summary.x, weight, weight * chunks[meansChunk(partAt, column)]);
    }
    for (int bit = together; bit < THREADS; bit *= 2) {
        vec4 others;
        UNROLLED(e, 4) others[e] = partners(sums[e], bit);
        join(partners(top, bit), partners(total, bit), others);
    }
    uvec4 run[QUADS];
    run[0] = asBits(sums * perWeight(total));
    if (team == 0 && item < p.items) storeRun(STRIDED, at[OUT] + column * p.outColumn, p.outColumn, p.columns - column, run);
}
