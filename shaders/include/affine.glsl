// From a sum to an element of the output: finish(alpha * rowScale * columnScale * sum + beta * c).
// With BIASED, columnScale is no factor, but one more term.
// The push block p must have alpha and beta, which are i32 if EXACT and otherwise f32.
const int C = 3, ROW_SCALE = 4, COLUMN_SCALE = 5;

layout(constant_id = 12) const int TYPE_C = ABSENT;
layout(constant_id = 13) const int TYPE_ROW_SCALE = ABSENT;
layout(constant_id = 14) const int TYPE_COLUMN_SCALE = ABSENT;
layout(constant_id = 15) const bool INTEGER = false; // sums are i32
layout(constant_id = 16) const bool EXACT = false;   // and so is the epilogue
layout(constant_id = 52) const bool BIASED = false;

#define NAME c
#define BINDING 3
#define TYPE TYPE_C
#include "input.glsl"
#define NAME rowScale
#define BINDING 4
#define TYPE TYPE_ROW_SCALE
#include "input.glsl"
#define NAME columnScale
#define BINDING 5
#define TYPE TYPE_COLUMN_SCALE
#include "input.glsl"
#include "finish.glsl"

// In a function of its own, so that precise does not spread to the steps before it.
float addLast(float x, float term) {
    precise float sum = x + term;
    return sum;
}

float affineReal(float sum, uint c, uint bias, int rowScaleAt, int columnScaleAt) {
    float x = sum * asFloat(p.alpha);
    if (TYPE_ROW_SCALE != ABSENT) x *= asFloat(rowScaleOne(rowScaleAt));
    if (TYPE_COLUMN_SCALE != ABSENT && !BIASED) x *= asFloat(columnScaleOne(columnScaleAt));
    if (TYPE_C != ABSENT) x += asFloat(p.beta) * toReal(TYPE_C, c);
    if (BIASED) x = addLast(x, toReal(TYPE_COLUMN_SCALE, bias));
    return x;
}

// If EXACT, the host has made sure that no step passes i32.
uint affine(uint sum, int cAt, int rowScaleAt, int columnScaleAt) {
    uint c = TYPE_C == ABSENT ? 0 : cOne(cAt);
    uint bias = BIASED ? columnScaleOne(columnScaleAt) : 0;
    if (EXACT) return finishInteger(extend(int(sum * p.alpha + c * p.beta + bias)));
    return finishReal(affineReal(INTEGER ? float(int(sum)) : asFloat(sum), c, bias, rowScaleAt, columnScaleAt));
}
