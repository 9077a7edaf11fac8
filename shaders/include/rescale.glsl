// Keeps overflow out of the inner loop of a mean or a variance. A workgroup takes its terms as they are, and
// only if a sum then overflows does it take them again, scaled. Its states get their usual form afterwards.
const bool RESCALES = OPERATOR == REAL_MEAN || OPERATOR == VARIANCE;
const int LOOP_WORDS = OPERATOR == REAL_MEAN ? 1 : WORDS; // until then, a mean is only a sum

// The square root of SCALED_DOWN, which is enough for one dispatch's terms.
const float TERM_SCALE = 1.0 / 4294967296.0;

uint scaledTerm(uint x, float scale) {
    precise float scaled = asFloat(x) * scale;
    return RESCALES ? asBits(scaled) : x;
}

bool hasOverflowed(uvec4 state) { return !isFinite(asFloat(OPERATOR == VARIANCE ? state.w : state.x)); }

// unscaled returns the usual state of terms that were taken at a scale.
uvec4 unscaled(uvec4 state, float scale) {
    vec4 s = asFloat(state);
    if (OPERATOR == REAL_MEAN) return asBits(scale == 1 ? vec4(s.x, scaleDown(s.x), 0, 0) : vec4(s.x / TERM_SCALE, s.x * TERM_SCALE, 0, 0));
    return scale == 1 ? state : asBits(vec4(s.x, s.yz / TERM_SCALE, -s.w));
}
