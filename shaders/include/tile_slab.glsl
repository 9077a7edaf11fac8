// One operand's path from memory to shared memory in gemm_tile. Define NAME, OPERAND, WIDTH
// (of the tile), ALONG_K, VECTOR and the shared array CELLS, then include this.
//
// Neighbouring threads lie along k if ALONG_K, and otherwise across it. Each loads an aligned quad in that direction
// if VECTOR, and otherwise four elements in the other direction, so that each load of a subgroup is still contiguous.
// Loads beyond an edge repeat the last line, whose products are never stored. Only the end of k is masked.
#define SLAB(suffix) JOIN(NAME, suffix)

const bool SLAB(QuadsAlongK) = ALONG_K == VECTOR;
const int SLAB(Wide) = SLAB(QuadsAlongK) ? WIDTH : WIDTH / 4, SLAB(Deep) = SLAB(QuadsAlongK) ? BK / 4 : BK; // in quads
const int SLAB(Near) = ALONG_K ? SLAB(Deep) : SLAB(Wide), SLAB(Far) = ALONG_K ? SLAB(Wide) : SLAB(Deep);
const int SLAB(Loads) = DEALT_COUNT(SLAB(Near), SLAB(Far));
uvec4 SLAB(Held)[SLAB(Loads)];
ivec4 SLAB(Lines)[SLAB(Loads)];

// The first cell of a step of k, in a stage. Threads that lie along k store to different banks.
int SLAB(Cell)(int k) {
    int spare = !ALONG_K ? 0 : VECTOR ? (k >> 2) * LARGER(32 / BK, 1) : k;
    return k * (WIDTH / 4) + spare;
}
int SLAB(Stage)(int stage) { return stage * SLAB_CELLS(WIDTH, ALONG_K); }

// The line and the k at which a quad starts, given as deal.glsl counts them.
ivec2 SLAB(Coordinates)(ivec2 dealt) {
    ivec2 place = ALONG_K ? dealt.yx : dealt;
    return SLAB(QuadsAlongK) ? ivec2(place.x, 4 * place.y) : ivec2(4 * place.x, place.y);
}

// Those of this thread's i-th quad. If it has none, that is another's.
ivec2 SLAB(Place)(int i) {
    ivec2 dealt = firstDealt(SLAB(Near)) + dealtStep(i, SLAB(Near));
    if (!dealtToAll(i, SLAB(Near), SLAB(Far))) dealt.y = min(dealt.y, SLAB(Far) - 1);
    return SLAB(Coordinates)(dealt);
}

void SLAB(Start)() {
    UNROLLED(i, SLAB(Loads)) {
        int line = SLAB(Place)(i).x;
        if (VECTOR && !ALONG_K) line = min(line, (lineCount(OPERAND) - 1) & ~3);
        SLAB(Lines)[i].x = lineAt(OPERAND, line);
        if (ALONG_K && !VECTOR) UNROLLED(e, 3) SLAB(Lines)[i][e + 1] = lineAt(OPERAND, line + e + 1);
    }
}

void SLAB(Fetch)(int k0, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        int k = k0 + SLAB(Place)(i).y, last = p.k - 1;
        if (VECTOR) {
            if (ragged) k = min(k, ALONG_K ? last & ~3 : last);
            SLAB(Held)[i] = SLAB(Quad)(SLAB(Lines)[i].x + (ALONG_K && SUM_RANK == 0 ? TERM_ORDER(k) : termAt(OPERAND, k)));
            continue;
        }
        UNROLLED(e, 4) {
            int term = ALONG_K ? k : k + e;
            SLAB(Held)[i][e] = SLAB(One)(SLAB(Lines)[i][ALONG_K ? e : 0] + termAt(OPERAND, ragged ? min(term, last) : term));
        }
    }
}

void SLAB(Stash)(int k0, int stage, bool ragged) {
    UNROLLED(i, SLAB(Loads)) {
        ivec2 place = SLAB(Place)(i);
        uvec4 quad = SLAB(Factor)(SLAB(Held)[i]);
        // Element by element, since lavapipe 22 miscomputes a choice between constant vectors by a specialization constant.
        UNROLLED(e, 4) if (ragged && k0 + place.y + (SLAB(QuadsAlongK) ? e : 0) >= p.k) quad[e] = 0;
        // Steps between a thread's quads are whole cells.
        ivec2 first = SLAB(Coordinates)(firstDealt(SLAB(Near))), step = SLAB(Coordinates)(dealtStep(i, SLAB(Near)));
        int cell = SLAB(Stage)(stage) + SLAB(Cell)(first.y) + (first.x >> 2) + (SLAB(Cell)(step.y) + step.x / 4);
        if (dealtToAll(i, SLAB(Near), SLAB(Far)) || firstDealt(SLAB(Near)).y + dealtStep(i, SLAB(Near)).y < SLAB(Far)) {
            if (SLAB(QuadsAlongK)) {
                UNROLLED(e, 4) CELLS[cell + e * (WIDTH / 4)][first.x & 3] = quad[e];
            } else {
                CELLS[cell] = quad;
            }
        }
    }
}

#undef SLAB
#undef NAME
#undef OPERAND
#undef WIDTH
#undef ALONG_K
#undef VECTOR
#undef CELLS
