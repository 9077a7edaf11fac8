// What the rows of table.Functions call. Integer results have 64 bits, as in finish.glsl.

// Operands of 16 bits or fewer have sums and products that fit in one word.
const bool WIDE = LARGER(BYTES(TYPE_A), BYTES(TYPE_B)) == 4;

ivec2 negate(ivec2 x) { return ivec2(-x.x, ~x.y + int(x.x == 0)); }

ivec2 scaleExactly(ivec2 x) {
    bool negative = x.y < 0;
    uvec2 size = WIDE ? uvec2(negative ? negate(x) : x) : uvec2(abs(x.x), 0), quotient;
    uint divisor = DIVISION == BY_255 ? 255 : 1u << p.scale;
    if (DIVISION == BY_POWER_OF_TWO) {
        quotient = uvec2(size.x >> p.scale | size.y << 1 << (31 - p.scale), size.y >> p.scale);
    } else if (WIDE) { // long division, in digits of 16 bits
        uint middle = size.y % 255 << 16 | size.x >> 16, bottom = middle % 255 << 16 | size.x & 0xffffu;
        quotient = uvec2(middle / 255 << 16 | bottom / 255, size.y / 255);
    } else {
        quotient = uvec2(size.x / 255, 0);
    }
    uint twice = 2 * (size.x - quotient.x * divisor), carry;
    bool tieGoesUp = ROUNDING == HALF_UP ? !negative : (quotient.x & 1) == 1;
    bool up = ROUNDING != TOWARD_ZERO && (twice > divisor || twice == divisor && tieGoesUp);
    quotient.x = uaddCarry(quotient.x, uint(up), carry);
    if (!WIDE) return extend(negative ? -int(quotient.x) : int(quotient.x));
    quotient.y += carry;
    return negative ? negate(ivec2(quotient)) : ivec2(quotient);
}

ivec2 exactProduct(int a, int b) {
    ivec2 product = extend(a * b);
    if (WIDE) imulExtended(a, b, product.y, product.x);
    return DIVISION == UNSCALED ? product : scaleExactly(product);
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

float scaledProduct(float a, float b) {
    if (SLOW_PRECISE && asFloat(p.scale) == 1) return a * b; // there is no order to keep
    precise float product = a * b * asFloat(p.scale);
    return product;
}

// Vulkan defines a / b only for b from 2^-126 to 2^126, so zero and larger divisors are handled here.
float quotient(float a, float b) {
    if (b == 0) return asFloat(a == 0 || isNaN(a) ? NOT_A_NUMBER : (asBits(a) ^ asBits(b)) & 0x80000000u | INFINITY);
    precise vec2 pair = vec2(a, b) * (abs(b) > 8.5e37 ? 0.25 : 1.0);
    return pair.x / pair.y;
}

// highPart returns the bf16 nearest to a finite value, short of infinity.
float highPart(float a) {
    float nearest = asFloat(toBF16(asBits(a)) << 16);
    return isFinite(nearest) ? nearest : asFloat(asBits(a) & 0xffff0000u);
}
