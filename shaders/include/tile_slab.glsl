// One operand's path from memory to shared memory in gemm_tile. Define NAME, OPERAND, WIDTH
// (of the tile), EXTENT (of the matrix), STRIDE_X, STRIDE_K, ALONG_K and VECTOR, then include this.
//
// Loads beyond an edge repeat the last row, whose products are never stored. Only the end of k is masked.
#define SLAB(suffix) JOIN(NAME, suffix)

// The spare quad moves each k to other banks, for the stores that transpose.
const int SLAB(Pitch) = WIDTH / 4 + (ALONG_K ? 1 : 0);
const int SLAB(Count) = WIDTH * BK / 4;
const int SLAB(Loads) = CEIL_DIV(SLAB(Count), THREADS);
shared uvec4 SLAB(Slab)[2 * BK * SLAB(Pitch)];
uvec4 SLAB(Held)[SLAB(Loads)];
int SLAB(Line)[SLAB(Loads)];

// The (x, k) of the first element of this thread's i-th quad.
ivec2 SLAB(Place)(int i) {
    uint quad = gl_LocalInvocationIndex + i * THREADS;
    if (SLAB(Count) % THREADS != 0) quad = min(quad, SLAB(Count) - 1);
    return ALONG_K ? ivec2(quad / (BK / 4), quad % (BK / 4) * 4) : ivec2(quad % (WIDTH / 4) * 4, quad / (WIDTH / 4));
}

void SLAB(Start)(int x0) {
    UNROLLED(i, SLAB(Loads)) {
        int x = x0 + SLAB(Place)(i).x;
        if (ALONG_K) SLAB(Line)[i] = at[OPERAND] + min(x, EXTENT - 1) * STRIDE_X;
        else SLAB(Line)[i] = VECTOR ? at[OPERAND] + min(x, (EXTENT - 1) & ~3) : x;
    }
}

void SLAB(Fetch)(int k0, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        int k = k0 + SLAB(Place)(i).y, line = SLAB(Line)[i], last = p.k - 1;
        if (ragged) k = min(k, ALONG_K ? last & ~3 : last);
        if (ALONG_K) SLAB(Held)[i] = VECTOR ? SLAB(Quad)(line + k) : SLAB(Gather)(line + k * STRIDE_K, STRIDE_K, 0, ragged ? last - k : 3);
        else if (VECTOR) SLAB(Held)[i] = SLAB(Quad)(line + k * STRIDE_K);
        else SLAB(Held)[i] = SLAB(Gather)(at[OPERAND] + k * STRIDE_K, STRIDE_X, line, EXTENT - 1);
    }
}

void SLAB(Stash)(int k0, int stage, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        uvec4 quad = SLAB(Factor)(SLAB(Held)[i]);
        // Element by element, since lavapipe 22 miscomputes a choice between constant vectors by a specialization constant.
        UNROLLED(e, 4) if (ragged && k0 + place.y + (ALONG_K ? e : 0) >= p.k) quad[e] = 0;
        int cell = (stage * BK + place.y) * SLAB(Pitch) + (place.x >> 2);
        if (SLAB(Count) % THREADS == 0 || gl_LocalInvocationIndex + i * THREADS < SLAB(Count)) {
            if (ALONG_K) {
                UNROLLED(e, 4) SLAB(Slab)[cell + e * SLAB(Pitch)][place.x & 3] = quad[e];
            } else {
                SLAB(Slab)[cell] = quad;
            }
        }
    }
}

#undef SLAB
#undef NAME
#undef OPERAND
#undef WIDTH
#undef EXTENT
#undef STRIDE_X
#undef STRIDE_K
#undef ALONG_K
#undef VECTOR
