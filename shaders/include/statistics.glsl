// The states of a mean, of a variance and of a logarithm of a sum of exponentials.
#include "elementary.glsl"

// A sum can pass f32's range though its mean does not. Scaled down it cannot, but then small terms would underflow.
const float SCALED_DOWN = 1.0 / 18446744073709551616.0, SCALED_UP = 18446744073709551616.0; // 2^64
const float LARGEST_FLOAT = 3.402823466e38;

float scaleDown(float x) {
    precise float scaled = x * SCALED_DOWN;
    return scaled;
}

// Rounding may carry a result just past the largest value, which the exact one does not pass.
float scaleUp(float x) {
    const float edge = LARGEST_FLOAT * SCALED_DOWN, slack = 1.00001;
    return abs(x) > edge && abs(x) <= edge * slack ? withSign(LARGEST_FLOAT, asBits(x)) : x * SCALED_UP;
}

// A mean's state is its sum both ways. The scaled one serves only where the other overflows.
float meanOf(uvec2 sums, float inverseCount) {
    vec2 s = asFloat(sums);
    return isFinite(s.x) ? s.x * inverseCount : scaleUp(s.y * inverseCount);
}

// Moments are (count, pivot, mean - pivot, Σ squared distances from the mean). The pivot is the first element, so a large mean costs no digits.
// A sum of squares that is too large for f32 is scaled down, and negated to say so.
uvec4 momentsOf(uint x) { return uvec4(asBits(1.0), x, 0, isFinite(asFloat(x)) ? 0 : NOT_A_NUMBER); }

// addMoments is the update of Chan, Golub and LeVeque, for sums of squares that are not scaled.
uvec4 addMoments(uvec4 first, uvec4 second, out float scaledGain) {
    vec4 s = asFloat(first), t = asFloat(second);
    float count = s.x + t.x, pivot = s.x == 0 ? t.y : s.y;
    precise float gap = t.x == 0 ? 0 : (t.y - pivot) + (t.z - s.z);
    float shift = gap * (t.x / max(count, 1));
    scaledGain = scaleDown(shift) * s.x * gap;
    return asBits(vec4(count, pivot, s.z + shift, s.w + t.w + shift * s.x * gap));
}

float scaledSquares(uint squares) { return squares >= SIGN ? -asFloat(squares) : scaleDown(asFloat(squares)); }

uvec4 joinMoments(uvec4 first, uvec4 second) {
    float scaledGain;
    uvec4 joined = addMoments(first, second, scaledGain);
    bool isLarge = (joined.w | first.w & SIGN | second.w & SIGN) >= INFINITY;
    if (isLarge) joined.w = asBits(-(scaledSquares(first.w) + scaledSquares(second.w) + scaledGain));
    return joined;
}

float varianceOf(uvec4 moments) {
    vec4 s = asFloat(moments);
    float ratio = quotient(abs(s.w), s.x);
    return s.w < 0 ? scaleUp(ratio) : ratio;
}

// Exponentials are (largest, Σ exp(x - largest)).
uvec2 joinExponentials(uvec2 first, uvec2 second) {
    vec2 s = asFloat(first), t = asFloat(second);
    bool firstLeads = s.x >= t.x || isNaN(s.x);
    vec2 larger = firstLeads ? s : t, smaller = firstLeads ? t : s;
    float factor = smaller.x < larger.x ? exp(max(smaller.x - larger.x, -104.0)) : 1; // equal infinities have no difference
    return asBits(vec2(larger.x, larger.y + smaller.y * factor));
}
