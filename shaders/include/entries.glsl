// An element of TYPE_X with its index, as (key, tag), on its way to an output of the same type.
//
// Keys order as the values do, with NaN lowest and -0 equal to 0.
// A tag is twice the index, plus 1 for -0, so that ties go to the lower index.
const uint SIGN = 0x80000000u;

uvec2 toEntry(uint value, uint index) {
    if (!IS_FLOAT(TYPE_X)) return uvec2(value ^ SIGN, 2 * index);
    uint key = isNaN(asFloat(value)) ? 0 : value > SIGN ? ~value : value | SIGN;
    return uvec2(key, 2 * index + uint(value == SIGN));
}

uint toValue(uvec2 entry) {
    if (!IS_FLOAT(TYPE_OUT)) return entry.x ^ SIGN;
    return entry.x >= SIGN ? entry.x ^ SIGN | entry.y << 31 : ~entry.x;
}

uint indexOf(uvec2 entry) { return entry.y / 2; }
uvec2 movedEntry(uvec2 entry, uint by) { return uvec2(entry.x, entry.y + 2 * by); }
bool beats(uvec2 a, uvec2 b) { return a.x > b.x || a.x == b.x && a.y < b.y; }
