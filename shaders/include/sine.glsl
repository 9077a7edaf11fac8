// Vulkan bounds sin and cos only within ±π, and there to 2^-11. These reduce any angle in
// integers, by Payne and Hanek's method, so no driver's rounding or contraction can matter.
// They choose by mix, since without branches a compiler can share the work of sin and cos.

// turnsOf returns the fraction of a whole turn in an angle of at least 1/2, in 64 bits, low word first.
uvec2 turnsOf(uint angleBits) {
    // The angle is digits × 2^(exponent - 150). Bits of 1/2π before its window make whole turns, and those after it too little.
    uint digits = angleBits & 0x7fffffu | 0x800000u, start = (angleBits >> 23) - 118, word = start >> 5, shift = start & 31;
    uvec4 table = uvec4(0, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u);
    table = mix(table, uvec4(0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u), bvec4(word > 0));
    table = mix(table, uvec4(0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u), bvec4(word > 1));
    table = mix(table, uvec4(0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u), bvec4(word > 2));
    table = mix(table, uvec4(0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau), bvec4(word > 3));
    uvec3 window = table.xyz << shift | table.yzw >> 1 >> (31 - shift);
    uint high, middle, low, unused, carry;
    umulExtended(digits, window.y, high, middle);
    umulExtended(digits, window.z, low, unused);
    low = uaddCarry(low, middle, carry);
    return uvec2(low, digits * window.x + high + carry);
}

// sine returns sin(x + quarters × π/2), where quarters is 0 or 1.
float sine(float x, uint quarters) {
    const float eighthOfTurn = 0.785398163, radiansPerUnit = 3.65729520e-10; // 2π / 2^34
    uvec2 turns = turnsOf(asBits(x) & ~SIGN);
    // What is left from the nearest quarter, in pieces that are exact as floats, the largest first.
    int high = int(turns.y << 2 | turns.x >> 30), top = (high >> 8) + (high >> 7 & 1);
    precise float units = float(top) * 256 + (float(high - (top << 8) << 16 | int(turns.x >> 14 & 0xffffu)) + float(int(turns.x & 0x3fffu)) / 16384) / 65536;
    bool isSmall = abs(x) < eighthOfTurn;
    float r = mix(units * radiansPerUnit, abs(x), isSmall), z = r * r;
    uint quadrant = mix(turns.y + (1u << 29) >> 30, 0, isSmall) + quarters;
    float odd = r + r * z * (-0.166666546 + z * (0.00833216352 + z * -0.000195156397));
    float even = 1 + z * (-0.5 + z * (0.0416666506 + z * (-0.00138875864 + z * 2.44634426e-5)));
    uint negates = quadrant << 30 ^ mix(0, asBits(x), quarters == 0);
    return asFloat(mix(NOT_A_NUMBER, asBits(mix(even, odd, (quadrant & 1) == 0)) ^ negates & SIGN, isFinite(x)));
}
