// The best p.k entries of rows of at most TILE, in order, by bitonic merges in shared memory.
// Axis 0 is the row. Longer rows take several passes, over pieces and then over their winners.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/common.glsl"

const int OUT = 0, OUT_TAGS = 1, X = 2, X_TAGS = 3, INDEX = 4; // INDEX has no buffer: its position is the index

layout(push_constant) uniform TopKPush {
    uint items;
    int width, k;
    int outAt, outTagsAt, xAt, xTagsAt, indexAt;
    uint axes[24];
} p;

layout(constant_id = 10) const int TYPE_X = F32;
layout(constant_id = 11) const bool FIRST = true; // the input holds values, not entries
layout(constant_id = 12) const bool LAST = true;  // the output does
layout(constant_id = 13) const int KEEP = 16;     // a power of two, at least p.k
layout(constant_id = 14) const int TILE = 256;
layout(constant_id = 15) const int ENTRIES = 256; // in a workgroup, which takes ENTRIES / TILE rows

#include "include/output.glsl"
layout(binding = 1) writeonly buffer OutTags { uint outTags[]; };
#define NAME x
#define BINDING 2
#define TYPE TYPE_X
#include "include/input.glsl"
layout(binding = 3) readonly buffer XTags { uint xTags[]; };
#include "include/axes.glsl"
#include "include/entries.glsl"

shared uvec2 entries[ENTRIES];

// order leaves the better of two entries at i.
void order(uint i, uint j) {
    uvec2 a = entries[i], b = entries[j];
    if (beats(b, a)) {
        entries[i] = b;
        entries[j] = a;
    }
}

// One step of the network, in the lists of KEEP that start every spacing entries.
// A mirrored step begins a merge of two sorted halves; plain steps complete it.
void exchangeStep(uint spacing, uint gap, bool mirrored) {
    const uint pairs = LARGER(KEEP / 2, 1);
    for (uint t = gl_LocalInvocationIndex; t < (ENTRIES >> findMSB(spacing)) * pairs; t += THREADS) {
        uint pair = t % pairs, i = t / pairs * spacing + (pair & -gap) + pair;
        order(i, i ^ (mirrored ? 2 * gap - 1 : gap));
    }
    barrier();
}

bool locateEntry(uint slot, int count, out int at[MAX_OPERANDS]) {
    uint row = groupIndex() * (ENTRIES / TILE) + slot / TILE;
    at = int[](p.outAt, p.outTagsAt, p.xAt, p.xTagsAt, p.indexAt, 0);
    advance(0, int(slot % TILE), at);
    locate(1, min(row, p.items - 1), at);
    return row < p.items && slot % TILE < count;
}

void main() {
    int at[MAX_OPERANDS];
    for (uint slot = gl_LocalInvocationIndex; slot < ENTRIES; slot += THREADS) {
        uvec2 entry = uvec2(0, ~0u); // loses to every real entry
        if (locateEntry(slot, p.width, at)) entry = FIRST ? toEntry(xOne(at[X]), at[INDEX]) : uvec2(xWords[at[X]], xTags[at[X_TAGS]]);
        entries[slot] = entry;
    }
    barrier();
    for (uint size = 1; size < KEEP; size *= 2) {
        for (uint gap = size; gap > 0; gap /= 2) exchangeStep(KEEP, gap, gap == size);
    }
    // A list against its neighbour reversed keeps the better half of both, as a bitonic sequence.
    for (uint spacing = 2 * KEEP; spacing <= TILE; spacing *= 2) {
        for (uint t = gl_LocalInvocationIndex; t < (ENTRIES >> findMSB(spacing)) * KEEP; t += THREADS) {
            uint list = t / KEEP * spacing;
            order(list + t % KEEP, list + spacing / 2 + KEEP - 1 - t % KEEP);
        }
        barrier();
        for (uint gap = KEEP / 2; gap > 0; gap /= 2) exchangeStep(spacing, gap, false);
    }
    for (uint t = gl_LocalInvocationIndex; t < ENTRIES / TILE * KEEP; t += THREADS) {
        uint slot = t / KEEP * TILE + t % KEEP;
        if (locateEntry(slot, p.k, at)) {
            uvec2 entry = entries[slot];
            storeOne(at[OUT], LAST ? toValue(entry) : entry.x);
            outTags[at[OUT_TAGS]] = LAST ? indexOf(entry) : entry.y;
        }
    }
}
