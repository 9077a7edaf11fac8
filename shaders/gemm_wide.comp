// An integer product whose sums may pass i32, and must not wrap. LANES threads share each sum, of 128 bits.
// A wide operand, or output, is a partial sum: 16 bytes, lowest word first.
#version 450
#extension GL_GOOGLE_include_directive : require
#define EXCHANGE
#include "include/product.glsl"
#include "include/lanes.glsl"
#include "include/wide.glsl"

layout(constant_id = 20) const int LANES = 32;
layout(constant_id = 21) const bool A_WIDE = false;
layout(constant_id = 22) const bool B_WIDE = false;
layout(constant_id = 23) const bool OUT_WIDE = false;

uvec4 multiplyWide(uvec4 x, uvec4 y) {
    uvec4 sum = uvec4(0), high, low;
    UNROLLED(i, 4) {
        umulExtended(x, uvec4(y[i]), high, low);
        sum = addWide(addWide(sum, low), uvec4(0, high.xyz));
        x = uvec4(0, x.xyz);
    }
    return sum;
}

uvec4 sumProducts(int row, int column, int lane) {
    uvec4 sum = uvec4(0);
    for (int k = lane; k < p.k; k += LANES) {
        int aAt = row + k * p.aK, bAt = column + k * p.bK;
        uvec4 a = A_WIDE ? aChunks[aAt] : toWide(int(aOne(aAt)));
        uvec4 b = B_WIDE ? bChunks[bAt] : toWide(int(bOne(bAt)));
        sum = addWide(sum, multiplyWide(a, b));
    }
    return sum;
}

void main() {
    int lane = int(uint(threadIndex()) % LANES);
    uint item = groupIndex() * (THREADS / LANES) + uint(threadIndex()) / LANES;
    // Spare threads repeat the last item, since all must take part in the exchange.
    ivec2 place = locateTile(min(item, p.items - 1));
    int m = place.x, n = place.y;

    uvec4 sum = sumProducts(at[A] + m * p.aM, at[B] + n * p.bN, lane);
    [[unroll]] for (int bit = 1; bit < LANES; bit *= 2) {
        sum = addWide(sum, uvec4(exchange(sum.x, bit), exchange(sum.y, bit), exchange(sum.z, bit), exchange(sum.w, bit)));
    }

    if (item >= p.items || lane != 0) return;
    int to = at[OUT] + m * p.outM + n * p.outN;
    if (OUT_WIDE) outChunks[to] = sum;
    else storeOne(to, epilogue(asBits(wideToReal(sum)), at, m, n));
}
