// Merges pairs of sorted lists of entries, of p.left and p.right, which lie end to end, and keeps the best p.k.
// Each thread takes one entry, whose place is its own in its list plus the number of the other's that beat it.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/common.glsl"

const int OUT = 0, OUT_TAGS = 1, X = 2, X_TAGS = 3;

layout(push_constant) uniform TopKMergePush {
    uint items;
    int left, right, k;
    int outAt, outTagsAt, xAt, xTagsAt;
    uint axes[24];
} p;

layout(constant_id = 12) const bool LAST = true; // the output holds values and indices, not entries

#include "include/output.glsl"
layout(binding = 1) writeonly buffer OutTags { uint outTags[]; };
layout(binding = 2) readonly buffer XKeys { uint xKeys[]; };
layout(binding = 3) readonly buffer XTags { uint xTags[]; };
#include "include/axes.glsl"
#define TYPE_X TYPE_OUT
#include "include/entries.glsl"

int at[MAX_OPERANDS];

uvec2 entryAt(int i) { return uvec2(xKeys[at[X] + i], xTags[at[X_TAGS] + i]); }

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    at = int[](p.outAt, p.outTagsAt, p.xAt, p.xTagsAt, 0, 0);
    int own = peel(0, item);
    locate(1, item, at);
    uvec2 entry = entryAt(own);
    int low = own < p.left ? p.left : 0, high = own < p.left ? p.left + p.right : p.left;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (beats(entryAt(middle), entry)) low = middle + 1;
        else high = middle;
    }
    int place = own + low - p.left;
    if (place >= p.k) return;
    storeOne(at[OUT] + place * axisStride(0, OUT), LAST ? toValue(entry) : entry.x);
    outTags[at[OUT_TAGS] + place * axisStride(0, OUT_TAGS)] = LAST ? indexOf(entry) : entry.y;
}
