// The slabs of both factors, in the shared array cells. A's starts at 0, and B's at B_BASE.
#include "deal.glsl"
#define NAME a
#define OPERAND A
#define TYPE TYPE_A
#define WIDTH BM
#define SIDE FM
#define ALONG_K A_ALONG_K
#define ACCESS ACCESS_A
#define BASE 0
#define FRAGMENT FragmentA
#include "matrix_slab.glsl"
#define NAME b
#define OPERAND B
#define TYPE TYPE_B
#define WIDTH BN
#define SIDE FN
#define ALONG_K B_ALONG_K
#define ACCESS ACCESS_B
#define BASE B_BASE
#define FRAGMENT FragmentB
#include "matrix_slab.glsl"
