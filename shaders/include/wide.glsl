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

float wideToReal(uvec4 x) {
    const float wordRange = 4294967296.0;
    bool negative = int(x.w) < 0;
    if (negative) x = addWide(~x, toWide(1));
    float size = 0;
    UNROLLED(i, 4) size = size * wordRange + float(x[3 - i]);
    return negative ? -size : size;
}
