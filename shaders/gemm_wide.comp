// An integer product whose sums may pass i32, and must not wrap. LANES threads share each sum, of 128 bits.
// A wide operand, or output, is a partial sum: 16 bytes, lowest word first.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/product.glsl"
#include "include/lanes.glsl"

layout(constant_id = 20) const int LANES = 32;
layout(constant_id = 21) const bool A_WIDE = false;
layout(constant_id = 22) const bool B_WIDE = false;
layout(constant_id = 23) const bool OUT_WIDE = false;
layout(constant_id = 24) const int UNROLL = 8; // loads in flight

uvec4 signExtend(ivec2 x) { return uvec4(x, ivec2(x.y >> 31)); }

uvec4 addWide(uvec4 x, uvec4 y) {
    uint carry = 0;
    UNROLLED(i, 4) {
        uint first, second;
        x[i] = uaddCarry(uaddCarry(x[i], y[i], first), carry, second);
        carry = first + second;
    }
    return x;
}

uvec4 multiplyWide(uvec4 x, uvec4 y) {
    uvec4 sum = uvec4(0), high, low;
    UNROLLED(i, 4) {
        umulExtended(x, uvec4(y[i]), high, low);
        sum = addWide(addWide(sum, low), uvec4(0, high.xyz));
        x = uvec4(0, x.xyz);
    }
    return sum;
}

float wideToReal(uvec4 x) {
    bool negative = int(x.w) < 0;
    if (negative) x = addWide(~x, uvec4(1, 0, 0, 0));
    float size = 0;
    UNROLLED(i, 4) size = size * 4294967296.0 + float(x[3 - i]);
    return negative ? -size : size;
}

// sumWords adds up this lane's share of a line of A alone. 64 bits hold the most that one dispatch takes.
uvec4 sumWords(int line, int lane) {
    ivec2 sum = ivec2(0);
    for (int k = lane; k < p.k; k += UNROLL * LANES) {
        uint terms[UNROLL], carry;
        UNROLLED(u, UNROLL) terms[u] = aOne(line + (k + u * LANES < p.k ? k + u * LANES : k) * p.aK);
        UNROLLED(u, UNROLL) {
            uint term = k + u * LANES < p.k ? terms[u] : 0;
            sum.x = int(uaddCarry(sum.x, term, carry));
            sum.y += (int(term) >> 31) + int(carry);
        }
    }
    return signExtend(sum);
}

uvec4 sumProducts(int row, int column, int lane) {
    uvec4 sum = uvec4(0);
    for (int k = lane; k < p.k; k += LANES) {
        int aAt = row + k * p.aK, bAt = column + k * p.bK;
        uvec4 term = A_WIDE ? aChunks[aAt] : signExtend(extend(int(aOne(aAt))));
        if (TYPE_B != ABSENT) term = multiplyWide(term, B_WIDE ? bChunks[bAt] : signExtend(extend(int(bOne(bAt)))));
        sum = addWide(sum, term);
    }
    return sum;
}

void main() {
    int lane = int(uint(threadIndex()) % LANES);
    uint item = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    // Spare threads repeat the last item, since all must take part in the exchange.
    ivec2 place = locateTile(min(item, p.items - 1));
    int m = place.x, n = place.y;

    uvec4 sum;
    if (TYPE_B == ABSENT && !A_WIDE) sum = sumWords(at[A] + m * p.aM, lane);
    else sum = sumProducts(at[A] + m * p.aM, at[B] + n * p.bN, lane);
    [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) {
        sum = addWide(sum, uvec4(exchange(sum.x, bit), exchange(sum.y, bit), exchange(sum.z, bit), exchange(sum.w, bit)));
    }

    if (item >= p.items || lane != 0) return;
    int to = at[OUT] + m * p.outM + n * p.outN;
    if (OUT_WIDE) outChunks[to] = sum;
    else storeOne(to, epilogue(asBits(wideToReal(sum)), at, m, n));
}
