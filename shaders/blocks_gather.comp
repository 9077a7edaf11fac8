// gather.comp for a table of blocks, whose positions count bytes. The axes count blocks, each of which is contiguous in the output.
// Without indices it expands the table's one entry.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/gather.glsl"

layout(binding = 1) readonly buffer TableWords { uint tableWords[]; };
layout(binding = 1) readonly buffer TableChunks { uvec4 tableChunks[]; };
#define WORDS tableWords
#define CHUNKS tableChunks
#include "include/blocks.glsl"

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex, number = item % BLOCK_UNITS;
    if (item >= p.items) return;
    int at[MAX_OPERANDS] = int[](p.outAt, p.tableAt, p.indicesAt, 0, 0, 0);
    locate(0, item / BLOCK_UNITS, at);

    int index = TYPE_INDICES == ABSENT ? 0 : int(indicesOne(at[INDICES]));
    uint entry = entryOf(index);
    if (!isWritten(entry)) return;
    if (entry >= p.count) check(index);
    Unit unit;
    int block = at[TABLE] + int(entry) * p.stride;
    if (entry < p.count) unit = unpackUnit(fetchUnit(block, number), block, number);
    UNROLLED(octet, UNIT / OCTET) {
        uvec4 run[QUADS];
        UNROLLED(quad, QUADS) run[quad] = entry < p.count ? asBits(weightsOf(unit, 2 * octet + quad)) : uvec4(0);
        storeRun(ACCESS_OUT, at[OUT] + storedTerm(int(number) * UNIT + octet * OCTET), 1, RUN, run);
    }
}
