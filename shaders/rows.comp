// Softmax and the norms, for rows that LANES threads can hold in registers. Axis 0 is the row.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/common.glsl"

const int SOFTMAX = 0, LAYER_NORM = 1, RMS_NORM = 2;
const int OUT = 0, X = 1, GAIN = 2, BIAS = 3;

layout(push_constant) uniform RowsPush {
    uint items;
    int width;
    int outAt, xAt, gainAt, biasAt;
    float epsilon;
    uint axes[25];
} p;

layout(constant_id = 10) const int TYPE_X = F32;
layout(constant_id = 11) const int TYPE_GAIN = ABSENT;
layout(constant_id = 12) const int TYPE_BIAS = ABSENT;
layout(constant_id = 13) const int ACCESS_OUT = STRIDED;
layout(constant_id = 14) const int ACCESS_X = STRIDED;
layout(constant_id = 15) const int ACCESS_GAIN = STRIDED;
layout(constant_id = 16) const int ACCESS_BIAS = STRIDED;
layout(constant_id = 17) const int OPERATION = SOFTMAX;
layout(constant_id = 18) const int LANES = 32;
layout(constant_id = 19) const int TURNS = 1; // runs in each thread

#include "include/output.glsl"
#define NAME x
#define BINDING 1
#define TYPE TYPE_X
#include "include/input.glsl"
#define NAME gain
#define BINDING 2
#define TYPE TYPE_GAIN
#include "include/input.glsl"
#define NAME bias
#define BINDING 3
#define TYPE TYPE_BIAS
#include "include/input.glsl"
#include "include/axes.glsl"
#include "include/lanes.glsl"

float values[TURNS][RUN];
int lane;

int columnOf(int turn) { return (turn * LANES + lane) * RUN; }
#define EACH_VALUE UNROLLED(turn, TURNS) UNROLLED(e, RUN) if (columnOf(turn) + e < p.width)
#define VALUE values[turn][e]

float acrossLanes(float x, bool largest) {
    [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) {
        float other = asFloat(exchange(asBits(x), bit));
        x = largest ? max(x, other) : x + other;
    }
    return x;
}

// Each of these updates values, and returns the factor that completes them.
float softmax() {
    float top = asFloat(MINUS_INFINITY), sum = 0;
    EACH_VALUE top = max(top, VALUE);
    top = acrossLanes(top, true);
    EACH_VALUE sum += VALUE = asBits(VALUE) == MINUS_INFINITY ? 0 : exp(VALUE - top);
    sum = acrossLanes(sum, false);
    return sum == 0 ? 0 : 1 / sum;
}

float norm() {
    float sum = 0, squares = 0;
    if (OPERATION == LAYER_NORM) { // centring first keeps the variance from cancelling
        EACH_VALUE sum += VALUE;
        float mean = acrossLanes(sum, false) / p.width;
        EACH_VALUE VALUE -= mean;
    }
    EACH_VALUE squares += VALUE * VALUE;
    return inversesqrt(acrossLanes(squares, false) / p.width + p.epsilon);
}

void main() {
    lane = int(uint(threadIndex()) % LANES);
    uint row = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    int at[MAX_OPERANDS] = int[](p.outAt, p.xAt, p.gainAt, p.biasAt, 0, 0);
    locate(1, min(row, p.items - 1), at); // spare threads must still take part in the exchange

    uvec4 run[QUADS], gains[QUADS], biases[QUADS];
    UNROLLED(turn, TURNS) {
        int column = min(columnOf(turn), (p.width - 1) & -RUN);
        xRun(ACCESS_X, at[X] + column * axisStride(0, X), axisStride(0, X), min(RUN, p.width - column), run);
        UNROLLED(e, RUN) VALUE = asFloat(run[e / 4][e % 4]);
    }
    float scale = OPERATION == SOFTMAX ? softmax() : norm();
    UNROLLED(turn, TURNS) {
        int column = columnOf(turn), valid = min(RUN, p.width - column);
        if (valid > 0 && row < p.items) {
            if (TYPE_GAIN != ABSENT) gainRun(ACCESS_GAIN, at[GAIN] + column * axisStride(0, GAIN), axisStride(0, GAIN), valid, gains);
            if (TYPE_BIAS != ABSENT) biasRun(ACCESS_BIAS, at[BIAS] + column * axisStride(0, BIAS), axisStride(0, BIAS), valid, biases);
            UNROLLED(e, RUN) {
                float y = VALUE * scale;
                if (TYPE_GAIN != ABSENT) y *= asFloat(gains[e / 4][e % 4]);
                if (TYPE_BIAS != ABSENT) y += asFloat(biases[e / 4][e % 4]);
                run[e / 4][e % 4] = asBits(y);
            }
            storeRun(ACCESS_OUT, at[OUT] + column * axisStride(0, OUT), axisStride(0, OUT), valid, run);
        }
    }
}
