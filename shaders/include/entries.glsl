// An element of TYPE_X with its index, as (key, tag), on its way to an output of the same type.
//
// Keys order as the values do, or with REVERSED the other way, with NaN lowest and -0 equal to 0.
// A tag is twice the index, plus 1 for -0, so that ties go to the lower index.
layout(constant_id = 51) const bool REVERSED = false;

// keyOf takes any value but NaN. No float's key is 0 or ~0.
uint keyOf(uint value, bool reversed) {
    uint key = !IS_FLOAT(TYPE_X) ? value ^ SIGN : value > SIGN ? ~value : value | SIGN;
    return reversed ? ~key : key;
}

bool isUnordered(uint value) { return IS_FLOAT(TYPE_X) && isNaN(asFloat(value)); }
uint keyWithNaNFirst(uint value, bool reversed) { return isUnordered(value) ? ~0u : keyOf(value, reversed); }

uvec2 toEntry(uint value, uint index) {
    return uvec2(isUnordered(value) ? 0 : keyOf(value, REVERSED), 2 * index + uint(IS_FLOAT(TYPE_X) && value == SIGN));
}

uint toValue(uvec2 entry) {
    uint key = REVERSED ? ~entry.x : entry.x;
    if (!IS_FLOAT(TYPE_OUT)) return key ^ SIGN;
    return key >= SIGN ? key ^ SIGN | entry.y << 31 : ~key;
}

uint indexOf(uvec2 entry) { return entry.y / 2; }
uvec2 movedEntry(uvec2 entry, uint by) { return uvec2(entry.x, entry.y + 2 * by); }
bool beats(uvec2 a, uvec2 b) { return a.x > b.x || a.x == b.x && a.y < b.y; }
