// finish.glsl's last steps, for an integer sum or product that may not fit its output. That is a fault,
// unless the output is narrower than i32 and saturates. Define REPORT_BINDING, then include this.
#include "report.glsl"
#include "wide.glsl"

layout(constant_id = 53) const bool CHECKED = false; // the result may not fit

const bool MUST_FIT = TYPE_OUT == I32 || !SATURATE;

uint finishCheckedInteger(uvec4 wide) {
    ivec2 x = saturateLong(wide), y = activateAndClamp(x);
    if (MUST_FIT && (isLess(y, extend(LOWEST)) || isLess(extend(HIGHEST), y))) reportFault(0);
    return finishInteger(x);
}

// The output is i32.
uint finishCheckedReal(float x) {
    float y = activate(x);
    if (y >= 2147483648.0 || y < -2147483648.0) reportFault(0);
    return finishReal(x);
}
