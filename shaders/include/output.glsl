// The output, at binding 0, and its stores. Floats round to nearest even; integers keep their low bits.
layout(constant_id = 2) const int TYPE_OUT = F32;

layout(binding = 0) buffer OutBuffer1 { uint outWords[]; };
layout(binding = 0) writeonly buffer OutBuffer2 { uvec2 outPairs[]; };
layout(binding = 0) writeonly buffer OutBuffer4 { uvec4 outChunks[]; };
#ifdef EXTENDED
layout(binding = 0) writeonly buffer OutBuffer16 { uint16_t outShorts[]; };
layout(binding = 0) writeonly buffer OutBuffer8 { uint8_t outBytes[]; };
#endif

// toHighBF16 leaves the result in the high half. The two sums differ there only at a tie, where clearing the last bit rounds to even.
uint toHighBF16(uint bits) {
#ifdef ONLY_QUIET_NANS // which stay NaN if nothing carries out of their payload, and that is cheaper to see to
    bits = min(uint(min(int(bits), 0x7fff0000)), 0xffff0000u);
#else
    if (isNaN(asFloat(bits))) bits = NOT_A_NUMBER;
#endif
    return bits + 0x8000u & (bits + 0x7fffu | ~0x10000u);
}

uint toBF16(uint bits) { return toHighBF16(bits) >> 16; }

// packHalf2x16 may round either way, so this rounds in integers.
uint toF16(uint bits) {
    uint size = bits & 0x7fffffffu, exponent = size >> 23;
    bool normal = exponent > 112;
    uint digits = normal ? size - (112u << 23) : size & 0x7fffffu | 0x800000u;
    uint shift = normal ? 13 : min(126 - exponent, 25);
    uint rounded = (digits + (1u << (shift - 1)) - 1 + (digits >> shift & 1u)) >> shift;
    return bits >> 16 & 0x8000u | (size > 0x7f800000u ? 0x7e00u : min(rounded, 0x7c00u));
}

#ifdef EXTENDED
uint toF16Pair(uvec2 bits) { return packFloat2x16(f16vec2(asFloat(bits))); }
#else
uint toF16Pair(uvec2 bits) { return toF16(bits.x) | toF16(bits.y) << 16; }
#endif

uint narrowPair(uvec2 v) {
    if (TYPE_OUT == F16) return toF16Pair(v);
    if (TYPE_OUT == BF16) return toBF16(v.x) | toHighBF16(v.y) & 0xffff0000u;
    return bitfieldInsert(v.x, v.y, 16, 16);
}

uvec2 narrowQuad(uvec4 v) {
    if (BYTES(TYPE_OUT) == 2) return uvec2(narrowPair(v.xy), narrowPair(v.zw));
    return packQuad(1, v);
}

void storeOne(int at, uint value) {
    if (BYTES(TYPE_OUT) == 4) {
        outWords[at] = value;
        return;
    }
    uint bits = BYTES(TYPE_OUT) == 2 ? narrowPair(uvec2(value, 0)) : value;
#ifdef EXTENDED
    if (BYTES(TYPE_OUT) == 2) outShorts[at] = uint16_t(bits);
    else outBytes[at] = uint8_t(bits);
#else
    // Other threads, or other tensors, own the rest of this word.
    const uint perWord = 4 / BYTES(TYPE_OUT);
    uint shift = uint(at) % perWord * (32 / perWord), mask = (perWord == 2 ? 0xffffu : 0xffu) << shift;
    atomicAnd(outWords[uint(at) / perWord], ~mask);
    atomicOr(outWords[uint(at) / perWord], bits << shift & mask);
#endif
}

// Stores the four elements from 4 × quad.
void storeQuadAt(uint quad, uvec4 v) {
    if (BYTES(TYPE_OUT) == 4) outChunks[quad] = v;
    else if (BYTES(TYPE_OUT) == 2) outPairs[quad] = narrowQuad(v);
    else outWords[quad] = narrowQuad(v).x;
}

// Stores four elements at a multiple of 4.
void storeQuad(int at, uvec4 v) { storeQuadAt(uint(at) / 4, v); }

// Stores the first 1, 2 or 4 elements of a quad, at a multiple of that many.
void storeFirst(int count, int at, uvec4 v) {
    if (count == 4) storeQuad(at, v);
    else if (count == 2 && BYTES(TYPE_OUT) == 4) outPairs[uint(at) / 2] = v.xy;
    else if (count == 2 && BYTES(TYPE_OUT) == 2) outWords[uint(at) / 2] = narrowPair(v.xy);
    else UNROLLED(e, count) storeOne(at + e, v[e]);
}

// Stores the first valid elements of a run.
void storeRun(int access, int at, int stride, int valid, uvec4 run[QUADS]) {
    const int perChunk = 4 / BYTES(TYPE_OUT);
    if (access != ALIGNED || valid < RUN) {
        UNROLLED(e, RUN) if (e < valid) storeOne(at + e * stride, run[e / 4][e % 4]);
    } else if (perChunk == 1 || QUADS < perChunk) {
        UNROLLED(q, QUADS) storeQuad(at + 4 * q, run[q]);
    } else {
        uvec4 chunk;
        UNROLLED(q, QUADS) {
            int place = q % perChunk;
            uvec2 words = narrowQuad(run[q]);
            if (perChunk == 4) chunk[place] = words.x;
            else if (place == 0) chunk.xy = words;
            else chunk.zw = words;
            if (place == perChunk - 1) outChunks[uint(at) / (4 * perChunk) + q / perChunk] = chunk;
        }
    }
}
