// The option Scale, of a product.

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

float scaledProduct(float a, float b) {
    if (SLOW_PRECISE && asFloat(p.scale) == 1) return a * b; // there is no order to keep
    precise float product = a * b * asFloat(p.scale);
    return product;
}
