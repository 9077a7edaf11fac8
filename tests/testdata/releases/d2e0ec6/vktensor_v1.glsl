// Stride and broadcast indexing for your own vktensor shaders. Shaders built with version 1 keep working.
// Include it after the workgroup size is declared.
//
// Tensor t of the call is the storage buffer at binding t. Declare it as an array of its
// elements, and find each element with these functions. Binding 15 belongs to this file.
// Axes count from the end: -1 is the last. An axis that a tensor lacks has size 1.
#ifndef VKTENSOR_V1
#define VKTENSOR_V1

struct VktTensor_ { ivec4 head, last, middle, first; };
layout(binding = 15, std140) uniform VktTensorsV1 { VktTensor_ vktTensors_[12]; };

int vktRank(int t) { return vktTensors_[t].head.y; }

// The number of elements.
uint vktCount(int t) { return uint(vktTensors_[t].head.z); }

// The array index of the element whose coordinates are all 0.
int vktOffset(int t) { return vktTensors_[t].head.x; }

// Sizes and strides alternate, from the last axis back.
ivec2 vktAxis_(int t, int axis) {
    ivec4 two = axis >= -2 ? vktTensors_[t].last : axis >= -4 ? vktTensors_[t].middle : vktTensors_[t].first;
    return axis < -6 ? ivec2(1, 0) : (axis & 1) == 1 ? two.xy : two.zw;
}

int vktSize(int t, int axis) { return vktAxis_(t, axis).x; }

// In elements. It may be negative, and is 0 where the size is 1.
int vktStride(int t, int axis) { return vktAxis_(t, axis).y; }

// The array index of tensor t's element at row-major position i of tensor like's shape,
// against which t is broadcast. If the shapes do not broadcast, it still stays inside t.
int vktBroadcastIndex(int t, uint i, int like) {
    int index = vktOffset(t);
    for (int back = 0; back < vktRank(like); back++) {
        int axis = -1 - back;
        uint size = uint(vktSize(like, axis));
        index += min(int(i % size), vktSize(t, axis) - 1) * vktStride(t, axis);
        i /= size;
    }
    return index;
}

// The array index of tensor t's own element at row-major position i.
int vktIndex(int t, uint i) { return vktBroadcastIndex(t, i, t); }

// A row-major number for this invocation in the whole grid.
uint vktInvocation() {
    uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
    return (gl_GlobalInvocationID.z * size.y + gl_GlobalInvocationID.y) * size.x + gl_GlobalInvocationID.x;
}

#endif
