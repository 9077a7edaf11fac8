// The operands, parameters and arithmetic of the elementwise kernels.
const int COPY = 0, MUL = 1, ADD = 2, SUB = 3, DIV = 4, MIN = 5, MAX = 6;
// Parts of an f32, each exact in bf16. HIGH keeps infinities and NaN; the others make them 0.
const int HIGH = 7, FINITE_HIGH = 8, LOW = 9;
const int UNSCALED = 0, BY_POWER_OF_TWO = 1, BY_255 = 2;
const int OUT = 0, A = 1, B = 2;

layout(push_constant) uniform ElementwisePush {
    uint items;
    int width, height; // of the axes that the kernel itself walks
    int outAt, aAt, bAt;
    uint scalar; // stands for an absent operand, as an i32 if EXACT and otherwise an f32
    uint scale;  // a shift if EXACT, and otherwise an f32
    uint axes[24];
} p;

layout(constant_id = 10) const int TYPE_A = F32;
layout(constant_id = 11) const int TYPE_B = F32;
layout(constant_id = 12) const int OPERATION = MUL;
layout(constant_id = 13) const bool EXACT = false; // integer arithmetic at full width
layout(constant_id = 14) const int DIVISION = UNSCALED;
layout(constant_id = 15) const bool DEQUANTIZE = false;
layout(constant_id = 16) const int ACCESS_OUT = STRIDED;
layout(constant_id = 17) const int ACCESS_A = STRIDED;
layout(constant_id = 18) const int ACCESS_B = STRIDED;

#include "output.glsl"
#define NAME a
#define BINDING 1
#define TYPE TYPE_A
#include "input.glsl"
#define NAME b
#define BINDING 2
#define TYPE TYPE_B
#include "input.glsl"
#include "axes.glsl"
#include "finish.glsl"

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

ivec2 applyInteger(int a, int b) {
    if (OPERATION == MUL) {
        ivec2 product = extend(a * b);
        if (WIDE) imulExtended(a, b, product.y, product.x);
        return DIVISION == UNSCALED ? product : scaleExactly(product);
    }
    if (OPERATION == ADD) return WIDE ? ivec2(a + b, (a >> 31) + (b >> 31) + int(uint(a + b) < uint(a))) : extend(a + b);
    if (OPERATION == SUB) return WIDE ? ivec2(a - b, (a >> 31) - (b >> 31) - int(uint(a) < uint(b))) : extend(a - b);
    if (OPERATION == DIV) { // unsigned, so that no driver sees the lowest value over -1
        uint size = b == 0 ? 0 : uint(abs(a)) / max(uint(abs(b)), 1);
        return (a ^ b) < 0 ? negate(ivec2(size, 0)) : ivec2(size, 0);
    }
    return extend(OPERATION == MIN ? min(a, b) : OPERATION == MAX ? max(a, b) : a);
}

// Vulkan defines a / b only for b from 2^-126 to 2^126, so zero and larger divisors are handled here.
float quotient(float a, float b) {
    if (b == 0) return asFloat(a == 0 || isNaN(a) ? NOT_A_NUMBER : (asBits(a) ^ asBits(b)) & 0x80000000u | INFINITY);
    precise vec2 pair = vec2(a, b) * (abs(b) > 8.5e37 ? 0.25 : 1.0);
    return pair.x / pair.y;
}

float splitPart(float a) {
    uint bits = asBits(a), high = toBF16(bits) << 16;
    if ((bits & 0x7f800000u) == 0x7f800000u) return OPERATION == HIGH ? a : 0;
    if ((high & 0x7f800000u) == 0x7f800000u) high = bits & 0xffff0000u; // rounding up overflowed
    return OPERATION == LOW ? a - asFloat(high) : asFloat(high);
}

float applyReal(float a, float b) {
    if (OPERATION == MUL) {
        precise float product = a * b * asFloat(p.scale);
        return product;
    }
    if (OPERATION == ADD) return a + b;
    if (OPERATION == SUB) return a - b;
    if (OPERATION == DIV) return quotient(a, b);
    if (OPERATION == MIN) return isNaN(a) ? a : isNaN(b) ? b : min(a, b);
    if (OPERATION == MAX) return isNaN(a) ? a : isNaN(b) ? b : max(a, b);
    return OPERATION == COPY ? a : splitPart(a);
}

float realOperand(int type, uint value, int zero, float scale) {
    if (type == ABSENT) return asFloat(p.scalar);
    return DEQUANTIZE && !IS_FLOAT(type) ? float(int(value) - zero) * scale : toReal(type, value);
}

uint apply(uint a, uint b) {
    if (EXACT) return finishInteger(applyInteger(int(TYPE_A == ABSENT ? p.scalar : a), int(TYPE_B == ABSENT ? p.scalar : b)));
    return finishReal(applyReal(realOperand(TYPE_A, a, spill.zeroA, spill.scaleA), realOperand(TYPE_B, b, spill.zeroB, spill.scaleB)));
}

// applyRun leaves its result in a.
void applyRun(inout uvec4 a[QUADS], uvec4 b[QUADS]) {
    UNROLLED(e, RUN) a[e / 4][e % 4] = apply(a[e / 4][e % 4], b[e / 4][e % 4]);
}
