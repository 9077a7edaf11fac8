// Deals a slab's pieces, near by far of them, to the threads. Neighbouring threads take neighbouring pieces along near.
// A thread's pieces are its first plus constants, so that their addresses cost no registers.
#define DEALT_LANES(near) SMALLER(LOWEST_BIT(near), LOWEST_BIT(THREADS))
#define DEALT_LINES(near) (THREADS / DEALT_LANES(near))
#define DEALT_COUNT(near, far) ((near) / DEALT_LANES(near) * CEIL_DIV(far, DEALT_LINES(near)))

ivec2 firstDealt(int near) { return ivec2(gl_LocalInvocationIndex % DEALT_LANES(near), gl_LocalInvocationIndex / DEALT_LANES(near)); }

// dealtStep returns how far a thread's i-th piece is from its first.
ivec2 dealtStep(int i, int near) {
    int passes = near / DEALT_LANES(near);
    return ivec2(i % passes * DEALT_LANES(near), i / passes * DEALT_LINES(near));
}

// dealtToAll reports whether every thread has an i-th piece.
bool dealtToAll(int i, int near, int far) { return dealtStep(i, near).y + DEALT_LINES(near) <= far; }
