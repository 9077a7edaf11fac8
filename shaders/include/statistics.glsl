// The states of a variance and of a logarithm of a sum of exponentials.
#include "elementary.glsl"

// Moments are (count, pivot, mean - pivot, Σ squared distances from the mean). The pivot is the first element, so a large mean costs no digits.
uvec4 momentsOf(uint x) { return uvec4(asBits(1.0), x, 0, isFinite(asFloat(x)) ? 0 : NOT_A_NUMBER); }

// This is the update of Chan, Golub and LeVeque.
uvec4 joinMoments(uvec4 first, uvec4 second) {
    vec4 s = asFloat(first), t = asFloat(second);
    float count = s.x + t.x, pivot = s.x == 0 ? t.y : s.y;
    precise float gap = t.x == 0 ? 0 : (t.y - pivot) + (t.z - s.z);
    float shift = gap * (t.x / max(count, 1));
    return asBits(vec4(count, pivot, s.z + shift, s.w + t.w + shift * s.x * gap));
}

// Exponentials are (largest, Σ exp(x - largest)).
uvec2 joinExponentials(uvec2 first, uvec2 second) {
    vec2 s = asFloat(first), t = asFloat(second);
    bool firstLeads = s.x >= t.x || isNaN(s.x);
    vec2 larger = firstLeads ? s : t, smaller = firstLeads ? t : s;
    float factor = smaller.x < larger.x ? exp(max(smaller.x - larger.x, -104.0)) : 1; // equal infinities have no difference
    return asBits(vec2(larger.x, larger.y + smaller.y * factor));
}
