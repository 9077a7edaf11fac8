// One operand's path from memory to fragments. Define NAME, OPERAND, TYPE, WIDTH
// (of the tile), EXTENT (of the matrix), STRIDE_X, STRIDE_K, ALONG_K, VECTOR, FRAGMENT, and the slab's
// BASE, PITCH and SPREAD in cells, then include this.
//
// A slab keeps the orientation that it has in memory. Loads beyond an edge repeat
// the last row, whose products are never stored. Only the end of k is masked.
#define SLAB(suffix) JOIN(NAME, suffix)

const int SLAB(PerLine) = (ALONG_K ? BK : WIDTH) / PER_CHUNK;
const int SLAB(Count) = WIDTH * BK / PER_CHUNK;
const int SLAB(Loads) = CEIL_DIV(SLAB(Count), THREADS);
uvec4 SLAB(Held)[SLAB(Loads)];
int SLAB(Line)[SLAB(Loads)];

// The line, and the chunk in it, of this thread's i-th load.
ivec2 SLAB(Place)(int i) {
    uint chunk = threadIndex() + i * THREADS;
    if (SLAB(Count) % THREADS != 0) chunk = min(chunk, SLAB(Count) - 1);
    uint line = chunk / SLAB(PerLine);
    // Eight threads store together. Where that covers two lines, lines four apart use different banks.
    if (SLAB(PerLine) == 4) line = line & ~7u | (line & 1) << 2 | line >> 1 & 3;
    return ivec2(line, chunk % SLAB(PerLine));
}

void SLAB(Start)(int x0) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        SLAB(Line)[i] = ALONG_K ? min(x0 + place.x, EXTENT - 1) * STRIDE_X : min(x0 + place.y * PER_CHUNK, (EXTENT - 1) & -PER_CHUNK);
    }
}

void SLAB(Fetch)(int k0, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        int k = k0 + (ALONG_K ? place.y * PER_CHUNK : place.x);
        if (ragged) k = min(k, ALONG_K ? (p.k - 1) & -PER_CHUNK : p.k - 1);
        int line = at[OPERAND] + (ALONG_K ? SLAB(Line)[i] : k * STRIDE_K);
        SLAB(Held)[i] = SLAB(Chunk)(VECTOR, line + (ALONG_K ? k : SLAB(Line)[i]), line + (ALONG_K ? p.k : EXTENT) - 1);
    }
}

void SLAB(Stash)(int k0, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        uvec4 chunk = SLAB(Held)[i];
        if (TYPE == U8) chunk ^= 0x80808080u; // to i8; the zero point moves with it
        if (ragged) chunk &= firstElements(ALONG_K ? p.k - k0 - place.y * PER_CHUNK : k0 + place.x < p.k ? PER_CHUNK : 0);
        int cell = BASE + place.x * PITCH + place.y * SPREAD;
        if (SLAB(Count) % THREADS == 0 || threadIndex() + i * THREADS < SLAB(Count)) {
            cells[cell] = chunk;
            if (SPREAD == 2) cells[cell + 1] = chunk.zwxy;
        }
    }
}

// The fragment at (x, k) of the slab.
FRAGMENT SLAB(Fragment)(int x, int k) {
    int cell = BASE + (ALONG_K ? x : k) * PITCH + int(uint(ALONG_K ? k : x) * SPREAD / PER_CHUNK);
    FRAGMENT fragment;
    if (ALONG_K == (OPERAND == A)) coopMatLoad(fragment, cells, cell, PITCH, BY_ROWS);
    else coopMatLoad(fragment, cells, cell, PITCH, BY_COLUMNS);
    return fragment;
}

#undef SLAB
#undef NAME
#undef OPERAND
#undef TYPE
#undef WIDTH
#undef EXTENT
#undef STRIDE_X
#undef STRIDE_K
#undef ALONG_K
#undef VECTOR
#undef BASE
#undef PITCH
#undef SPREAD
#undef FRAGMENT
