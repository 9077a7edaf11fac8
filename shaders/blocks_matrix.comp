// gemm_matrix.comp for a B of blocks, which are rounded to A's type on their way to shared memory.
#version 450
#pragma floats_only
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#define WIDE_TABLE
#define TERM_ORDER storedTerm
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"
#include "include/matrix_tile.glsl"
#include "include/matrix_room.glsl"
#include "include/deal.glsl"
#include "include/blocks_slab.glsl"
#define NAME a
#define OPERAND A
#define TYPE TYPE_A
#define WIDTH BM
#define SIDE FM
#define ALONG_K true
#define ACCESS ALIGNED
#define BASE 0
#define FRAGMENT FragmentA
#include "include/matrix_slab.glsl"

const int B_PITCH = PITCH(true, FN, BN);

int bCell(uint line, int k) { return int(line % FN * B_PITCH + line / FN * (BK / OCTET)) + k / OCTET; }

uint narrowed(vec2 pair) {
#ifdef MATRIX_BF16
    // NVIDIA's own conversion truncates. This takes ties away from zero, which is cheaper than to even.
    uvec2 bits = asBits(pair) + 0x8000u;
    return bits.x >> 16 | bits.y & 0xffff0000u;
#else
    return packFloat2x16(f16vec2(pair));
#endif
}

void bStash(int k0, bool ragged) {
    UNROLLED(i, B_LOADS) if (bHas(i)) {
        Unit unit = bFetched(i, k0, ragged);
        int cell = B_BASE + bCell(bPlace(i).y, 0) + bPlace(i).x * (UNIT / OCTET);
        UNROLLED(octet, UNIT / OCTET) {
            vec4 low = weightsOf(unit, 2 * octet), high = weightsOf(unit, 2 * octet + 1);
            cells[cell + octet] = uvec4(narrowed(low.xy), narrowed(low.zw), narrowed(high.xy), narrowed(high.zw));
        }
    }
}

FragmentB bFragment(int part, int x, int step) {
    FragmentB fragment;
    coopMatLoad(fragment, cells, B_BASE + bCell(part, 0) + bCell(x, step * FK), B_PITCH, BY_COLUMNS);
    return fragment;
}

#include "include/matrix_loop.glsl"
