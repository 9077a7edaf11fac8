// Makes one summary of those of up to LANES neighbouring pieces of a row. Each lane takes one.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/rows.glsl"

layout(binding = 1) readonly buffer Summaries { vec4 summaries[]; };

vec4 mergeSoftmax(vec4 own) {
    float top = largestAcrossLanes(own.x);
    return vec4(top, sumAcrossLanes(lane < width ? own.y * maskedExp(own.x, top) : 0), 0, 0);
}

// rescaled returns a norm's summary at the scale of a larger top.
vec4 rescaled(vec4 summary, float top) {
    const uint oneDoubled = 0x7f000000u; // less the bits of a power of two, it gives the reciprocal
    precise float ratio = scaleFor(top) * asFloat(oneDoubled - asBits(scaleFor(summary.x)));
    precise vec4 result = vec4(top, summary.yz * ratio, summary.w * ratio * ratio);
    return result;
}

// The steps are those of summarizeNorm in rows.comp, for elements that have a weight and a variance.
vec4 mergeNorm(vec4 own) {
    float lastWeight = at[START] + width == p.width ? p.lastWeight : 1;
    float weight = lane == width - 1 ? lastWeight : 1, count = width - 1 + lastWeight;
    float top = largestAcrossLanes(own.x), centre = 0;
    own = rescaled(own, top);
    if (OPERATION == LAYER_NORM) {
        float origin = rescaled(summaries[at[X]], top).y;
        float offset = deviation(own.y, 1, origin) + own.z;
        centre = origin + sumAcrossLanes(lane < width ? weight * offset : 0) / count;
    }
    float offset = deviation(own.y, 1, centre) + own.z;
    vec2 sums = lane < width ? weight * vec2(offset, offset * offset + own.w) : vec2(0);
    return normSummary(top, centre, sums.x, sums.y, count);
}

void main() {
    locatePiece();
    vec4 own = summaries[at[X] + min(lane, width - 1) * axisStride(0, X)], summary;
    if (OPERATION == SOFTMAX) summary = mergeSoftmax(own);
    else summary = mergeNorm(own);
    if (lane == 0 && !spare) outChunks[at[OUT]] = asBits(summary);
}
