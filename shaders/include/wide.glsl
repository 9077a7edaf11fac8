// Signed integers of 128 bits, lowest word first.

uvec4 toWide(int x) { return uvec4(x, ivec3(x >> 31)); }

uvec4 addWide(uvec4 x, uvec4 y) {
    uint carry = 0;
    UNROLLED(i, 4) {
        uint first, second;
        x[i] = uaddCarry(uaddCarry(x[i], y[i], first), carry, second);
        carry = first + second;
    }
    return x;
}

// addLong is addWide for terms and a sum that fit in 64 bits, at a fraction of the cost.
uvec4 addLong(uvec2 x, uvec2 y) {
    uint carry, low = uaddCarry(x.x, y.x, carry), high = x.y + y.y + carry;
    return uvec4(low, high, ivec2(int(high) >> 31));
}

float wideToReal(uvec4 x) {
    const float wordRange = 4294967296.0;
    bool negative = int(x.w) < 0;
    if (negative) x = addWide(~x, toWide(1));
    float size = 0;
    UNROLLED(i, 4) size = size * wordRange + float(x[3 - i]);
    return negative ? -size : size;
}

// scaleWide returns x * factor.
uvec4 scaleWide(uvec4 x, int factor) {
    uvec4 high, low;
    umulExtended(x, uvec4(factor < 0 ? -factor : factor), high, low);
    uvec4 product = addWide(low, uvec4(0, high.xyz));
    return factor < 0 ? addWide(~product, toWide(1)) : product;
}

// saturateLong returns the nearest value of 64 bits, as (low word, high word).
ivec2 saturateLong(uvec4 x) {
    int signs = int(x.w) >> 31;
    bool fits = int(x.y) >> 31 == signs && int(x.z) == signs && int(x.w) == signs;
    return fits ? ivec2(x.xy) : ivec2(~signs, signs ^ 0x7fffffff);
}
