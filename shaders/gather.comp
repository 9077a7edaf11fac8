// Copies the entries of a table that indices name. Axis 0 counts runs of p.width elements, which share an index.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/gather.glsl"

layout(constant_id = 12) const int ACCESS_TABLE = STRIDED;
layout(constant_id = 13) const bool NUMBERS = false; // there is no table: it writes each entry's number, or -1

#define NAME table
#define BINDING 1
#define TYPE TYPE_OUT
#include "include/input.glsl"

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    int at[MAX_OPERANDS] = int[](p.outAt, p.tableAt, p.indicesAt, 0, 0, 0);
    int column = peel(0, item) * RUN, valid = min(RUN, p.width - column);
    advance(0, column, at);
    locate(1, item, at);

    int index = int(indicesOne(at[INDICES]));
    uint entry = entryOf(index);
    uvec4 run[QUADS];
    if (entry >= p.count) {
        check(index); // here, where it costs a sound index nothing
        UNROLLED(q, QUADS) run[q] = uvec4(NUMBERS ? ~0u : 0);
    } else if (NUMBERS) {
        UNROLLED(q, QUADS) run[q] = uvec4(entry);
    } else {
        tableRun(ACCESS_TABLE, at[TABLE] + int(entry) * p.stride, axisStride(0, TABLE), valid, run);
    }
    if (isWritten(entry)) storeRun(ACCESS_OUT, at[OUT], axisStride(0, OUT), valid, run);
}
