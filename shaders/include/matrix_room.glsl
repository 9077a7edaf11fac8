// A subgroup's share of a product on cooperative matrices, and the workgroup's shared memory.
layout(constant_id = 22) const int WM = 32; // a subgroup's tile
layout(constant_id = 23) const int WN = 32;
layout(constant_id = 37) const bool DEFER = false; // a slab's last step is multiplied while the next is stashed
const int ROWS = WM / FM, COLUMNS = WN / FN, MOST_TILES = 1, B_BASE = A_CELLS;
#define STAGE_ROWS FM

// With HALF_EXIT the epilogue is only alpha and the output is aligned f16, so half the bytes pass through shared memory.
// It needs the HALF_SUMS build: where a device has no sums of f16, a module may not even declare them.
layout(constant_id = 28) const bool HALF_EXIT = false;
const int RUNS_PITCH = HALF_EXIT ? WN / 8 | 1 : WN / 4 + 2;
const int EXIT_CELLS = FM * (ACCESS_OUT == ALIGNED ? THREADS / SUBGROUP * RUNS_PITCH : BM / WM * (BN / 4 + 2));

// A single slab leaves room for a second workgroup on the core, which hides the loads.
shared uvec4 cells[LARGER(A_CELLS + B_CELLS, EXIT_CELLS)];

#include "tile_lines.glsl"
#include "tile_stage.glsl"
