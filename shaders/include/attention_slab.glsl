// The path of lines of q, k or v from memory to the shared array cells. Define NAME, ACCESS, a slab's LINES, the CHUNKS
// of each, the columns that EXIST, their STRIDE, the FIRST of the slab's, its BASE in cells, and LINE_AT(line), then include this.
#define SLAB(suffix) JOIN(NAME, suffix)

const int SLAB(Pitch) = CHUNKS | 1, SLAB(Loads) = CEIL_DIV(CHUNKS * LINES, THREADS);
uvec4 SLAB(Held)[SLAB(Loads)];

// The chunk and the line of this thread's i-th load.
// Where whole lines share out evenly, it is the first plus a constant, which costs no register.
ivec2 SLAB(Place)(int i) {
    const bool isEven = THREADS % CHUNKS == 0;
    uint chunk = gl_LocalInvocationIndex + (isEven ? 0 : i * THREADS);
    return ivec2(chunk % CHUNKS, chunk / CHUNKS + (isEven ? i * THREADS / CHUNKS : 0));
}

bool SLAB(IsFull)(int i) { return (i + 1) * THREADS <= CHUNKS * LINES; }

// Lines count from first. Loads beyond an edge repeat what is there.
void SLAB(Fetch)(int first) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        int column = FIRST + place.x * PER_CHUNK, line = LINE_AT(first + (SLAB(IsFull)(i) ? place.y : min(place.y, LINES - 1)));
        if (ACCESS == ALIGNED) {
            SLAB(Held)[i] = SLAB(Chunks)[uint(line + min(column, EXIST - PER_CHUNK)) / PER_CHUNK];
            continue;
        }
        UNROLLED(w, 4) {
            ivec2 pair = line + min(column + 2 * w + ivec2(0, 1), EXIST - 1) * STRIDE;
            SLAB(Held)[i][w] = bitfieldInsert(SLAB(Raw)(pair.x), SLAB(Raw)(pair.y), 16, 16);
        }
    }
}

// With zeroed, the columns that do not exist become zeros.
void SLAB(Stash)(bool zeroed) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        uvec4 chunk = SLAB(Held)[i];
        if (zeroed) UNROLLED(w, 4) {
            int left = EXIST - FIRST - place.x * PER_CHUNK - 2 * w;
            chunk[w] &= left >= 2 ? ~0u : left == 1 ? 0xffffu : 0u;
        }
        if (SLAB(IsFull)(i) || place.y < LINES) cells[BASE + place.y * SLAB(Pitch) + place.x] = chunk;
    }
}

int SLAB(Cell)(int line, int column) { return BASE + line * SLAB(Pitch) + column / PER_CHUNK; }

#undef SLAB
#undef NAME
#undef ACCESS
#undef LINES
#undef CHUNKS
#undef EXIST
#undef STRIDE
#undef FIRST
#undef BASE
#undef LINE_AT
