// A product in register tiles, fed from double-buffered shared memory.
#version 450
#extension GL_GOOGLE_include_directive : require
#define RANK p.rank
#define WIDE_TABLE
#include "include/product.glsl"
#include "include/tile_room.glsl"
#define NAME b
#define OPERAND B
#define WIDTH BN
#define ALONG_K B_ALONG_K
#define VECTOR B_VECTOR
#define CELLS cells
#include "include/tile_slab.glsl"
#include "include/tile_loop.glsl"
