// Copies the entries of a table that indices name. The bound part of the table holds entries
// p.first to p.first + p.count - 1. Axis 0 counts runs of p.width elements, which share an index.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/common.glsl"

const int OUT = 0, TABLE = 1, INDICES = 2;

layout(push_constant) uniform GatherPush {
    uint items;
    int width;
    int outAt, tableAt, indicesAt;
    uint first, count;
    uint end; // added to a negative index: the number of entries, to count from the end, or else 0
    int stride;
    uint axes[23];
} p;

layout(constant_id = 10) const int TYPE_INDICES = I32;
layout(constant_id = 11) const int ACCESS_OUT = STRIDED;
layout(constant_id = 12) const int ACCESS_TABLE = STRIDED;

#include "include/output.glsl"
#define NAME table
#define BINDING 1
#define TYPE TYPE_OUT
#include "include/input.glsl"
#define NAME indices
#define BINDING 2
#define TYPE TYPE_INDICES
#include "include/input.glsl"
#include "include/axes.glsl"

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    int at[MAX_OPERANDS] = int[](p.outAt, p.tableAt, p.indicesAt, 0, 0, 0);
    int column = peel(0, item) * RUN, valid = min(RUN, p.width - column);
    advance(0, column, at);
    locate(1, item, at);

    uint index = indicesOne(at[INDICES]), entry = index + (int(index) < 0 ? p.end : 0) - p.first;
    uvec4 run[QUADS];
    if (entry < p.count) tableRun(ACCESS_TABLE, at[TABLE] + int(entry) * p.stride, axisStride(0, TABLE), valid, run);
    else UNROLLED(q, QUADS) run[q] = uvec4(0);
    // The table's first part writes the zeros; later parts write only what they hold.
    if (entry < p.count || p.first == 0) storeRun(ACCESS_OUT, at[OUT], axisStride(0, OUT), valid, run);
}
