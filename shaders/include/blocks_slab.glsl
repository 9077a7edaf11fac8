// Fetches the units of a slab of B, whose positions count bytes. The includer stashes them.
#define WORDS bWords
#define CHUNKS bChunks
#include "blocks.glsl"

const int LINE_UNITS = BK / UNIT, B_LOADS = DEALT_COUNT(LINE_UNITS, BN);
Packed bHeld[B_LOADS];
int bLines[B_LOADS];

// The unit and the line of this thread's i-th load.
ivec2 bPlace(int i) {
    ivec2 dealt = firstDealt(LINE_UNITS);
    // Eight threads store together. Two units of four lines use different banks.
    if (LINE_UNITS > 2 && DEALT_LANES(LINE_UNITS) == LINE_UNITS && THREADS % (4 * LINE_UNITS) == 0) {
        uint thread = gl_LocalInvocationIndex;
        dealt = ivec2(thread % 2 + thread / 8 * 2 % LINE_UNITS, thread / 2 % 4 + thread / (4 * LINE_UNITS) * 4);
    }
    return dealt + dealtStep(i, LINE_UNITS);
}

bool bHas(int i) { return dealtToAll(i, LINE_UNITS, BN) || bPlace(i).y < BN; }

// Past the end of k it repeats the last unit, which meets zeros in A.
uint bUnitNumber(int i, int k0, bool ragged) {
    uint unit = uint(k0) / UNIT + bPlace(i).x;
    return ragged ? min(unit, uint(p.k) / UNIT - 1) : unit;
}

void bStart() { UNROLLED(i, B_LOADS) bLines[i] = lineAt(B, min(bPlace(i).y, BN - 1)); }
void bStart(int first) { bStart(); }
void bFetch(int k0, bool ragged) { UNROLLED(i, B_LOADS) bHeld[i] = fetchUnit(bLines[i], bUnitNumber(i, k0, ragged)); }
Unit bFetched(int i, int k0, bool ragged) { return unpackUnit(bHeld[i], bLines[i], bUnitNumber(i, k0, ragged)); }
