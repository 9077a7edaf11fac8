// One operand's path from memory to fragments. Define NAME, OPERAND, TYPE, WIDTH (of the tile), SIDE (of a fragment,
// across k), ALONG_K, ACCESS, FRAGMENT and the slab's BASE in cells, then include this.
//
// Neighbouring threads lie along k if ALONG_K, and otherwise across it. Each loads a chunk in that direction or, if STRIDED,
// gathers one in the other direction. A slab is lines of such chunks.
// Loads beyond an edge repeat the last row, whose products are never stored. Only the end of k is masked.
#define SLAB(suffix) JOIN(NAME, suffix)

const bool SLAB(ChunksAlongK) = CHUNKS_ALONG_K(ALONG_K, ACCESS);
const int SLAB(LineCount) = SLAB(ChunksAlongK) ? WIDTH : BK, SLAB(PerLine) = (SLAB(ChunksAlongK) ? BK : WIDTH) / PER_CHUNK;
const int SLAB(Spread) = SPREAD(SLAB(ChunksAlongK), SIDE), SLAB(Pitch) = PITCH(SLAB(ChunksAlongK), SIDE, WIDTH);
const int SLAB(Near) = ACCESS == STRIDED ? SLAB(LineCount) : SLAB(PerLine), SLAB(Far) = ACCESS == STRIDED ? SLAB(PerLine) : SLAB(LineCount);
const int SLAB(Loads) = DEALT_COUNT(SLAB(Near), SLAB(Far));
const int SLAB(Stacked) = SLAB(ChunksAlongK) ? SIDE : FK; // the lines of a fragment

// Words stay as they were loaded until they are stashed, so that nothing waits for them sooner.
uint SLAB(Held)[SLAB(Loads)][ACCESS == ALIGNED ? 4 : ACCESS == SHIFTED ? 6 : PER_CHUNK];
int SLAB(Lines)[SLAB(Loads)][ACCESS == STRIDED && ALONG_K ? PER_CHUNK : 1];
int SLAB(First); // the tile's first line, of the workgroup's

// The (x, k) at which a chunk starts, given as deal.glsl counts them.
ivec2 SLAB(Coordinates)(ivec2 dealt) {
    ivec2 inLines = ACCESS == STRIDED ? dealt : dealt.yx;
    inLines.y *= PER_CHUNK;
    return SLAB(ChunksAlongK) ? inLines : inLines.yx;
}

ivec2 SLAB(FirstDealt)() {
    ivec2 dealt = firstDealt(SLAB(Near));
    // Eight threads store together. Where that covers two lines, lines four apart use different banks.
    if (ACCESS != STRIDED && DEALT_LANES(SLAB(Near)) == 4 && THREADS % 32 == 0) dealt.y = dealt.y & ~7 | (dealt.y & 1) << 2 | dealt.y >> 1 & 3;
    return dealt;
}

// The (x, k) of this thread's i-th chunk. If it has none, that is another's.
ivec2 SLAB(Place)(int i) {
    ivec2 dealt = SLAB(FirstDealt)() + dealtStep(i, SLAB(Near));
    if (!dealtToAll(i, SLAB(Near), SLAB(Far))) dealt.y = min(dealt.y, SLAB(Far) - 1);
    return SLAB(Coordinates)(dealt);
}

// The cell of an (x, k), from BASE.
int SLAB(Cell)(ivec2 place) {
    uint line = SLAB(ChunksAlongK) ? place.x : place.y, along = SLAB(ChunksAlongK) ? place.y : place.x;
    return int(line % SLAB(Stacked) * SLAB(Pitch) + line / SLAB(Stacked) * SLAB(PerLine) * SLAB(Spread) + along * SLAB(Spread) / PER_CHUNK);
}

int SLAB(CellOfChunk)(int i) {
    const int lines = ACCESS == STRIDED ? DEALT_LANES(SLAB(Near)) : DEALT_LINES(SLAB(Near));
    if (lines % SLAB(Stacked) != 0 && SLAB(Stacked) % lines != 0) return SLAB(Cell)(SLAB(Place)(i)); // lines carry into the next fragment
    return SLAB(Cell)(SLAB(Coordinates)(SLAB(FirstDealt)())) + SLAB(Cell)(SLAB(Coordinates)(dealtStep(i, SLAB(Near))));
}

// The line from which a chunk is loaded. One that lies across k stays whole.
int SLAB(Source)(int i) {
    int x = SLAB(First) + SLAB(Place)(i).x;
    return ALONG_K || ACCESS == STRIDED ? x : min(x, (lineCount(OPERAND) - 1) & -PER_CHUNK);
}

void SLAB(Start)(int first) {
    SLAB(First) = first;
    UNROLLED(i, SLAB(Loads)) UNROLLED(e, SLAB(Lines)[0].length()) SLAB(Lines)[i][e] = lineAt(OPERAND, SLAB(Source)(i) + e);
}

// The k from which a chunk that is in one piece is loaded, and its position.
int SLAB(Term)(int i, int k0, bool ragged) {
    int k = k0 + SLAB(Place)(i).y;
    return ragged ? min(k, ALONG_K ? (p.k - 1) & -PER_CHUNK : p.k - 1) : k;
}
int SLAB(Position)(int i, int k) { return SLAB(Lines)[i][0] + (ALONG_K && SUM_RANK == 0 ? TERM_ORDER(k) : termAt(OPERAND, k)); }

void SLAB(Fetch)(int k0, bool ragged) {
    const int perWord = PER_CHUNK / 4, words = SLAB(Held)[0].length();
    UNROLLED(i, SLAB(Loads)) {
        int k = SLAB(Term)(i, k0, ragged), first = SLAB(Position)(i, k);
        if (ACCESS == ALIGNED) {
            uvec4 chunk = SLAB(Chunks)[uint(first) / PER_CHUNK];
            UNROLLED(w, 4) SLAB(Held)[i][w] = chunk[w];
        } else if (ACCESS == SHIFTED) {
            // A whole slab along k is never the last, so an element follows each of its chunks.
            bool mayPassEnd = ragged || !ALONG_K || SUM_RANK > 0;
            int valid = min(ALONG_K ? p.k - k : lineCount(OPERAND) - SLAB(Source)(i), PER_CHUNK);
            uint pair = uint(first) / (2 * perWord), end = uint(first + valid - 1) / (2 * perWord);
            UNROLLED(n, 3) {
                uvec2 loaded = SLAB(Pairs)[mayPassEnd && n > 0 ? min(pair + n, end) : pair + n];
                UNROLLED(w, 2) SLAB(Held)[i][(2 * n + w) % words] = loaded[w];
            }
        } else {
            UNROLLED(e, words) {
                int term = k0 + SLAB(Place)(i).y + (ALONG_K ? 0 : e), line = SLAB(Lines)[i][e % SLAB(Lines)[0].length()];
                SLAB(Held)[i][e] = SLAB(Raw)(line + termAt(OPERAND, ragged ? min(term, p.k - 1) : term));
            }
        }
    }
}

// The chunk that was fetched.
uvec4 SLAB(Fetched)(int i, int k0, bool ragged) {
    const int perWord = PER_CHUNK / 4, bits = 32 / perWord, words = SLAB(Held)[0].length();
    // Slabs along k are whole chunks apart, so each is shifted as the first is.
    const bool asFirst = ALONG_K && SUM_RANK == 0;
    uint first = SLAB(Position)(i, SLAB(Term)(i, asFirst ? 0 : k0, ragged && !asFirst)), shift = first % perWord * bits;
    uint held[5];
    UNROLLED(w, 5) held[w] = (first & perWord) != 0 ? SLAB(Held)[i][(w + 1) % words] : SLAB(Held)[i][w % words];
    uvec4 chunk;
    UNROLLED(w, 4) {
        if (ACCESS == ALIGNED) {
            chunk[w] = SLAB(Held)[i][w];
        } else if (ACCESS == SHIFTED) {
            uint low = held[w], high = held[w + 1];
            chunk[w] = perWord == 2 ? (shift == 0 ? low : low >> 16 | high << 16) : low >> shift | high << 1 << (31 - shift);
        } else {
            uvec4 raw;
            UNROLLED(e, 4) raw[e] = SLAB(Held)[i][(w * perWord + e) % words];
            chunk[w] = packQuad(4 / perWord, raw).x;
        }
    }
    return chunk;
}

void SLAB(Stash)(int k0, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        uvec4 chunk = SLAB(Fetched)(i, k0, ragged);
        if (TYPE == U8) chunk ^= 0x80808080u; // to i8; the zero point moves with it
        int terms = p.k - k0 - place.y;
        if (ragged) chunk &= firstElements(SLAB(ChunksAlongK) ? terms : terms > 0 ? PER_CHUNK : 0);
        int cell = BASE + SLAB(CellOfChunk)(i);
        if (dealtToAll(i, SLAB(Near), SLAB(Far)) || SLAB(FirstDealt)().y + dealtStep(i, SLAB(Near)).y < SLAB(Far)) {
            cells[cell] = chunk;
            if (SLAB(Spread) == 2) cells[cell + 1] = chunk.zwxy;
        }
    }
}

// The fragment at part + x, for a step of k. part alone differs between subgroups.
FRAGMENT SLAB(Fragment)(int part, int x, int step) {
    int cell = BASE + SLAB(Cell)(ivec2(part, 0)) + SLAB(Cell)(ivec2(x, 0)) + step * SLAB(Cell)(ivec2(0, FK));
    FRAGMENT fragment;
    if (SLAB(ChunksAlongK) == (OPERAND == A)) coopMatLoad(fragment, cells, cell, SLAB(Pitch), BY_ROWS);
    else coopMatLoad(fragment, cells, cell, SLAB(Pitch), BY_COLUMNS);
    return fragment;
}

#undef SLAB
#undef NAME
#undef OPERAND
#undef TYPE
#undef WIDTH
#undef SIDE
#undef ALONG_K
#undef ACCESS
#undef BASE
#undef FRAGMENT
