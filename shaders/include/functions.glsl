// What the rows of table.Functions call. Integer results have 64 bits, as in finish.glsl, of which only
// the low word is right unless the includer's WIDE is true or the operands have at most 16 bits.
#include "elementary.glsl"
#include "power.glsl"
#include "sine.glsl"

ivec2 negate(ivec2 x) { return ivec2(-x.x, ~x.y + int(x.x == 0)); }

ivec2 exactProduct(int a, int b) {
    ivec2 product = extend(a * b);
    if (WIDE) imulExtended(a, b, product.y, product.x);
    return product;
}

ivec2 exactSum(int a, int b) {
    return WIDE ? ivec2(a + b, (a >> 31) + (b >> 31) + int(uint(a + b) < uint(a))) : extend(a + b);
}

ivec2 exactDifference(int a, int b) {
    return WIDE ? ivec2(a - b, (a >> 31) - (b >> 31) - int(uint(a) < uint(b))) : extend(a - b);
}

// It divides unsigned, so that no driver sees the lowest value over -1.
ivec2 truncatedQuotient(int a, int b) {
    uint size = b == 0 ? 0 : uint(abs(a)) / max(uint(abs(b)), 1);
    return (a ^ b) < 0 ? negate(ivec2(size, 0)) : ivec2(size, 0);
}

// A negative power is the truncated quotient. The loop is that of table.Function's IntegerLoops.
int wrappingPower(int base, int exponent) {
    int result = exponent >= 0 || abs(base) == 1 ? 1 : 0;
    [[dont_unroll]] for (uint bits = exponent < 0 ? exponent & 1 : exponent; bits != 0; bits >>= 1) {
        result *= (bits & 1) != 0 ? base : 1;
        base *= base;
    }
    return result;
}

// highPart returns the bf16 nearest to a finite value, short of infinity.
float highPart(float a) {
    float nearest = asFloat(toBF16(asBits(a)) << 16);
    return isFinite(nearest) ? nearest : asFloat(asBits(a) & 0xffff0000u);
}

float errorFunction(float x) {
    float z = x * x;
    float near = x * (1.12837917 + z * (-0.376126269 + z * (0.112835975 + z * (-0.0268543288 + z * (0.00518931195 + z * (-0.000801885511 + z * 7.88249755e-5))))));
    float far = withSign(1 - 2 * normalBelow(-1.41421356 * abs(x)), asBits(x));
    return isNaN(x) ? x : z < 1 ? near : far;
}
