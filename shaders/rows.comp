// Softmax and the norms, on pieces of rows that LANES threads can hold in registers. A row longer than one
// piece is summarized piece by piece, and finished once rows_merge.comp has made one summary of them all.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/rows.glsl"

layout(constant_id = 10) const int TYPE_X = F32;
layout(constant_id = 11) const int TYPE_GAIN = ABSENT;
layout(constant_id = 12) const int TYPE_BIAS = ABSENT;
layout(constant_id = 13) const int ACCESS_OUT = STRIDED;
layout(constant_id = 14) const int ACCESS_X = STRIDED;
layout(constant_id = 15) const int ACCESS_GAIN = STRIDED;
layout(constant_id = 16) const int ACCESS_BIAS = STRIDED;
layout(constant_id = 19) const int TURNS = 1; // runs in each thread
layout(constant_id = 21) const int STAGE = WHOLE_ROWS;
layout(constant_id = 22) const bool WHOLE_RUNS = false; // no piece ends within a run
// Between a run's elements. With LANES, unaligned rows are stored an element to each lane, side by side.
layout(constant_id = 23) const int STEP = 1;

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
layout(binding = 4) readonly buffer Summaries { vec4 summaries[]; };

float values[TURNS][RUN];

int columnOf(int turn) { return turn * LANES * RUN + (STEP == 1 ? lane * RUN : lane); }
int validFrom(int column) { return WHOLE_RUNS ? RUN : min(RUN, int(uint(width - column + STEP - 1) / STEP)); }
// FROM gives a run's position and stride.
#define FROM(operand, column) at[operand] + column * axisStride(0, operand), STEP * axisStride(0, operand)
#define VALUE values[turn][e]
#define EVERY_REGISTER UNROLLED(turn, TURNS) UNROLLED(e, RUN)
#define EACH_VALUE EVERY_REGISTER if (columnOf(turn) + (WHOLE_RUNS ? 0 : e * STEP) < width)

void load() {
    uvec4 run[QUADS];
    UNROLLED(turn, TURNS) {
        int column = min(columnOf(turn), STEP == 1 ? (width - 1) & -RUN : width - 1);
        xRun(ACCESS_X, FROM(X, column), validFrom(column), run);
        UNROLLED(e, RUN) VALUE = asFloat(run[e / 4][e % 4]);
    }
}

// These make values relative to their summary. The two that find a summary do so on the way.
void exponentiate(float top) { EVERY_REGISTER VALUE = maskedExp(VALUE, top); }
void recentre(float scale, float centre) { EVERY_REGISTER VALUE = deviation(VALUE, scale, centre); }

vec4 summarizeSoftmax() {
    float top = asFloat(MINUS_INFINITY), sum = 0;
    EACH_VALUE top = max(top, isNaN(VALUE) ? asFloat(INFINITY) : VALUE);
    top = largestAcrossLanes(top);
    exponentiate(top);
    EACH_VALUE sum += VALUE;
    return vec4(top, sumAcrossLanes(sum), 0, 0);
}

vec4 summarizeNorm(float first) {
    float top = p.rootEpsilon;
    EACH_VALUE top = max(top, abs(VALUE));
    top = largestAcrossLanes(top);
    float scale = scaleFor(top), centre = 0;
    if (OPERATION == LAYER_NORM) { // counted from an element, so that a constant row's mean is exact
        float origin = first * scale, sum = 0;
        EACH_VALUE sum += deviation(VALUE, scale, origin);
        centre = origin + sumAcrossLanes(sum) / width;
    }
    recentre(scale, centre);
    float deviations = 0, squares = 0;
    EACH_VALUE {
        deviations += VALUE;
        squares = fma(VALUE, VALUE, squares);
    }
    return normSummary(top, centre, deviations, squares, width);
}

// factorOf returns what completes the values of a row.
float factorOf(vec4 summary) {
    if (OPERATION == SOFTMAX) { // not every driver's exp keeps NaN
        return asBits(summary.x) == INFINITY ? asFloat(NOT_A_NUMBER) : summary.y == 0 ? 0 : 1 / summary.y;
    }
    // The least normal f32 keeps a constant row from 0 / 0, and is lost in any other variance.
    precise float rootEpsilon = p.rootEpsilon * scaleFor(summary.x);
    precise float variance = summary.w + rootEpsilon * rootEpsilon + asFloat(LEAST_NORMAL);
    return inversesqrt(variance);
}

void store(vec4 summary) {
    float factor = factorOf(summary);
    uvec4 run[QUADS], gains[QUADS], biases[QUADS];
    UNROLLED(turn, TURNS) {
        int column = columnOf(turn), valid = validFrom(column);
        if (column < width && !spare) {
            if (TYPE_GAIN != ABSENT) gainRun(ACCESS_GAIN, FROM(GAIN, column), valid, gains);
            if (TYPE_BIAS != ABSENT) biasRun(ACCESS_BIAS, FROM(BIAS, column), valid, biases);
            UNROLLED(e, RUN) {
                // Precise, since factor × gain alone may pass f32's range.
                precise float normal = OPERATION == LAYER_NORM ? fma(VALUE, factor, -summary.z * factor) : VALUE * factor;
                float y = normal;
                if (TYPE_GAIN != ABSENT) y *= asFloat(gains[e / 4][e % 4]);
                if (TYPE_BIAS != ABSENT) y += asFloat(biases[e / 4][e % 4]);
                run[e / 4][e % 4] = asBits(y);
            }
            storeRun(ACCESS_OUT, FROM(OUT, column), valid, run);
        }
    }
}

void main() {
    locatePiece();
    load();
    vec4 summary;
    if (STAGE == FINISH_PIECES) {
        summary = summaries[at[SUMMARY]];
        if (OPERATION == SOFTMAX) exponentiate(summary.x);
        else recentre(scaleFor(summary.x), summary.y);
    } else if (OPERATION == SOFTMAX) {
        summary = summarizeSoftmax();
    } else {
        summary = summarizeNorm(OPERATION == LAYER_NORM ? asFloat(xOne(at[X])) : 0);
    }
    if (STAGE != SUMMARIZE_PIECES) store(summary);
    else if (lane == 0 && !spare) outChunks[at[OUT]] = asBits(summary);
}
