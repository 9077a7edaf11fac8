// The states of a row of table.Operators. The includer defines TYPE_X, the type of the terms, REPORT_BINDING and epilogue.
// It also defines checkedEpilogue, which may come later.
layout(constant_id = 11) const int OPERATOR = REAL_SUM;
layout(constant_id = 18) const bool TO_STATES = false; // the output holds states, of 16 bytes each

#include "overflow.glsl"

uint checkedEpilogue(uvec4 wide);

uint integerOutput(uint x) {
    if (CHECKED) return checkedEpilogue(toWide(int(x)));
    return epilogue(x);
}

uint wideOutput(uvec4 x) {
    if (CHECKED) return checkedEpilogue(x);
    return epilogue(asBits(wideToReal(x)));
}

#include "entries.glsl"
#include "statistics.glsl"
#include "integer_product.glsl"
#include "operators_gen.glsl"
#include "compensated.glsl"

uvec4 noElements() { return uvec4(identity(0), identity(1), identity(2), identity(3)); }

// accumulate is combine for terms that rescale.glsl keeps in range.
uvec4 accumulate(uvec4 state, uvec4 term) {
    float unused;
    if (OPERATOR == VARIANCE) return addMoments(state, term, unused);
    return combine(state, term);
}

// stateOfRun returns that of a run's first valid terms, which it takes a quad at a time.
uvec4 stateOfRun(uvec4 terms[RUN], int valid) {
    uvec4 run;
    UNROLLED(q, QUADS) {
        uvec4 quad = terms[4 * q];
        UNROLLED(e, 3) if (4 * q + e + 1 < valid) quad = accumulate(quad, terms[4 * q + e + 1]);
        if (q == 0) run = quad;
        else if (4 * q < valid) run = accumulate(run, quad);
    }
    return run;
}

// A float sum is taken in three stages, so that its error stays a few roundings at any length: a short block
// of terms plainly, a thread's blocks with compensation, and the threads' sums pairwise.
const bool IS_FLOAT_SUM = OPERATOR == REAL_SUM || OPERATOR == REAL_MEAN;

// addBlock adds to a thread's float sum, whose words z and w hold what x and y have lost.
uvec4 addBlock(uvec4 state, uvec4 block) {
    vec4 s = asFloat(state);
    s.xz = addCompensated(s.x, s.z, asFloat(block.x));
    if (WORDS > 1) s.yw = addCompensated(s.y, s.w, asFloat(block.y));
    return asBits(s);
}
