// The parameters and indices of a gather. A table that is too large for one binding is bound in parts, of p.count entries.
#include "common.glsl"

const int OUT = 0, TABLE = 1, INDICES = 2;

layout(push_constant) uniform GatherPush {
    uint items;
    int width;
    int outAt, tableAt, indicesAt;
    uint entries, count;     // of the whole table, up to 2^31, and of the bound part
    uint fromStart, fromEnd; // added to an index, and to a negative one, to give its place in that part
    uint isFirstPart, reports;
    int stride;
    uint axes[20];
} p;

layout(constant_id = 10) const int TYPE_INDICES = I32;
layout(constant_id = 11) const int ACCESS_OUT = STRIDED;

#include "output.glsl"
#define NAME indices
#define BINDING 2
#define TYPE TYPE_INDICES
#include "input.glsl"
#include "axes.glsl"
#define REPORT_BINDING 3
#include "report.glsl"

// entryOf returns the bound entry that an index names, or p.count or more if there is none.
uint entryOf(int index) { return uint(index) + (index < 0 ? p.fromEnd : p.fromStart); }

// The table's first part writes the zeros, and reports; later parts write only what they hold.
bool isWritten(uint entry) { return entry < p.count || p.isFirstPart != 0; }

void check(int index) {
    if (uint(index < 0 ? ~index : index) >= p.entries && p.reports != 0) reportFault(index);
}
