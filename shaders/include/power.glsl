// Vulkan's pow is undefined below 0, and loses a digit for each one of its result's logarithm.
// This one takes 2^(b log2 a) in fixed point, which has 7 bits more than an f32.

// scaledBy returns x × fraction / 2^32.
int scaledBy(int x, int fraction) {
    int high, low;
    imulExtended(x, fraction, high, low);
    return high;
}

// binaryLog returns log2 of a positive, finite x, in units of 2^-54. The polynomial is a fit of log2(1 + f) / f, in units of 2^-30.
ivec2 binaryLog(float x) {
    int exponent, high, low;
    int f = int(nearOne(x, exponent) * 4294967296.0);
    int y = 170698771 + scaledBy(-168531618 + scaledBy(166399456 + scaledBy(-92898269, f), f), f);
    y = 309818080 + scaledBy(-258239457 + scaledBy(221296424 + scaledBy(-192250687 + scaledBy(y, f), f), f), f);
    y = 1549082005 + scaledBy(-774541007 + scaledBy(516360641 + scaledBy(-387269468 + scaledBy(y, f), f), f), f);
    imulExtended(y, f, high, low);
    return ivec2(uint(low) >> 8 | uint(high) << 24, (high >> 8) + (exponent << 22));
}

// binaryPower returns 2^(whole + fraction / 2^32). The polynomial is a fit of (2^r - 1) / r, in units of 2^-30.
float binaryPower(int whole, int fraction) {
    int y = 10327310 + scaledBy(1431671 + scaledBy(166016 + scaledBy(16432, fraction), fraction), fraction);
    y = 744261118 + scaledBy(257941250 + scaledBy(59597083 + scaledBy(y, fraction), fraction), fraction);
    y = (1 << 30) + scaledBy(y, fraction);
    int bits = int(asBits(float(y))), exponent = (bits >> 23) - 30 + whole;
    return asFloat(exponent <= 0 ? 0 : exponent >= 255 ? INFINITY : uint(bits & 0x7fffff | exponent << 23));
}

// positivePower takes a positive, finite a other than 1, and a finite b.
float positivePower(float a, float b) {
    ivec2 l = binaryLog(a);
    bool shrinks = l.y < 0 != b < 0;
    uvec2 size = uvec2(l.y < 0 ? ~l : l) + uvec2(l.y < 0 ? ivec2(1, l.x == 0) : ivec2(0));
    // At least 2^-24 and below 2^8, so its leading bit is from 30 to 61.
    int leading = size.y == 0 ? 31 : findMSB(size.y) + 32;
    uint digits = size.y == 0 ? size.x : size.y << (63 - leading) | size.x >> (leading - 31), high, low;
    umulExtended(digits, asBits(b) << 8 | SIGN, high, low);
    // The product is high × 2^-point.
    int point = 211 - leading - int(asBits(b) >> 23 & 0xffu);
    uint whole = point > 31 ? 0 : point < 20 ? 1024 : high >> point;
    uint fraction = point > 63 ? 0 : point > 31 ? high >> (point - 32) : high << (32 - max(point, 20)) | low >> max(point, 20);
    int nearest = int(whole + (fraction >> 31)), rest = max(int(fraction), -2147483647);
    return binaryPower(shrinks ? -nearest : nearest, shrinks ? -rest : rest);
}

float power(float a, float b) {
    if (b == 2) return a * a; // the usual case, at no cost
    bool isWhole = floor(b) == b, isOdd = abs(b) < 16777216.0 && isWhole && (int(b) & 1) == 1;
    float size = abs(a), y = positivePower(size, b);
    if (size == 0 || !isFinite(a) || !isFinite(b)) y = asFloat(size > 1 == asBits(b) < SIGN ? INFINITY : 0);
    if (size == 1) y = 1;
    y = withSign(y, isOdd ? asBits(a) : 0);
    if (isNaN(a) || isNaN(b) || a < 0 && isFinite(a) && !isWhole) y = asFloat(NOT_A_NUMBER);
    return asBits(b) << 1 == 0 || asBits(a) == asBits(1.0) ? 1 : y;
}
