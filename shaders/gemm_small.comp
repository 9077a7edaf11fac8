// Many tiny products to a workgroup. Axis 0 holds p.m matrices, which follow one another without
// gaps in the output and in each DENSE operand; any other operand is one matrix shared by all.
// Whole blocks pass through shared memory, so memory sees only aligned quads, whatever the sizes.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/product.glsl"

layout(constant_id = 20) const int M = 3;
layout(constant_id = 21) const int N = 3;
layout(constant_id = 22) const int K = 3;
layout(constant_id = 23) const bool A_DENSE = true;
layout(constant_id = 24) const bool B_DENSE = true;
layout(constant_id = 25) const bool A_TRANSPOSED = false;
layout(constant_id = 26) const bool B_TRANSPOSED = false;
layout(constant_id = 27) const int ITEMS = 64; // matrices in a workgroup
layout(constant_id = 28) const int TM = 1;     // a thread's tile
layout(constant_id = 29) const int TN = 3;

// A spare word after every 32 spreads strides that are powers of two over the banks.
layout(constant_id = 30) const int PAD_WORDS = 1;
#define PADDED(i) ((i) + (i) / 32 * PAD_WORDS)

#define NAME a
#define OPERAND A
#define SIZE (M * K)
#define WIDTH K
#define STRIDE_ROW p.aM
#define STRIDE_COLUMN p.aK
#define DENSE A_DENSE
#include "include/small_block.glsl"
#define NAME b
#define OPERAND B
#define SIZE (K * N)
#define WIDTH N
#define STRIDE_ROW p.bK
#define STRIDE_COLUMN p.bN
#define DENSE B_DENSE
#include "include/small_block.glsl"

const int OUT_QUADS = CEIL_DIV(ITEMS * M * N + 3, 4), TILES_N = CEIL_DIV(N, TN), TILES = CEIL_DIV(M, TM) * TILES_N;
shared uint outBlock[PADDED(4 * OUT_QUADS)];

int aPlace(int m, int k) { return A_TRANSPOSED ? k * M + m : m * K + k; }
int bPlace(int k, int n) { return B_TRANSPOSED ? n * K + k : k * N + n; }

// emitQuad finishes and stores an aligned quad of sums, which starts at element first of the
// output's total from at[OUT]. Elements before 0 or beyond the total are left alone.
void emitQuad(int first, int total, uvec4 sums) {
    UNROLLED(e, 4) {
        uint element = clamp(first + e, 0, total - 1);
        int base[MAX_OPERANDS] = at;
        advance(0, int(element / (M * N)), base);
        sums[e] = epilogue(sums[e], base, int(element / N % M), int(element % N));
    }
    if (first >= 0 && first + 4 <= total) storeQuad(at[OUT] + first, sums);
    else UNROLLED(e, 4) if (uint(first + e) < total) storeOne(at[OUT] + first + e, sums[e]);
}

void multiply(uint item, uint m, uint n) {
    uint sums[TM][TN], b[TN];
    UNROLLED(i, TM) UNROLLED(j, TN) sums[i][j] = 0;
    UNROLLED(k, K) {
        UNROLLED(j, TN) {
            uint column = N % TN == 0 ? n + j : min(n + j, N - 1);
            b[j] = bElement(item, bPlace(k, int(column)));
        }
        UNROLLED(i, TM) {
            uint row = M % TM == 0 ? m + i : min(m + i, M - 1), a = aElement(item, aPlace(int(row), k));
            UNROLLED(j, TN) sums[i][j] = addProduct(sums[i][j], a, b[j]);
        }
    }
    UNROLLED(i, TM) UNROLLED(j, TN) {
        uint place = (at[OUT] & 3) + (item * M + m + i) * N + n + j;
        if ((M % TM == 0 || m + i < M) && (N % TN == 0 || n + j < N)) outBlock[PADDED(place)] = sums[i][j];
    }
}

void main() {
    uint group = groupIndex();
    if (group >= p.items) return;
    int first = peel(0, group) * ITEMS, count = min(ITEMS, p.m - first);
    locateBatch(1, group);
    advance(0, first, at);

    aFetch(count);
    bFetch(count);
    aStash();
    bStash();
    barrier();
    for (uint tile = gl_LocalInvocationIndex; tile < count * TILES; tile += THREADS) {
        multiply(tile / TILES, tile % TILES / TILES_N * TM, tile % TILES_N * TN);
    }
    barrier();
    UNROLLED(i, CEIL_DIV(OUT_QUADS, THREADS)) {
        uint quad = gl_LocalInvocationIndex + i * THREADS, cell = PADDED(4 * quad);
        int start = 4 * int(quad) - (at[OUT] & 3);
        if (start < count * M * N) emitQuad(start, count * M * N, uvec4(outBlock[cell], outBlock[cell + 1], outBlock[cell + 2], outBlock[cell + 3]));
    }
}
