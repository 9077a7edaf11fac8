// The types of cooperative matrices.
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

layout(constant_id = 24) const int FM = 16; // the device's fragment
layout(constant_id = 25) const int FN = 16;
layout(constant_id = 26) const int FK = 16;

#define FragmentA coopmat<Factor, gl_ScopeSubgroup, FM, FK, gl_MatrixUseA>
#define FragmentB coopmat<Factor, gl_ScopeSubgroup, FK, FN, gl_MatrixUseB>
#define FragmentSum coopmat<Sum, gl_ScopeSubgroup, FM, FN, gl_MatrixUseAccumulator>
#define FragmentHalf coopmat<float16_t, gl_ScopeSubgroup, FM, FN, gl_MatrixUseAccumulator>
const int BY_ROWS = gl_CooperativeMatrixLayoutRowMajor, BY_COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;

void syncSubgroup() {
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}
