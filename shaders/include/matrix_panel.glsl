// Panels hold a factor as the threads of a subgroup hold its fragments, 16 bytes to a thread.
// A panel is PANEL rows (or columns); for each step of k it has each fragment in turn.
// The layout of a fragment is the driver's secret, and is only ever copied, never interpreted.
const int PANEL = 64;

#if defined(MATRIX_F16)
Factor elementOf(uvec4 chunk, int e) { return unpackFloat2x16(chunk[e / 2])[e % 2]; }
uint bitsOf(Factor x) { return uint(float16BitsToUint16(x)); }
#elif defined(MATRIX_BF16)
Factor elementOf(uvec4 chunk, int e) { return uintBitsToBFloat16EXT(unpack16(chunk[e / 2])[e % 2]); }
uint bitsOf(Factor x) { return uint(bfloat16BitsToUintEXT(x)); }
#else
Factor elementOf(uvec4 chunk, int e) { return unpack8(int(chunk[e / 4]))[e % 4]; }
uint bitsOf(Factor x) { return uint(uint8_t(x)); }
#endif
