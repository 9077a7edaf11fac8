// The tile of a kernel on cooperative matrices, and the layout of its slabs in shared memory.
layout(constant_id = 20) const int BM = 64; // a workgroup's tile
layout(constant_id = 21) const int BN = 64;
layout(constant_id = 27) const int BAND = 8;
layout(constant_id = 30) const int BK = 32;
layout(constant_id = 32) const bool A_ALONG_K = true;
layout(constant_id = 33) const bool B_ALONG_K = true;
layout(constant_id = 34) const int ACCESS_A = ALIGNED;
layout(constant_id = 35) const int ACCESS_B = ALIGNED;

// A slab's fragments stand side by side, so that the spare cell that makes the pitch odd, and clears the
// banks of conflicts, costs only one for each line of a fragment. A fragment must start on a cell, so one
// only 8 bytes wide takes a cell for each half chunk.
#define CHUNKS_ALONG_K(alongK, access) ((alongK) != ((access) == STRIDED))
#define SPREAD(chunksAlongK, side) (((chunksAlongK) ? FK : (side)) < PER_CHUNK ? 2 : 1)
#define PITCH(chunksAlongK, side, width) ((width) * BK / PER_CHUNK * SPREAD(chunksAlongK, side) / ((chunksAlongK) ? (side) : FK) | 1)
#define SLAB_CELLS(chunksAlongK, side, width) (((chunksAlongK) ? (side) : FK) * PITCH(chunksAlongK, side, width))
const int A_CELLS = SLAB_CELLS(CHUNKS_ALONG_K(A_ALONG_K, ACCESS_A), FM, BM), B_CELLS = SLAB_CELLS(CHUNKS_ALONG_K(B_ALONG_K, ACCESS_B), FN, BN);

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
