// Writes the whole numbers from p.first up. With SEARCH, it writes where each is last found among sorted keys, or p.keys.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/common.glsl"

layout(push_constant) uniform CountPush {
    uint items;
    int first, outAt, outStride, keysAt, keys;
} p;

layout(constant_id = 10) const bool SEARCH = false;

layout(binding = 0) writeonly buffer Out { int results[]; };
layout(binding = 1) readonly buffer Keys { int keys[]; };

int lastPlaceOf(int number) {
    int low = 0, high = p.keys;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (keys[p.keysAt + middle] <= number) low = middle + 1;
        else high = middle;
    }
    return keys[p.keysAt + max(low - 1, 0)] == number ? low - 1 : p.keys;
}

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    int number = p.first + int(item);
    results[p.outAt + int(item) * p.outStride] = SEARCH ? lastPlaceOf(number) : number;
}
