// An elementwise operation whose inputs lie in another order than the output, with axes of any length. It takes two inputs.
//
// A workgroup takes a box of up to BOX_RANK axes, two of which, x and y, may be cut from longer ones. It walks the box twice:
// in a turned input's order, to read that into shared memory, and in the output's order. In each walk, neighbouring
// threads take neighbouring elements, and then all take STEPS steps along one axis.
//
// Finding the elements costs more than moving them, so a workgroup takes several boxes in turn, along one axis.
// The axis table counts those series. Its two further columns give a box's first x and first y.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "include/arithmetic.glsl"

layout(constant_id = 20) const int STEPS = 8;
layout(constant_id = 21) const int CELLS = 2048; // of shared memory for each turned input
layout(constant_id = 22) const bool TURN_A = false;
layout(constant_id = 23) const bool TURN_B = true;

const int BOX_RANK = 4, FIRST_X = 3, FIRST_Y = 4;

// The walks follow the axis table in spill.axes, as rows of (output, A, B, cell) and (coordinates, reciprocal). A thread's first
// element is Σ row i × (its index × reciprocal i >> RECIPROCAL_BITS), and the row after those is the step.
// That row holds, in place of a reciprocal, the box's last coordinate along the steps' axis, the threads in use, and the box's side.
const int WRITING = 4, READING = WRITING + 2 * (BOX_RANK + 1), RECIPROCAL_BITS = 20;
const int CELL = 3;
// Then come the way from one box of a series to the next, as (output, A, B, x) and (y, the table's axis, boxes along that, boxes in a series).
const int SERIES = READING + 2 * (BOX_RANK + 1);

// One word holds three coordinates: along x, along y, and along the steps' axis. Each is biased so that it reaches
// the top bit of its field when it leaves the box.
const int Y_SHIFT = 11, STEP_SHIFT = 22;
const uint OUTSIDE = 1u << 10 | 1u << 21 | 1u << 31, LARGEST = 0x3ffu | 0x3ffu << Y_SHIFT | 0x1ffu << STEP_SHIFT;

shared uint aCells[TURN_A ? CELLS : 1];
shared uint bCells[TURN_B ? CELLS : 1];

// walk finds a thread's elements, from the box's first. One that is outside the box repeats the one before, or the box's first.
void walk(int rows, uint lastInBox, out uvec4 places[STEPS], out bool inside[STEPS]) {
    uint thread = gl_LocalInvocationIndex;
    uvec4 step = spill.axes[rows + 2 * BOX_RANK], ofStep = spill.axes[rows + 2 * BOX_RANK + 1], place = uvec4(0);
    uint coordinates = LARGEST - lastInBox - (ofStep.y << STEP_SHIFT);
    UNROLLED(axis, BOX_RANK) {
        uvec4 more = spill.axes[rows + 2 * axis + 1];
        uint quotient = axis == 0 ? thread : thread * more.y >> RECIPROCAL_BITS;
        place += quotient * spill.axes[rows + 2 * axis];
        coordinates += quotient * more.x;
    }
    if (thread >= ofStep.z) coordinates = OUTSIDE;
    UNROLLED(i, STEPS) {
        inside[i] = (coordinates & OUTSIDE) == 0;
        if (i == 0 && !inside[i]) place = uvec4(0);
        if (i > 0) place += uint(inside[i]) * step;
        places[i] = place;
        coordinates += ofStep.x;
    }
}

uvec4 read[STEPS], written[STEPS];
bool reads[STEPS], writes[STEPS];

void moveBox(uvec3 origin) {
    uint a[STEPS], b[STEPS];
    UNROLLED(i, STEPS) {
        if (TYPE_A != ABSENT) a[i] = LOAD_ONE(1)(int(origin[A] + (TURN_A ? read[i][A] : written[i][A])));
        if (TYPE_B != ABSENT) b[i] = LOAD_ONE(2)(int(origin[B] + (TURN_B ? read[i][B] : written[i][B])));
    }
    barrier(); // the box before has left shared memory
    UNROLLED(i, STEPS) {
        if (TURN_A) aCells[read[i][CELL]] = a[i];
        if (TURN_B) bCells[read[i][CELL]] = b[i];
    }
    barrier();
    UNROLLED(i, STEPS) {
        if (TURN_A) a[i] = aCells[written[i][CELL]];
        if (TURN_B) b[i] = bCells[written[i][CELL]];
    }
    // A repeated element is stored again, which is cheaper than a branch.
    if (writes[0]) UNROLLED(i, STEPS) {
        elements[0] = a[i];
        elements[1] = b[i];
        storeOne(int(origin[OUT] + written[i][OUT]), apply());
    }
}

void main() {
    uint index = groupIndex();
    if (index >= p.items) return;
    uvec4 next = spill.axes[SERIES], series = spill.axes[SERIES + 1];
    int at[MAX_OPERANDS] = int[](p.outAt, p.aAt, p.bAt, 0, 0, 0, 0, 0, 0, 0), boxes = 0;
    EACH_AXIS(axis, 0) {
        int coordinate = peel(axis, index);
        advance(axis, coordinate, at);
        if (axis == series.y) boxes = int(min(series.z - coordinate * series.w, series.w));
    }
    uvec3 origin = uvec3(at[OUT], at[A], at[B]);
    ivec2 sides = ivec2(spill.axes[WRITING + 2 * BOX_RANK + 1].w, spill.axes[READING + 2 * BOX_RANK + 1].w);
    ivec2 left = ivec2(p.width - at[FIRST_X], p.height - at[FIRST_Y]);
    // The last box along an axis may be smaller, and then needs walks of its own.
    while (boxes > 0) {
        ivec2 size = min(left, sides);
        uint lastInBox = size.x - 1 | size.y - 1 << Y_SHIFT;
        walk(READING, lastInBox, read, reads);
        walk(WRITING, lastInBox, written, writes);
        [[dont_unroll]] do {
            moveBox(origin);
            origin += next.xyz;
            left -= ivec2(next.w, series.x);
            boxes--;
        } while (boxes > 0 && min(left, sides) == size);
    }
}
