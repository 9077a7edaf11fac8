// gemm_tile.comp for a B of blocks, which become f32 on their way to shared memory.
#version 450
#extension GL_GOOGLE_include_directive : require
#define RANK p.rank
#define WIDE_TABLE
#define TERM_ORDER storedTerm
#include "include/product.glsl"

int storedTerm(int k);

#include "include/tile_room.glsl"
#include "include/blocks_slab.glsl"

int bCell(int k) { return k * (BN / 4); }
int bStage(int stage) { return stage * SLAB_CELLS(BN, B_ALONG_K); }

void bStash(int k0, int stage, bool ragged) {
    UNROLLED(i, B_LOADS) if (bHas(i)) {
        Unit unit = bFetched(i, k0, ragged);
        ivec2 place = bPlace(i);
        int cell = bStage(stage) + bCell(place.x * UNIT) + (place.y >> 2);
        UNROLLED(quad, UNIT / 4) {
            uvec4 weights = asBits(weightsOf(unit, quad));
            UNROLLED(e, 4) cells[cell + bCell(4 * quad + e)][place.y & 3] = weights[e];
        }
    }
}

#include "include/tile_loop.glsl"
