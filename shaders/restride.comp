// Copies elements between two layouts, or writes zeros. The engine reads and writes strided views with it.
#version 450
#extension GL_GOOGLE_include_directive : require
#define RANK p.rank
#include "include/common.glsl"

layout(push_constant) uniform RestridePush {
    uint items;
    int rank, outAt, sourceAt;
    uint zero;
    uint axes[27];
} p;

#include "include/output.glsl"
#define NAME source
#define BINDING 1
#define TYPE TYPE_OUT
#include "include/input.glsl"
#include "include/axes.glsl"

void main() {
    uint item = groupIndex() * THREADS + gl_LocalInvocationIndex;
    if (item >= p.items) return;
    int at[MAX_OPERANDS] = int[](p.outAt, p.sourceAt, 0, 0, 0, 0);
    locate(0, item, at);
    storeOne(at[0], p.zero != 0 ? 0 : sourceOne(at[1]));
}
