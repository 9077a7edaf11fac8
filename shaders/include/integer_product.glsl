// The state of a product of integers: its value modulo 2^32, and its value in f32. Where they agree, the first is exact.

uvec2 multiplyIntegers(uvec2 s, uvec2 t) {
    bool isZero = s.y == 0 || t.y == 0; // even if the other has overflowed to Inf
    return uvec2(s.x * t.x, isZero ? 0 : asBits(asFloat(s.y) * asFloat(t.y)));
}

uint integerProductOutput(uvec2 s) {
    float estimate = asFloat(s.y);
    // The exact product differs from the first word by a multiple of 2^32.
    bool fits = abs(estimate - float(int(s.x))) < 1073741824.0;
    if (CHECKED) return checkedEpilogue(fits ? toWide(int(s.x)) : uvec4(0, 0, 0, estimate < 0 ? ~0u : 1));
    return epilogue(fits ? asBits(float(int(s.x))) : s.y);
}
