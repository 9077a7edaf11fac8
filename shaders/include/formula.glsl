// A formula of the inputs' elements. The host gives it a body, which calls the functions here and in steps_gen.glsl.
// Each takes and returns words, as common.glsl describes them.
layout(constant_id = 19) const bool SLOW_PRECISE = false; // a precise product is a call, and loses the sign of zero
layout(constant_id = 63) const bool ROLLED = false;       // the formula is compiled once, and not for each element
layout(constant_id = 64) const int HELD = 0;              // values that hoisted gives to formula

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

// Steps whose inputs stay the same for a thread may be hoisted out of the formula, and their values held for a run.
const int MAX_HELD = 4;
uint heldValues[MAX_HELD];
uvec4 heldRuns[MAX_HELD][QUADS];

uint held(const uint index) { return heldValues[index]; }
uint hold(const uint index, const uint x) { return heldValues[index] = x; }

uint hoisted() { return 0; }
uint formula() { return 0; }

// In a loop the quads rotate, since an index that varies would put them in memory.
#define TAKE_NEXT(X) elements[X - 1] = runs[X - 1][q].x; runs[X - 1][q] = runs[X - 1][q].yzwx

// hoistRun evaluates the hoisted steps for each element of the inputs' runs.
void hoistRun(uvec4 runs[INPUTS][QUADS]) {
    UNROLLED(q, QUADS) {
        UNROLLED(h, HELD) heldRuns[h][q] = uvec4(0);
        [[dont_unroll]] for (int e = 0; e < 4; e++) {
            EACH_INPUT(TAKE_NEXT)
            hoisted();
            UNROLLED(h, HELD) heldRuns[h][q] = uvec4(heldRuns[h][q].yzw, heldValues[h]);
        }
    }
}

// formulaOfRun returns the formula for each element of the inputs' runs.
void formulaOfRun(uvec4 runs[INPUTS][QUADS], out uvec4 results[QUADS]) {
    UNROLLED(q, QUADS) {
        uvec4 quad = uvec4(0);
        if (ROLLED) [[dont_unroll]] for (int e = 0; e < 4; e++) {
            EACH_INPUT(TAKE_NEXT)
            UNROLLED(h, HELD) {
                heldValues[h] = heldRuns[h][q].x;
                heldRuns[h][q] = heldRuns[h][q].yzwx;
            }
            quad = uvec4(quad.yzw, formula());
        } else UNROLLED(e, 4) {
#define TAKE(X) elements[X - 1] = runs[X - 1][q][e]
            EACH_INPUT(TAKE)
            UNROLLED(h, HELD) heldValues[h] = heldRuns[h][q][e];
            quad[e] = formula();
        }
        results[q] = quad;
    }
}
