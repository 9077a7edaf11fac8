// y = a * x + y, with x broadcast against y, on any views.
#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 64) in;
#include "vktensor_v1.glsl"

layout(constant_id = 7) const float OFFSET = 0;
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(push_constant) uniform Push { float a; };

void main() {
    uint i = vktInvocation();
    if (i < vktCount(0)) y[vktIndex(0, i)] += a * x[vktBroadcastIndex(1, i, 0)] + OFFSET;
}
