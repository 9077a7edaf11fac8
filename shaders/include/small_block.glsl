// One operand's block of matrices in gemm_small. Define NAME, OPERAND, SIZE (elements in a matrix),
// WIDTH (its columns), STRIDE_ROW, STRIDE_COLUMN and DENSE, then include this.
#define BLOCK(suffix) JOIN(NAME, suffix)

// A dense block may start up to three elements into its first quad.
const int BLOCK(Quads) = DENSE ? CEIL_DIV(ITEMS * SIZE + 3, 4) : CEIL_DIV(SIZE, 4);
const int BLOCK(Loads) = CEIL_DIV(BLOCK(Quads), THREADS);
shared uint BLOCK(Block)[PADDED(4 * BLOCK(Quads))];
uvec4 BLOCK(Held)[BLOCK(Loads)];

void BLOCK(Fetch)(int count) {
    UNROLLED(i, BLOCK(Loads)) {
        int first = 4 * (int(gl_LocalInvocationIndex) + i * THREADS), start = at[OPERAND];
        if (DENSE) {
            BLOCK(Held)[i] = BLOCK(Quad)(min(start + first, start + count * SIZE - 1) & ~3);
        } else if (first < SIZE) {
            UNROLLED(e, 4) {
                uint element = min(first + e, SIZE - 1);
                BLOCK(Held)[i][e] = BLOCK(One)(start + int(element / WIDTH) * STRIDE_ROW + int(element % WIDTH) * STRIDE_COLUMN);
            }
        }
    }
}

void BLOCK(Stash)() {
    UNROLLED(i, BLOCK(Loads)) {
        uint quad = gl_LocalInvocationIndex + i * THREADS;
        uvec4 values = BLOCK(Factor)(BLOCK(Held)[i]);
        if (quad < BLOCK(Quads)) UNROLLED(e, 4) BLOCK(Block)[PADDED(4 * quad) + e] = values[e];
    }
}

uint BLOCK(Element)(uint item, uint element) {
    uint i = DENSE ? (at[OPERAND] & 3) + item * SIZE + element : element;
    return BLOCK(Block)[PADDED(i)];
}

#undef BLOCK
#undef NAME
#undef OPERAND
#undef SIZE
#undef WIDTH
#undef STRIDE_ROW
#undef STRIDE_COLUMN
#undef DENSE
