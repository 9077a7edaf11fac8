// An elementwise operation whose inputs do not all share the output's fastest axis.
// Axis 0 is the output's fastest (x) and axis 1 is theirs (y); both count tiles.
// Such an input is read along y into shared memory, and from there along x.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"

layout(constant_id = 20) const int TX = 64;
layout(constant_id = 21) const int TY = 64;
layout(constant_id = 22) const bool TURN_A = false; // then ACCESS_A holds along y
layout(constant_id = 23) const bool TURN_B = true;

// An odd pitch, and one more word after every 32, keep both directions clear of bank conflicts.
const int PITCH = (TX + TX / 32) | 1;
shared uint aTile[TURN_A ? TY * PITCH : 1];
shared uint bTile[TURN_B ? TY * PITCH : 1];
int cell(int x, int y) { return y * PITCH + x + (x >> 5); }

const int TURNS = TX * TY / RUN / THREADS;

// The (x, y) at which this thread's run starts, when runs lie along x or along y.
ivec2 runAlongX(int turn) {
    uint run = gl_LocalInvocationIndex + turn * THREADS;
    return ivec2(run % (TX / RUN) * RUN, run / (TX / RUN));
}
ivec2 runAlongY(int turn) {
    uint run = gl_LocalInvocationIndex + turn * THREADS;
    return ivec2(run / (TY / RUN), run % (TY / RUN) * RUN);
}

// source returns a run's position, stride and length. A run beyond the edge repeats the last one.
ivec3 source(int operand, bool turned, int turn, int base, ivec2 size) {
    ivec2 place = turned ? min(runAlongY(turn), ivec2(size.x - 1, (size.y - 1) & -RUN)) : min(runAlongX(turn), ivec2((size.x - 1) & -RUN, size.y - 1));
    int along = int(turned);
    return ivec3(base + place.x * axisStride(0, operand) + place.y * axisStride(1, operand), axisStride(along, operand), min(RUN, size[along] - place[along]));
}

void main() {
    uint item = groupIndex();
    if (item >= p.items) return;
    int at[MAX_OPERANDS] = int[](p.outAt, p.aAt, p.bAt, 0, 0, 0);
    int x0 = peel(0, item) * TX, y0 = peel(1, item) * TY;
    advance(0, x0, at);
    advance(1, y0, at);
    locate(2, item, at);
    ivec2 size = ivec2(p.width - x0, p.height - y0);

    uvec4 a[TURNS][QUADS], b[TURNS][QUADS];
    UNROLLED(turn, TURNS) {
        ivec3 fromA = source(A, TURN_A, turn, at[A], size), fromB = source(B, TURN_B, turn, at[B], size);
        if (TYPE_A != ABSENT) aRun(ACCESS_A, fromA.x, fromA.y, fromA.z, a[turn]);
        if (TYPE_B != ABSENT) bRun(ACCESS_B, fromB.x, fromB.y, fromB.z, b[turn]);
    }
    UNROLLED(turn, TURNS) {
        ivec2 place = runAlongY(turn);
        UNROLLED(e, RUN) {
            if (TURN_A) aTile[cell(place.x, place.y + e)] = a[turn][e / 4][e % 4];
            if (TURN_B) bTile[cell(place.x, place.y + e)] = b[turn][e / 4][e % 4];
        }
    }
    barrier();
    UNROLLED(turn, TURNS) {
        ivec2 place = runAlongX(turn);
        UNROLLED(e, RUN) {
            if (TURN_A) a[turn][e / 4][e % 4] = aTile[cell(place.x, place.y) + e];
            if (TURN_B) b[turn][e / 4][e % 4] = bTile[cell(place.x, place.y) + e];
        }
        applyRun(a[turn], b[turn]);
        if (place.x < size.x && place.y < size.y) {
            int to = at[OUT] + place.x * axisStride(0, OUT) + place.y * axisStride(1, OUT);
            storeRun(ACCESS_OUT, to, axisStride(0, OUT), min(RUN, size.x - place.x), a[turn]);
        }
    }
}
