// What every kernel starts with: element types, the workgroup, and the spill block.
//
// In registers every element is a uint: the bits of an f32 for the float types,
// and of an i32 for the integer types. Types are specialization constants, so
// one module serves them all and the driver removes the branches.
//
// EXTENDED builds may use 8- and 16-bit stores, native f16 and, if SUBGROUP is above 1, subgroup shuffles.
// The others need only Vulkan 1.1.
#extension GL_EXT_control_flow_attributes : require
#ifdef EXTENDED
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
// RoundingModeRTE for 16 bits: without it a driver may truncate.
spirv_execution_mode(capabilities = [4467], 4462, 16);
#endif

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define UNROLLED(i, n) [[unroll]] for (int i = 0; i < (n); i++)
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define LOWEST_BIT(x) ((x) ^ (x) & (x) - 1)
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))

#include "enums_gen.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 0) const int THREADS = 64;
layout(constant_id = 1) const int QUADS = 1; // a run is this many times four elements
const int RUN = 4 * QUADS;

// Parameters that few calls need, and the end of an axis table too long for the push constants.
layout(binding = 15, std140) uniform Spill {
    float low, high;                        // clamp bounds; for a quantised output, in its steps
    int lowWord, lowTop, highWord, highTop; // the same, rounded to 64-bit integers
    float scaleA, scaleB, inverseScaleOut;
    float outPower, outHigh, outLow; // the inverse again, as outPower × (outHigh + outLow)
    int zeroA, zeroB, zeroOut, pad2;
    int rowScaleAt, rowScaleM, rowScaleN, columnScaleAt, columnScaleM, columnScaleN;
    int rowsEnd, columnsEnd; // tile_lines.glsl
    uint periodRuns, periodReciprocal, batches, batchesReciprocal, innerItems; // elementwise_flat.comp; the batches are product.glsl's too
    int steps;
    uint bandWidth, bandWidthReciprocal, passes, passesReciprocal, passLength, pad0; // bands.glsl
    // gemm_thin.comp: its box, its threads, the elements to prefetch from and up to, and the table's axes whose coordinates it needs (or -1)
    int boxRows, boxWidth, cutSize, cutStride, rowPitch, rotationShift;
    int innerThreads, rowThreads, columnThreads;
    int aInBox, bInBox, aReach, bReach;
    int seriesAxis, cutAxis, rowThreadsAxis, columnThreadsAxis, pad1, pad3, pad4;
    ivec4 inputsAt[2], inputSteps[2]; // of those that the push constants have no room for; elementwise_flat.comp
    uvec4 literals[4];                // formula.glsl
    uvec4 axes[30];
} spill;

// Grids fold into two dimensions, since most drivers stop at 65,535 groups in one.
uint groupIndex() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

#define asFloat uintBitsToFloat
#define asBits floatBitsToUint

const uint SIGN = 0x80000000u;
const uint INFINITY = 0x7f800000u, MINUS_INFINITY = 0xff800000u, NOT_A_NUMBER = 0x7fc00000u, LEAST_NORMAL = 0x00800000u;

// Drivers may fold isnan and isinf away; they leave tests of the bits alone.
bool isNaN(float x) { return (asBits(x) & 0x7fffffffu) > INFINITY; }
bool isFinite(float x) { return (asBits(x) & INFINITY) != INFINITY; }

// widen returns the element in the given place of a word.
uint widen(int type, uint word, int place) {
    if (type == F16) return asBits(unpackHalf2x16(word >> (16 * place)).x);
    if (type == BF16) return place == 0 ? word << 16 : word & 0xffff0000u;
    if (type == I16) return uint(bitfieldExtract(int(word), 16 * place, 16));
    if (type == I8) return uint(bitfieldExtract(int(word), 8 * place, 8));
    if (type == U8) return bitfieldExtract(word, 8 * place, 8);
    return word;
}

// widenQuad returns the four narrow elements that start at words.x.
uvec4 widenQuad(int type, uvec2 words) {
    if (type == F16) return asBits(vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)));
    if (BYTES(type) == 2) return uvec4(widen(type, words.x, 0), widen(type, words.x, 1), widen(type, words.y, 0), widen(type, words.y, 1));
    return uvec4(widen(type, words.x, 0), widen(type, words.x, 1), widen(type, words.x, 2), widen(type, words.x, 3));
}

// packQuad returns the low bytes of four elements, one or two of each, side by side.
uvec2 packQuad(int bytes, uvec4 v) {
    if (bytes == 2) return uvec2(bitfieldInsert(v.x, v.y, 16, 16), bitfieldInsert(v.z, v.w, 16, 16));
    return uvec2(bitfieldInsert(bitfieldInsert(v.x, v.y, 8, 8), bitfieldInsert(v.z, v.w, 8, 8), 16, 16), 0);
}

float toReal(int type, uint value) { return IS_FLOAT(type) ? asFloat(value) : float(int(value)); }
