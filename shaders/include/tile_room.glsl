// The tiles of a product in registers, the workgroup's shared memory, and A's slab.
layout(constant_id = 20) const int BM = 64; // a workgroup's tile
layout(constant_id = 21) const int BN = 64;
layout(constant_id = 22) const int BK = 8;
layout(constant_id = 23) const int TM = 4; // a thread's, in multiples of 4
layout(constant_id = 24) const int TN = 4;
layout(constant_id = 25) const int LANES_N = 8; // neighbouring threads lie this many to a row
layout(constant_id = 26) const int BAND = 8;
layout(constant_id = 27) const bool A_ALONG_K = true; // the direction of an operand's loads
layout(constant_id = 28) const bool B_ALONG_K = false;
layout(constant_id = 29) const bool A_VECTOR = false; // and whether they are aligned quads
layout(constant_id = 30) const bool B_VECTOR = false;
layout(constant_id = 32) const int STAGE_ROWS = 16; // that leave at once, if they are not aligned; with 0, each thread stores its own
const int MOST_TILES = 1;

#define SLAB_CELLS(width, alongK) (BK * (width) / 4 + ((alongK) ? LARGER(BK, 8) : 0))
shared uvec4 aCells[2 * SLAB_CELLS(BM, A_ALONG_K)];
shared uvec4 cells[LARGER(2 * SLAB_CELLS(BN, B_ALONG_K), ACCESS_OUT == ALIGNED ? 0 : STAGE_ROWS * (BN / 4 + 2))]; // B's, and then the stage

#include "tile_lines.glsl"
#include "tile_stage.glsl"
#include "deal.glsl"
#define NAME a
#define OPERAND A
#define WIDTH BM
#define ALONG_K A_ALONG_K
#define VECTOR A_VECTOR
#define CELLS aCells
#include "tile_slab.glsl"
