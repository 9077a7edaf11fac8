// Nothing but independent multiply-adds: the benchmark's ceiling for f32 arithmetic.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/common.glsl"

layout(push_constant) uniform PeakPush { int steps; float factor; } p;
layout(binding = 0) writeonly buffer Out { float results[]; };

void main() {
    float x[16], sum = 0;
    UNROLLED(i, 16) x[i] = float(gl_LocalInvocationIndex + i);
    for (int step = 0; step < p.steps; step++) UNROLLED(i, 256) x[i % 16] = fma(x[i % 16], p.factor, x[(i + 7) % 16]);
    UNROLLED(i, 16) sum += x[i];
    results[gl_GlobalInvocationID.x] = sum;
}
