// Nothing but cooperative-matrix products of registers: the benchmark's ceiling for tensor cores.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#include "include/common.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"

layout(push_constant) uniform PeakPush { int steps; float factor; } p;
layout(binding = 0) writeonly buffer Out { Sum results[]; };

void main() {
    FragmentA a;
    FragmentB b;
    FragmentSum sums[8];
    // Varied values, since hardware runs faster on zeros.
    UNROLLED(e, a.length()) a[e] = Factor(100 * sin(p.factor * (threadIndex() + 37 * e)));
    UNROLLED(e, b.length()) b[e] = Factor(100 * cos(p.factor * (threadIndex() + 41 * e)));
    UNROLLED(i, 8) sums[i] = FragmentSum(i);
    for (int step = 0; step < p.steps; step++) UNROLLED(i, 32) sums[i % 8] = coopMatMulAdd(a, b, sums[i % 8]);
    UNROLLED(i, 7) sums[7] += sums[i];
    Sum sum = Sum(0);
    UNROLLED(e, sums[7].length()) sum += sums[7][e];
    results[gl_GlobalInvocationID.x] = sum;
}
