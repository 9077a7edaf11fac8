// The operands, parameters and arithmetic of the elementwise kernels.
#include "common.glsl"

const int OUT = 0, A = 1, B = 2;

layout(push_constant) uniform ElementwisePush {
    uint items;
    int width, height; // of the axes that the kernel itself walks
    int outAt, aAt, bAt;
    uint scalar; // stands for an absent operand, as an i32 if EXACT and otherwise an f32
    uint scale;  // a shift if EXACT, and otherwise an f32
    uint axes[24];
} p;

layout(constant_id = 10) const int TYPE_A = F32;
layout(constant_id = 11) const int TYPE_B = F32;
layout(constant_id = 12) const int OPERATION = FUNCTION_COPY;
layout(constant_id = 13) const bool EXACT = false; // integer arithmetic at full width
layout(constant_id = 14) const int DIVISION = UNSCALED;
layout(constant_id = 15) const bool DEQUANTIZE = false;
layout(constant_id = 16) const int ACCESS_OUT = STRIDED;
layout(constant_id = 17) const int ACCESS_A = STRIDED;
layout(constant_id = 18) const int ACCESS_B = STRIDED;
layout(constant_id = 19) const bool SLOW_PRECISE = false; // a precise product is a call, and loses the sign of zero

#include "output.glsl"
#define NAME a
#define BINDING 1
#define TYPE TYPE_A
#include "input.glsl"
#define NAME b
#define BINDING 2
#define TYPE TYPE_B
#include "input.glsl"
#include "axes.glsl"
#include "finish.glsl"
#include "functions.glsl"
#include "operations_gen.glsl"

float realOperand(int type, uint value, int zero, float scale) {
    if (type == ABSENT) return asFloat(p.scalar);
    return DEQUANTIZE && !IS_FLOAT(type) ? float(int(value) - zero) * scale : toReal(type, value);
}

uint apply(uint a, uint b) {
    if (EXACT) return finishInteger(applyInteger(int(TYPE_A == ABSENT ? p.scalar : a), int(TYPE_B == ABSENT ? p.scalar : b)));
    return finishReal(applyReal(realOperand(TYPE_A, a, spill.zeroA, spill.scaleA), realOperand(TYPE_B, b, spill.zeroB, spill.scaleB)));
}

// applyRun leaves its result in a.
void applyRun(inout uvec4 a[QUADS], uvec4 b[QUADS]) {
    UNROLLED(e, RUN) a[e / 4][e % 4] = apply(a[e / 4][e % 4], b[e / 4][e % 4]);
}
