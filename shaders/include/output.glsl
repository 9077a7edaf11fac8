// The output, at binding 0, and its stores. Floats round to nearest even; integers keep their low bits.
layout(constant_id = 2) const int TYPE_OUT = F32;

layout(binding = 0) buffer OutBuffer1 { uint outWords[]; };
layout(binding = 0) writeonly buffer OutBuffer2 { uvec2 outPairs[]; };
layout(binding = 0) writeonly buffer OutBuffer4 { uvec4 outChunks[]; };
#ifdef EXTENDED
layout(binding = 0) writeonly buffer OutBuffer16 { uint16_t outShorts[]; };
layout(binding = 0) writeonly buffer OutBuffer8 { uint8_t outBytes[]; };
#endif

uint toBF16(uint bits) {
    return isNaN(asFloat(bits)) ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
}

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
    if (TYPE_OUT == BF16) return toBF16(v.x) | toBF16(v.y) << 16;
    return bitfieldInsert(v.x, v.y, 16, 16);
}

uvec2 narrowQuad(uvec4 v) {
    if (BYTES(TYPE_OUT) == 2) return uvec2(narrowPair(v.xy), narrowPair(v.zw));
    return uvec2(bitfieldInsert(bitfieldInsert(v.x, v.y, 8, 8), bitfieldInsert(v.z, v.w, 8, 8), 16, 16), 0);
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

// Stores four elements at a multiple of 4.
void storeQuad(int at, uvec4 v) {
    if (BYTES(TYPE_OUT) == 4) outChunks[uint(at) / 4] = v;
    else if (BYTES(TYPE_OUT) == 2) outPairs[uint(at) / 4] = narrowQuad(v);
    else outWords[uint(at) / 4] = narrowQuad(v).x;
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
