// Copies operand A into panels (see matrix_panel.glsl), padded with zeros along k. A workgroup
// takes BK of one panel; p.outM and p.outN are the elements from one panel, and one BK, to the next.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#include "include/common.glsl"
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"
#include "include/matrix_panel.glsl"

layout(constant_id = 30) const int BK = 64;
layout(constant_id = 31) const bool SECOND = false; // the panels will be the second factor's
layout(constant_id = 32) const bool A_ALONG_K = true;
layout(constant_id = 34) const bool A_VECTOR = true;

const int FX = SECOND ? FN : FM;
const int A_SPREAD = (A_ALONG_K ? FK : FX) < PER_CHUNK ? 2 : 1;
const int A_PITCH = ((A_ALONG_K ? BK : PANEL) / PER_CHUNK * A_SPREAD) | 1;
shared uvec4 cells[(A_ALONG_K ? PANEL : BK) * A_PITCH];

#define NAME a
#define OPERAND A
#define TYPE TYPE_A
#define WIDTH PANEL
#define EXTENT p.m
#define STRIDE_X p.aM
#define STRIDE_K p.aK
#define ALONG_K A_ALONG_K
#define VECTOR A_VECTOR
#define BASE 0
#define PITCH A_PITCH
#define SPREAD A_SPREAD
#include "include/matrix_slab.glsl"

#define SPILL(Fragment, order) { \
    Fragment fragment; \
    coopMatLoad(fragment, cells, cell, A_PITCH, order); \
    UNROLLED(e, fragment.length()) chunk[e * 4 / PER_CHUNK] |= bitsOf(fragment[e]) << (e * 128 / PER_CHUNK % 32); \
}

void main() {
    if (groupIndex() >= p.items) return;
    ivec2 tile = locateTile(groupIndex());
    aStart(tile.x * PANEL);
    aFetch(tile.y * BK);
    aStash(tile.y * BK, 0, true);
    barrier();
    int first = (at[OUT] + tile.x * p.outM + tile.y * p.outN) / PER_CHUNK + int(gl_SubgroupInvocationID);
    for (int f = int(gl_SubgroupID); f < BK / FK * (PANEL / FX); f += THREADS / SUBGROUP) {
        int cell = aCell(0, f % (PANEL / FX) * FX, f / (PANEL / FX) * FK);
        uvec4 chunk = uvec4(0);
        if (SECOND && A_ALONG_K) SPILL(FragmentB, BY_COLUMNS)
        else if (SECOND) SPILL(FragmentB, BY_ROWS)
        else if (A_ALONG_K) SPILL(FragmentA, BY_ROWS)
        else SPILL(FragmentA, BY_COLUMNS)
        outChunks[first + f * SUBGROUP] = chunk;
    }
}
