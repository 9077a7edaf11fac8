// What a cooperative-matrix kernel must ask for, before any declaration.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#ifdef MATRIX_BF16
#extension GL_EXT_bfloat16 : require
#endif
