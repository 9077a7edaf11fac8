// The tiles of gemm_matrix, and the layout of its shared memory.
layout(constant_id = 20) const int BM = 64; // a workgroup's tile
layout(constant_id = 21) const int BN = 64;
layout(constant_id = 22) const int WM = 32; // a subgroup's
layout(constant_id = 23) const int WN = 32;
layout(constant_id = 27) const int BAND = 8;
layout(constant_id = 30) const int BK = 32;
layout(constant_id = 32) const bool A_ALONG_K = true;
layout(constant_id = 33) const bool B_ALONG_K = true;
layout(constant_id = 34) const int ACCESS_A = ALIGNED;
layout(constant_id = 35) const int ACCESS_B = ALIGNED;
layout(constant_id = 36) const int MOST_TILES = 1; // that a workgroup takes, along n
layout(constant_id = 37) const bool DEFER = false; // a slab's last step is multiplied while the next is stashed

const int ROWS = WM / FM, COLUMNS = WN / FN;
#define STAGE_ROWS FM

// A slab's fragments stand side by side, so that the spare cell that makes the pitch odd, and clears the
// banks of conflicts, costs only one for each line of a fragment. A fragment must start on a cell, so one
// only 8 bytes wide takes a cell for each half chunk.
#define CHUNKS_ALONG_K(alongK, access) ((alongK) != ((access) == STRIDED))
#define SPREAD(chunksAlongK, side) (((chunksAlongK) ? FK : (side)) < PER_CHUNK ? 2 : 1)
#define PITCH(chunksAlongK, side, width) ((width) * BK / PER_CHUNK * SPREAD(chunksAlongK, side) / ((chunksAlongK) ? (side) : FK) | 1)
#define SLAB_CELLS(chunksAlongK, side, width) (((chunksAlongK) ? (side) : FK) * PITCH(chunksAlongK, side, width))
const int A_CELLS = SLAB_CELLS(CHUNKS_ALONG_K(A_ALONG_K, ACCESS_A), FM, BM), B_CELLS = SLAB_CELLS(CHUNKS_ALONG_K(B_ALONG_K, ACCESS_B), FN, BN);

// With HALF_EXIT the epilogue is only alpha and the output is aligned f16, so half the bytes pass through shared memory.
layout(constant_id = 28) const bool HALF_EXIT = false;
const int RUNS_PITCH = HALF_EXIT ? WN / 8 | 1 : WN / 4 + 2;
const int EXIT_CELLS = FM * (ACCESS_OUT == ALIGNED ? THREADS / SUBGROUP * RUNS_PITCH : BM / WM * (BN / 4 + 2));

// A single slab leaves room for a second workgroup on the core, which hides the loads.
shared uvec4 cells[LARGER(A_CELLS + B_CELLS, EXIT_CELLS)];

// firstElements returns the mask that keeps so many elements of a chunk.
uvec4 firstElements(int count) {
    const int perWord = PER_CHUNK / 4;
    uvec4 mask;
    UNROLLED(w, 4) {
        mask[w] = 0;
        UNROLLED(e, perWord) if (count > w * perWord + e) mask[w] = ~0u >> 32 - 32 / perWord * (e + 1);
    }
    return mask;
}
