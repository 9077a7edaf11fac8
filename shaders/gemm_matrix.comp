// A product on KHR cooperative matrices, fed through shared memory.
#version 450
#pragma half_sums
#extension GL_GOOGLE_include_directive : require
#include "include/matrix_extensions.glsl"
#define RANK p.rank
#define WIDE_TABLE
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/matrix.glsl"
#include "include/matrix_tile.glsl"
#include "include/matrix_room.glsl"
#include "include/matrix_factors.glsl"
#include "include/matrix_loop.glsl"
