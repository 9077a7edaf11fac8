// The operands, parameters and arithmetic of the elementwise kernels.
#include "common.glsl"

const int A = 1, B = 2;

layout(push_constant) uniform ElementwisePush {
    uint items;
    int width, height; // of the axes that the kernel itself walks
    int outAt, aAt, bAt;
    uint scalar; // stands for an absent operand, as an i32 if EXACT and otherwise an f32
    uint scale;  // a shift if EXACT, and otherwise an f32
    uint axes[24];
} p;

layout(constant_id = 11) const bool FUSED = false; // a formula takes the place of the operation and its finish
layout(constant_id = 12) const int OPERATION = FUNCTION_COPY;
layout(constant_id = 13) const bool EXACT = false; // integer arithmetic at full width
layout(constant_id = 14) const int DIVISION = UNSCALED;
layout(constant_id = 15) const bool DEQUANTIZE = false;
layout(constant_id = 16) const int ACCESS_OUT = STRIDED;

#include "output.glsl"
#include "inputs.glsl"
#include "axes.glsl"
#include "finish.glsl"

const int TYPE_A = TYPE_OF(A), TYPE_B = TYPE_OF(B);
const bool WIDE = (FUSED ? 0 : LARGER(input1Size, input2Size)) == 4;

#include "formula.glsl"
#include "scale.glsl"
#include "operations_gen.glsl"

// findStarts returns each operand's first position.
void findStarts(out int at[MAX_OPERANDS]) {
    at[OUT] = p.outAt;
#define START(X) at[X] = X == A ? p.aAt : X == B ? p.bAt : spill.inputsAt[(X - 1) / 4][(X - 1) % 4]
    EACH_INPUT(START)
}

float realOperand(int type, uint value, int zero, float scale) {
    if (type == ABSENT) return asFloat(p.scalar);
    return DEQUANTIZE && !IS_FLOAT(type) ? float(int(value) - zero) * scale : toReal(type, value);
}

uint operateOnIntegers() {
    ivec2 y = applyInteger(int(TYPE_A == ABSENT ? p.scalar : elements[0]), int(TYPE_B == ABSENT ? p.scalar : elements[1]));
    if (DIVISION != UNSCALED) y = scaleExactly(y);
    return finishInteger(y);
}

uint operateOnReals() {
    float a = realOperand(TYPE_A, elements[0], spill.zeroA, spill.scaleA), b = realOperand(TYPE_B, elements[1], spill.zeroB, spill.scaleB);
    return finishReal(OPERATION == FUNCTION_MUL ? scaledProduct(a, b) : applyReal(a, b));
}

// apply returns the result for the inputs' elements.
uint apply() { return FUSED ? formula() : EXACT ? operateOnIntegers() : operateOnReals(); }

void applyRun(uvec4 runs[INPUTS][QUADS], out uvec4 results[QUADS]) {
    if (FUSED) formulaOfRun(runs, results);
    else UNROLLED(e, RUN) {
#define TAKE_OPERAND(X) elements[X - 1] = runs[X - 1][e / 4][e % 4]
        FOR_INPUT(1, TAKE_OPERAND)
        FOR_INPUT(2, TAKE_OPERAND)
        results[e / 4][e % 4] = EXACT ? operateOnIntegers() : operateOnReals();
    }
}
