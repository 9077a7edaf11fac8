// The path of lines of q, k or v from memory to the shared array cells. Define NAME, ACCESS, a slab's LINES, the CHUNKS
// of each, the columns that EXIST, their STRIDE, the FIRST of the slab's, its BASE in cells, and LINE_AT(line), then include this.
#define SLAB(suffix) JOIN(NAME, suffix)

const int SLAB(Pitch) = CHUNKS | 1, SLAB(Loads) = DEALT_COUNT(CHUNKS, LINES);
uvec4 SLAB(Held)[SLAB(Loads)];

// The chunk and the line of this thread's i-th load.
ivec2 SLAB(Place)(int i) { return firstDealt(CHUNKS) + dealtStep(i, CHUNKS); }

// Lines count from first. Loads beyond an edge repeat what is there.
void SLAB(Fetch)(int first) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        int column = FIRST + place.x * PER_CHUNK, line = LINE_AT(first + (dealtToAll(i, CHUNKS, LINES) ? place.y : min(place.y, LINES - 1)));
        if (ACCESS == ALIGNED) {
            SLAB(Held)[i] = SLAB(Chunks)[uint(line + min(column, EXIST - PER_CHUNK)) / PER_CHUNK];
            continue;
        }
        UNROLLED(w, 4) {
            ivec2 pair = line + min(column + 2 * w + ivec2(0, 1), EXIST - 1) * STRIDE;
            SLAB(Held)[i][w] = SLAB(Bits)(pair.x) | SLAB(Bits)(pair.y) << 16;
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
        if (dealtToAll(i, CHUNKS, LINES) || place.y < LINES) cells[BASE + place.y * SLAB(Pitch) + place.x] = chunk;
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
