// Unpacks GGUF's block formats, as they are stored. Define WORDS and CHUNKS, the arrays that hold them, then include this.
//
// A thread takes a unit: 32 weights whose bits lie together. They are four octets of neighbours, but in the formats
// of 256 the octets are not neighbours. So kernels count terms in the order of units, and storedTerm says where each belongs.
// A weight is scale * (quant - QUANT_BIAS) - minimum.
layout(constant_id = 53) const int BLOCKS = Q4_0;
layout(constant_id = 54) const bool ON_GPU = false;
layout(constant_id = 56) const bool KEEPS_SUBNORMALS = false; // the pipeline demands that of f16, with DenormPreserve
layout(constant_id = 55) const bool IN_CHUNKS = false; // blocks of 32 are cut out of aligned chunks, which takes fewer loads

const int UNIT = 32, OCTET = 8, BLOCK_UNITS = BLOCK_LENGTH(BLOCKS) / UNIT;
const bool HAS_MINIMUMS = BLOCKS == Q4_K || BLOCKS == Q5_K;
const int QUANT_BIAS = BLOCKS == Q8_0 ? 128 : BLOCKS == Q6_K ? 32 : BLOCKS == Q5_0 ? 16 : BLOCKS == Q4_0 ? 8 : 0;
const uint LOW_NIBBLES = 0x0f0f0f0fu;

int storedTerm(int k) {
    if (HAS_MINIMUMS) return k & ~0x30 | k >> 1 & 0x10 | k << 1 & 0x20;
    if (BLOCKS == Q6_K) return k & ~0x78 | k >> 2 & 0x18 | k << 2 & 0x60;
    return k;
}

// Words stay as they were loaded until they are unpacked, so that nothing waits for them sooner.
struct Packed { uint words[13]; };

struct Unit {
    uint quants[UNIT / 4]; // a byte each
    vec4 scales, minimums; // of the octets
};

uint blockAt(int rowAt, uint unit) { return uint(rowAt) + unit / BLOCK_UNITS * BLOCK_BYTES(BLOCKS); }

const int SMALL_WORDS = BLOCK_UNITS > 1 ? 0 : BLOCK_BYTES(BLOCKS) / 4 + 1, SMALL_CHUNKS = BLOCKS == Q4_0 ? 2 : 3; // that a block of 32 may touch

// Blocks with minimums start at multiples of 16 bytes, and the others at multiples of 2.
#define FETCH_WORDS(first, count, byte) UNROLLED(w, count) raw.words[(first) + w] = WORDS[(byte) / 4 + w]
#define FETCH_CHUNK(first, byte) { uvec4 chunk = CHUNKS[(byte) / 16]; UNROLLED(w, 4) raw.words[(first) + w] = chunk[w]; }

Packed fetchUnit(int rowAt, uint unit) {
    Packed raw;
    uint block = blockAt(rowAt, unit), u = unit % BLOCK_UNITS;
    if (HAS_MINIMUMS) { // two f16 factors, 12 bytes of 6-bit scales and minimums, any fifth bits, and the nibbles
        FETCH_CHUNK(0, block);
        FETCH_CHUNK(4, block + (BLOCKS == Q5_K ? 48 : 16) + 16 * u);
        if (BLOCKS == Q5_K) FETCH_CHUNK(8, block + 16 + 16 * (u % 2));
    } else if (BLOCKS == Q6_K) { // 128 bytes of nibbles, 64 of pairs of high bits, 16 of scales, and an f16 factor
        uint nibbles = block + 64 * (u / 4) + 8 * (u % 4);
        FETCH_WORDS(0, 3, nibbles);
        FETCH_WORDS(3, 3, nibbles + 32);
        FETCH_WORDS(6, 3, block + 128 + 8 * u);
        FETCH_WORDS(9, 3, block + 192 + 8 * (u / 4));
        FETCH_WORDS(12, 1, block + 208);
    } else if (IN_CHUNKS) {
        UNROLLED(c, SMALL_CHUNKS) FETCH_CHUNK(4 * c, c == 2 ? min(block + 32, block + BLOCK_BYTES(BLOCKS) - 1) : block + 16 * c);
    } else { // an f16 scale, any fifth bits, and the quants
        FETCH_WORDS(0, SMALL_WORDS, block);
    }
    return raw;
}

// wordFrom returns the four bytes that start halfway through a word, or else at the given one.
uint wordFrom(Packed raw, int word, bool isHalfway, int otherwise) {
    return isHalfway ? raw.words[word] >> 16 | raw.words[word + 1] << 16 : raw.words[otherwise];
}

// halfIn returns one of a word's f16 values. Ordinary weights have subnormal scales, which unpackHalf2x16 may flush
// unless the pipeline forbids that. Where it cannot, this moves the bits into an f32 that is 2^112 times as large.
float halfIn(uint word, bool isHigh) {
    if (KEEPS_SUBNORMALS) return unpackHalf2x16(isHigh ? word >> 16 : word).x;
    const float down = 1.0 / 5192296858534827628530496329220096.0;
    const uint exponentBias = 0x70000000u, leastNormalHalf = 0x38800000u;
    uint bits = uint(int(isHigh ? word : word << 16) >> 3) & 0x8fffe000u | exponentBias;
    float x = asFloat(bits);
    // A subnormal has no leading 1, and the exponent of the least normal value.
    bool isSubnormal = abs(x) < asFloat(exponentBias + LEAST_NORMAL);
    return isSubnormal ? fma(x, 2 * down, -asFloat(bits & SIGN | leastNormalHalf)) : x * down;
}

// bytesOf returns those of a word, less a bias. GPUs are slow to convert integers, so there the bytes are set in the digits of f16 values from 1,024.
vec4 bytesOf(uint word, int bias) {
#ifdef EXTENDED
    if (ON_GPU) {
        // NVIDIA joins the mask and the exponents in one instruction only if it cannot see that both are constants.
        uint exponents = 0x64006400u * gl_NumWorkGroups.z;
        f16vec2 even = unpackFloat2x16(word & 0x00ff00ffu | exponents) - f16vec2(1024 + bias);
        f16vec2 odd = unpackFloat2x16(word >> 8 & 0x00ff00ffu | exponents) - f16vec2(1024 + bias);
        return vec4(even.x, odd.x, even.y, odd.y);
    }
#endif
    return vec4(ivec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 0xffu) - bias);
}

Unit unpackSmall(Packed raw, bool isOdd) {
    Unit unit;
    const int first = BLOCKS == Q5_0 ? 1 : 0; // after the scale
    uint fifths = wordFrom(raw, 0, !isOdd, 1);
    UNROLLED(w, BLOCKS == Q8_0 ? 8 : 4) {
        uint word = wordFrom(raw, first + w, !isOdd, first + w + 1);
        if (BLOCKS == Q8_0) unit.quants[w] = word ^ 0x80808080u;
        else UNROLLED(high, 2) unit.quants[w % 4 + 4 * high] = word >> 4 * high & LOW_NIBBLES;
    }
    // The product puts each of four bits in a byte of its own.
    if (BLOCKS == Q5_0) UNROLLED(w, 8) unit.quants[w] |= (fifths >> 4 * w & 15u) * 0x02040810u & 0x10101010u;
    unit.scales = vec4(halfIn(raw.words[0], isOdd));
    unit.minimums = vec4(0);
    return unit;
}

// A unit is half of each of two neighbouring sub-blocks of 32, the first in the low nibbles.
Unit unpackWithMinimums(Packed raw, uint u) {
    Unit unit;
    uint pair = u / 2;
    // Without fifth bits, a high nibble can stay where it is, with a sixteenth of the scale.
    const bool inPlace = BLOCKS == Q4_K;
    UNROLLED(w, 4) UNROLLED(high, 2) {
        uint nibbles = raw.words[4 + w], fifths = raw.words[8 + w] >> 2 * pair + high & 0x01010101u;
        unit.quants[w + 4 * high] = inPlace ? nibbles & LOW_NIBBLES << 4 * high : nibbles >> 4 * high & LOW_NIBBLES | fifths << 4;
    }
    // The first four sub-blocks have six bits of a byte for a scale, and of another for a minimum. The others have nibbles, and those bytes' top two bits.
    uvec3 bytes = uvec3(raw.words[1], raw.words[2], raw.words[3]) >> 16 * (pair % 2);
    uint early = bytes.x & 0xffffu | bytes.y << 16, nibbles = bytes.z & 0xffffu | bytes.z << 12 & 0xffff0000u;
    vec4 sixes = bytesOf(pair < 2 ? early & 0x3f3f3f3fu : nibbles & LOW_NIBBLES | early >> 2 & 0x30303030u, 0);
    vec2 factors = vec2(halfIn(raw.words[0], false), halfIn(raw.words[0], true));
    unit.scales = (factors.x * vec2(sixes.x, inPlace ? sixes.y / 16 : sixes.y)).xxyy;
    unit.minimums = (factors.y * sixes.zw).xxyy;
    return unit;
}

// A unit is an octet from each quarter of half a block.
Unit unpackSixes(Packed raw, uint u, bool isOdd) {
    Unit unit;
    UNROLLED(octet, 4) UNROLLED(w, 2) {
        int word = 3 * (octet % 2) + w;
        uint nibbles = wordFrom(raw, word, isOdd, word) >> 4 * (octet / 2) & LOW_NIBBLES;
        unit.quants[2 * octet + w] = nibbles | (wordFrom(raw, 6 + w, isOdd, 6 + w) >> 2 * octet & 0x03030303u) << 4;
    }
    // Of the half's eight signed scales, the unit has the even ones or the odd.
    uvec2 scales = uvec2(wordFrom(raw, 9, isOdd, 9), wordFrom(raw, 10, isOdd, 10)) >> 8 * (u / 2 % 2) & 0x00ff00ffu;
    unit.scales = halfIn(raw.words[12], isOdd) * bytesOf((scales.x | scales.y << 8) ^ 0x80808080u, 128).xzyw;
    unit.minimums = vec4(0);
    return unit;
}

Unit unpackUnit(Packed raw, int rowAt, uint unit) {
    uint block = blockAt(rowAt, unit);
    bool isOdd = (block & 2) != 0; // it starts halfway through a word
    if (HAS_MINIMUMS) return unpackWithMinimums(raw, unit % BLOCK_UNITS);
    if (BLOCKS == Q6_K) return unpackSixes(raw, unit % BLOCK_UNITS, isOdd);
    if (IN_CHUNKS) {
        UNROLLED(w, SMALL_WORDS + 1) raw.words[w] = (block & 8) != 0 ? raw.words[w + 2] : raw.words[w];
        UNROLLED(w, SMALL_WORDS) raw.words[w] = (block & 4) != 0 ? raw.words[w + 1] : raw.words[w];
    }
    return unpackSmall(raw, isOdd);
}

vec4 quantsOf(Unit unit, int quad) { return bytesOf(unit.quants[quad], QUANT_BIAS); }

vec4 weightsOf(Unit unit, int quad) {
    if (HAS_MINIMUMS) return fma(quantsOf(unit, quad), vec4(unit.scales[quad / 2]), vec4(-unit.minimums[quad / 2]));
    return quantsOf(unit, quad) * unit.scales[quad / 2];
}
