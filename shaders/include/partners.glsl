// Joins the states of states.glsl between the threads of a workgroup.
#define EXCHANGE
#include "lanes.glsl"

// withPartner joins a state with that of the thread whose index differs in one bit. Every thread must call it.
uvec4 withPartner(uvec4 state, int bit) {
    uvec4 other = state;
    other.x = exchange(state.x, bit);
    if (WORDS > 1) other.y = exchange(state.y, bit);
    if (WORDS > 2) other.zw = uvec2(exchange(state.z, bit), exchange(state.w, bit));
    return combine(state, other);
}
