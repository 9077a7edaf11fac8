// The parameters and indices of a gather. The bound part of the table holds entries p.first to p.first + p.count - 1.
#include "common.glsl"

const int OUT = 0, TABLE = 1, INDICES = 2;

layout(push_constant) uniform GatherPush {
    uint items;
    int width;
    int outAt, tableAt, indicesAt;
    uint first, count;
    uint end; // added to a negative index: the number of entries, to count from the end, or else 0
    int stride;
    uint axes[23];
} p;

layout(constant_id = 10) const int TYPE_INDICES = I32;
layout(constant_id = 11) const int ACCESS_OUT = STRIDED;

#include "output.glsl"
#define NAME indices
#define BINDING 2
#define TYPE TYPE_INDICES
#include "input.glsl"
#include "axes.glsl"

// entryAt returns the bound entry that an index names, or p.count or more if there is none.
uint entryAt(int at) {
    uint index = indicesOne(at);
    return index + (int(index) < 0 ? p.end : 0) - p.first;
}

// The table's first part writes the zeros; later parts write only what they hold.
bool isWritten(uint entry) { return entry < p.count || p.first == 0; }
