// A formula of the inputs' elements. The host gives it a body, which calls the functions here and in steps_gen.glsl.
// Each takes and returns words, as common.glsl describes them.
layout(constant_id = 19) const bool SLOW_PRECISE = false; // a precise product is a call, and loses the sign of zero
layout(constant_id = 63) const bool ROLLED = false;       // the formula is compiled once, and not for each element

#include "functions.glsl"
#include "steps_gen.glsl"

uint element(const uint index) { return elements[index]; }
uint literal(const uint index) { return spill.literals[index / 4][index % 4]; }

uint truthOfReal(const uint x) { return x << 1; }
uint integerToReal(const uint x) { return asBits(float(int(x))); }

uint realToInteger(const uint x) {
    float whole = roundEven(asFloat(x));
    return isNaN(asFloat(x)) ? 0 : whole >= 2147483648.0 ? ~SIGN : uint(int(max(whole, -2147483648.0)));
}

// Not by a conversion, which NVIDIA's compiler cancels against the one back.
uint roundToF16(const uint x) { return widen(F16, toF16(x), 0); }
uint roundToBF16(const uint x) { return toBF16(x) << 16; }
uint wrapTo(const uint x, const uint type) { return widen(int(type), x, 0); }
uint clampTo(const uint x, const uint lowest, const uint highest) { return uint(clamp(int(x), int(lowest), int(highest))); }

uint formula() { return 0; }

// formulaOfRun returns the formula for each element of the inputs' runs.
void formulaOfRun(uvec4 runs[INPUTS][QUADS], out uvec4 results[QUADS]) {
    UNROLLED(q, QUADS) {
        uvec4 quad = uvec4(0);
        if (ROLLED) [[dont_unroll]] for (int e = 0; e < 4; e++) {
            // The quads rotate, since an index that varies would put them in memory.
#define TAKE_NEXT(X) elements[X - 1] = runs[X - 1][q].x; runs[X - 1][q] = runs[X - 1][q].yzwx
            EACH_INPUT(TAKE_NEXT)
            quad = uvec4(quad.yzw, formula());
        } else UNROLLED(e, 4) {
#define TAKE(X) elements[X - 1] = runs[X - 1][q][e]
            EACH_INPUT(TAKE)
            quad[e] = formula();
        }
        results[q] = quad;
    }
}
