// Passes the states of states.glsl between the threads of a workgroup.
#define EXCHANGE
#include "lanes.glsl"

// partnerOf returns the state, of so many words, of the thread whose index differs in one bit. Every thread must call it.
uvec4 partnerOf(uvec4 state, int words, int bit) {
    uvec4 other = state;
    other.x = exchange(state.x, bit);
    if (words > 1) other.y = exchange(state.y, bit);
    if (words > 2) other.zw = uvec2(exchange(state.z, bit), exchange(state.w, bit));
    return other;
}
