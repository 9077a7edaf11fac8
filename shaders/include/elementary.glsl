// Functions whose special values Vulkan leaves undefined. Each gives those of IEEE 754.
#ifndef ELEMENTARY
#define ELEMENTARY

// withSign returns x's size, with the sign bit of a word.
float withSign(float x, uint word) { return asFloat(asBits(x) & ~SIGN | word & SIGN); }

// Vulkan defines a / b only for b from 2^-126 to 2^126, so zero and larger divisors are handled here.
// The choices depend on b alone, so that a loop in which b stays the same makes them once.
float quotient(float a, float b) {
    float scale = b == 0 ? withSign(asFloat(INFINITY), asBits(b)) : abs(b) > 8.5e37 ? 0.25 : 1.0;
    precise vec2 pair = vec2(a * scale, b == 0 ? 1.0 : b * scale);
    return pair.x / pair.y;
}

float squareRoot(float x) {
    if (x == 0) return withSign(0, asBits(x)); // it may be a subnormal that the driver takes for 0
    return asBits(x) == INFINITY ? x : x > 0 ? sqrt(x) : asFloat(NOT_A_NUMBER);
}

float inverseRoot(float x) {
    if (x == 0) return withSign(asFloat(INFINITY), asBits(x));
    return asBits(x) == INFINITY ? 0 : x > 0 ? inversesqrt(x) : asFloat(NOT_A_NUMBER);
}

float exponential(float x) {
    const float overflows = 88.72283, vanishes = -104.0;
    float y = exp(max(x, vanishes));
    return x <= overflows ? y : asFloat(max(asBits(x), INFINITY)); // a NaN's bits are larger still
}

// nearOne returns m - 1, where a positive, finite x is m × 2^exponent and m is from √½ to √2.
float nearOne(float x, out int exponent) {
    const uint rootOfHalf = 0x3f3504f3u;
    bool isSubnormal = asBits(x) < LEAST_NORMAL; // and so its bits × 2^-149
    uint bits = isSubnormal ? asBits(float(int(asBits(x)))) : asBits(x);
    int shift = int(bits - rootOfHalf) >> 23;
    exponent = shift - (isSubnormal ? 149 : 0);
    return asFloat(bits - (uint(shift) << 23)) - 1;
}

// Vulkan's own has only an absolute bound near 1. The polynomial is a fit of (log(1 + f) - f) / f².
float logarithm(float x) {
    int exponent;
    float f = nearOne(x, exponent);
    float high = 0.141889983 + f * (-0.131016374 + f * (0.128217662 + f * -0.0786667878));
    float rest = -0.499999977 + f * (0.333333215 + f * (-0.250007722 + f * (0.20001969 + f * (-0.166275995 + f * high))));
    float y = f + f * f * rest + exponent * 0.693147181;
    uint bits = asBits(x);
    return bits << 1 == 0 ? asFloat(MINUS_INFINITY) : bits < INFINITY ? y : bits == INFINITY ? x : asFloat(NOT_A_NUMBER);
}

#endif
