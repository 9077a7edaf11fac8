// What the cooperative-matrix kernels share: fragment types, and the way sums leave for the epilogue.
// The build defines one of MATRIX_F16, MATRIX_BF16 and MATRIX_I8.
#if defined(MATRIX_F16)
#define Factor float16_t
#define Sum float
const int PER_CHUNK = 8;
#elif defined(MATRIX_BF16)
#define Factor bfloat16_t
#define Sum float
const int PER_CHUNK = 8;
#else
#define Factor int8_t
#define Sum int
const int PER_CHUNK = 16;
#endif

layout(constant_id = 20) const int BM = 64; // a workgroup's tile
layout(constant_id = 21) const int BN = 64;
layout(constant_id = 22) const int WM = 32; // a subgroup's
layout(constant_id = 23) const int WN = 32;
layout(constant_id = 24) const int FM = 16; // the device's fragment
layout(constant_id = 25) const int FN = 16;
layout(constant_id = 26) const int FK = 16;
layout(constant_id = 27) const int BAND = 8;
layout(constant_id = 30) const int BK = 32;
layout(constant_id = 32) const bool A_ALONG_K = true;
layout(constant_id = 33) const bool B_ALONG_K = true;
layout(constant_id = 34) const bool A_VECTOR = true; // chunks are aligned
layout(constant_id = 35) const bool B_VECTOR = true;

// A fragment must start on a cell of shared memory, so one only 8 bytes wide takes a cell for each half chunk.
const int A_SPREAD = (A_ALONG_K ? FK : FM) < PER_CHUNK ? 2 : 1, B_SPREAD = (B_ALONG_K ? FK : FN) < PER_CHUNK ? 2 : 1;

#define FragmentA coopmat<Factor, gl_ScopeSubgroup, FM, FK, gl_MatrixUseA>
#define FragmentB coopmat<Factor, gl_ScopeSubgroup, FK, FN, gl_MatrixUseB>
#define FragmentSum coopmat<Sum, gl_ScopeSubgroup, FM, FN, gl_MatrixUseAccumulator>
#define FragmentHalf coopmat<float16_t, gl_ScopeSubgroup, FM, FN, gl_MatrixUseAccumulator>
const int BY_ROWS = gl_CooperativeMatrixLayoutRowMajor, BY_COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;
const int ROWS = WM / FM, COLUMNS = WN / FN;

// Each subgroup passes one row of fragments at a time through its own part of shared memory.
// With HALF_EXIT the epilogue is only alpha and the output is f16, so half the bytes go that way.
layout(constant_id = 28) const bool HALF_EXIT = false;
const int EXIT_PITCH = HALF_EXIT ? WN / 8 + 1 : WN / 4 + 2;
const int EXIT_CELLS = THREADS / SUBGROUP * FM * EXIT_PITCH;

// firstElements returns the mask that keeps so many elements of a chunk.
uvec4 firstElements(int count) {
    uvec4 bits = uvec4(clamp(clamp(count, 0, PER_CHUNK) * (128 / PER_CHUNK) - ivec4(0, 32, 64, 96), 0, 32));
    return ~(uvec4(~0u) << bits / 2 << bits / 2);
}
