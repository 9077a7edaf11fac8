// What the kernels of softmax and the norms share. LANES threads take a piece of a row, which
// may be all of it, and find its summary. Axis 0 is the row.
//
// A summary for softmax is (top, Σ exp(x - top)), where top is +Inf if an element is NaN.
//
// For a norm it is (top, centre, rest, variance), where top is the largest of |x| and √ε, and the
// others describe x × scaleFor(top). Their mean is centre + rest: one f32 would round it by
// more than the spread of a nearly constant row. RMS_NORM takes the mean to be 0.
#include "common.glsl"

// START has no buffer: its position is that of the piece in its row.
const int OUT = 0, X = 1, GAIN = 2, BIAS = 3, SUMMARY = 4, START = 5;

layout(push_constant) uniform RowsPush {
    uint items;
    int width, piece; // lengths
    int outAt, xAt, gainAt, biasAt, summaryAt;
    float rootEpsilon;
    float lastWeight; // of a row's last summary, which may stand for fewer elements than the others
    uint axes[22];
} p;

layout(constant_id = 17) const int OPERATION = SOFTMAX;
layout(constant_id = 18) const int LANES = 32;
layout(constant_id = 20) const int SPACING = 1; // of a piece's lanes; the threads between take the next rows

#include "output.glsl"
#include "axes.glsl"
#include "lanes.glsl"

int at[MAX_OPERANDS];
int lane, width; // this thread's place in its piece, and that piece's length
bool spare;      // it repeats the last piece, since all must take part in the exchange

void locatePiece() {
    uint thread = threadIndex();
    uint item = groupIndex() * (THREADS / LANES) + thread / (SPACING * LANES) * SPACING + thread % SPACING;
    lane = int(thread / SPACING % LANES);
    spare = item >= p.items;
    at = int[](p.outAt, p.xAt, p.gainAt, p.biasAt, p.summaryAt, 0);
    locate(1, min(item, p.items - 1), at);
    width = OPERANDS > START ? min(p.piece, p.width - at[START]) : p.width;
}

// Lanes combine their values by shuffles as far as those reach, and then RADIX at a time in shared memory.
const int SPAN = SPACING * LANES, REACH = LARGER(SUBGROUP, SPACING), RADIX = 8;
// Steps use the halves in turn, so that each needs only one barrier.
shared vec2 exchanged[SPAN > REACH ? 2 * THREADS : 1];
int exchangeHalf = 0;

vec2 combine(vec2 a, vec2 b, bool largest) { return largest ? vec2(max(a.x, b.x), 0) : a + b; }

vec2 throughShared(vec2 x, bool largest, int gap) {
    exchangeHalf = THREADS - exchangeHalf;
    exchanged[exchangeHalf + threadIndex()] = x;
    barrier();
    int first = exchangeHalf + (threadIndex() & ~(min(RADIX * gap, SPAN) - SPACING));
    x = exchanged[first];
    UNROLLED(i, RADIX - 1) if ((i + 1) * gap < SPAN) x = combine(x, exchanged[first + (i + 1) * gap], largest);
    return x;
}

// acrossLanes gives every lane the same bits. It is unrolled by hand: NVIDIA leaves a loop that holds a barrier rolled.
vec2 acrossLanes(vec2 x, bool largest) {
#ifdef EXTENDED
    [[unroll]] for (int bit = SPACING; bit < min(SPAN, SUBGROUP); bit *= 2) {
        x = combine(x, vec2(subgroupShuffleXor(x.x, bit), subgroupShuffleXor(x.y, bit)), largest);
    }
#endif
    if (SPAN > REACH) x = throughShared(x, largest, REACH);
    if (SPAN > REACH * RADIX) x = throughShared(x, largest, REACH * RADIX);
    if (SPAN > REACH * RADIX * RADIX) x = throughShared(x, largest, REACH * RADIX * RADIX);
    if (SPAN > REACH * RADIX * RADIX * RADIX) x = throughShared(x, largest, REACH * RADIX * RADIX * RADIX);
    return x;
}

float largestAcrossLanes(float x) { return acrossLanes(vec2(x, 0), true).x; }
float sumAcrossLanes(float x) { return acrossLanes(vec2(x, 0), false).x; }

// maskedExp returns exp(x - top), and 0 for -Inf even if top is -Inf too.
float maskedExp(float x, float top) { return asBits(x) == MINUS_INFINITY ? 0 : exp(x - top); }

// scaleFor returns the power of two that brings top to 2^24, or as near as f32 allows. There no
// sum of squares overflows, and whatever underflows would have given a subnormal result.
float scaleFor(float top) {
    const int bias = 127, target = 24;
    int exponent = int(asBits(top) >> 23 & 0xffu) - bias;
    return asFloat(uint(min(target - exponent, 126) + bias) << 23);
}

// deviation returns x × scale - centre. It is precise, so that no compiler adds rest to centre first.
float deviation(float x, float scale, float centre) {
    precise float d = fma(x, scale, -centre);
    return d;
}

// normSummary takes this lane's sums of deviations from centre and of their squares.
// centre is as near to the mean as any element, so the variance hardly cancels.
vec4 normSummary(float top, float centre, float deviations, float squares, float count) {
    if (OPERATION == RMS_NORM) return vec4(top, 0, 0, sumAcrossLanes(squares) / count);
    vec2 means = acrossLanes(vec2(deviations, squares), false) / count;
    return vec4(top, centre, means.x, means.y - means.x * means.x);
}
