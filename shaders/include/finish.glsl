// From a real value to an element of the output: activation, clamp, quantising, rounding and overflow.
layout(constant_id = 5) const int ACTIVATION = FUNCTION_COPY;
layout(constant_id = 6) const int ROUNDING = HALF_EVEN;
layout(constant_id = 7) const bool SATURATE = false;
layout(constant_id = 8) const bool QUANTIZE = false;
layout(constant_id = 50) const bool CLAMP = false;
const bool CLAMP_REAL = CLAMP && !QUANTIZE; // a quantised result is clamped once it is whole

const int LOWEST = LOWEST_OF(TYPE_OUT), HIGHEST = HIGHEST_OF(TYPE_OUT);

// Each form takes exp only of values at or below 0, so nothing overflows.
float sigmoid(float x) {
    float e = exp(-min(abs(x), 104.0));
    return (x < 0 ? e : 1.0) / (1 + e);
}

float hyperbolicTangent(float x) {
    float e = exp(-2 * min(abs(x), 20.0)), xx = x * x;
    // Near 0, 1 - e cancels; the Taylor series does not.
    if (abs(x) < 0.25) return x + x * xx * (-1.0 / 3 + xx * (2.0 / 15 + xx * (-17.0 / 315 + xx * 62.0 / 2835)));
    return sign(x) * (1 - e) / (1 + e);
}

// The normal distribution function, by Abramowitz and Stegun's formula 7.1.26 for erf.
float normalBelow(float x) {
    float z = min(abs(x), 16.0) * 0.70710678, t = 1 / (1 + 0.3275911 * z);
    float tail = 0.5 * exp(-z * z) * t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    return x < 0 ? tail : 1 - tail;
}

#include "activations_gen.glsl"

float activate(float x) {
    if (ACTIVATION == FUNCTION_COPY && !CLAMP_REAL) return x;
    float y = activateReal(x);
    if (CLAMP_REAL) y = min(max(y, spill.low), spill.high);
    return isNaN(x) ? x : y;
}

float roundToWhole(float x) {
    if (ROUNDING == TOWARD_ZERO) return trunc(x);
    if (ROUNDING == HALF_EVEN) return roundEven(x);
    float below = floor(x); // floor(x + 0.5) would round twice
    return x - below >= 0.5 ? below + 1 : below;
}

// quantizeNearTie finds x's side of the nearest tie to 2^-33, from halves of 12 bits whose
// products are exact. Within 2^-32 counts as on it, so that a scale such as 0.1 has ties too.
float quantizeNearTie(float x) {
    const float beyondEveryType = 131072, tieWidth = 1.0 / 4294967296.0;
    precise float scaled = clamp(x * spill.outPower, -beyondEveryType, beyondEveryType);
    precise float high = asFloat(asBits(scaled) & 0xfffff000u), low = scaled - high;
    precise float major = high * spill.outHigh, minor = low * spill.outHigh + scaled * spill.outLow;
    precise float tie = floor(major + minor) + 0.5, side = major - tie + minor;
    return roundEven(abs(side) <= abs(tie) * tieWidth ? tie : side < 0 ? tie - 0.5 : tie + 0.5);
}

// quantize returns x / the output's scale, rounded half to even and clamped. A product with the inverse settles all but near ties.
float quantize(float x) {
    const float roughError = 1.0 / 2097152.0; // 2^-21
    float rough = x * spill.inverseScaleOut, whole = roundEven(rough);
    [[dont_flatten]] if (abs(rough - whole) + abs(rough) * roughError >= 0.5) whole = quantizeNearTie(x);
    return CLAMP ? min(max(whole, spill.low), spill.high) : whole;
}

uint finishReal(float x) {
    x = activate(x);
    if (IS_FLOAT(TYPE_OUT)) return asBits(x);
    float whole;
    if (QUANTIZE) whole = quantize(x);
    else whole = roundToWhole(x);
    if (isNaN(x)) whole = 0;
    if (QUANTIZE) whole += float(spill.zeroOut);
    if (SATURATE && TYPE_OUT != I32) return uint(int(clamp(whole, LOWEST, HIGHEST)));
    if (SATURATE) return whole >= 2147483648.0 ? uint(HIGHEST) : uint(int(max(whole, -2147483648.0)));
    // From 2^56 up, infinity included, every f32 is a multiple of 2^32.
    float size = min(abs(whole), 72057594037927936.0);
    uint low = uint(size - 4294967296.0 * floor(size / 4294967296.0));
    return whole < 0 ? -low : low;
}

// 64-bit integers are (low word, high word), since SwiftShader has no such type.
bool isLess(ivec2 a, ivec2 b) { return a.y < b.y || a.y == b.y && uint(a.x) < uint(b.x); }
ivec2 extend(int x) { return ivec2(x, x >> 31); }

// Rounding keeps order, so clamping a rounded value to rounded bounds is exact.
ivec2 activateAndClamp(ivec2 x) {
    x = activateInteger(x);
    if (!CLAMP) return x;
    ivec2 low = ivec2(spill.lowWord, spill.lowTop), high = ivec2(spill.highWord, spill.highTop);
    return isLess(x, low) ? low : isLess(high, x) ? high : x;
}

uint finishInteger(ivec2 x) {
    x = activateAndClamp(x);
    if (!SATURATE) return uint(x.x);
    return uint(x.y == x.x >> 31 ? clamp(x.x, LOWEST, HIGHEST) : x.y < 0 ? LOWEST : HIGHEST);
}
