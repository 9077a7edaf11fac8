// Declares an input and its loads. Define NAME, BINDING and TYPE, then include this.
//
// Portable builds read narrow elements through whole words, which every driver allows. The
// host binds whole blocks of 64 bytes, so an aligned load may pass the last element.
#define IN(suffix) JOIN(NAME, suffix)

const int IN(Size) = BYTES(TYPE);

layout(binding = BINDING) readonly buffer IN(Buffer1) { uint IN(Words)[]; };
layout(binding = BINDING) readonly buffer IN(Buffer2) { uvec2 IN(Pairs)[]; };
layout(binding = BINDING) readonly buffer IN(Buffer4) { uvec4 IN(Chunks)[]; };
#ifdef EXTENDED
layout(binding = BINDING) readonly buffer IN(Buffer16) { uint16_t IN(Shorts)[]; };
layout(binding = BINDING) readonly buffer IN(BufferF16) { float16_t IN(Halves)[]; };
layout(binding = BINDING) readonly buffer IN(Buffer8) { uint8_t IN(Bytes)[]; };

// An element as stored, in the low bits. NVIDIA would clear those above it in a further instruction, which waits for the load.
uint IN(Raw)(int at) {
    if (IN(Size) == 4) return IN(Words)[uint(at)];
    if (IN(Size) == 2) return uint(int(int16_t(IN(Shorts)[uint(at)])));
    return uint(int(int8_t(IN(Bytes)[uint(at)])));
}

uint IN(One)(int at) {
    if (TYPE == F16) return asBits(float(IN(Halves)[uint(at)]));
    return widen(TYPE, IN(Raw)(at), 0);
}
#else
uint IN(Raw)(int at) {
    const uint perWord = 4 / IN(Size);
    return IN(Words)[uint(at) / perWord] >> uint(at) % perWord * (32 / perWord);
}

uint IN(One)(int at) { return widen(TYPE, IN(Raw)(at), 0); }
#endif

// Four elements from a multiple of 4.
uvec4 IN(Quad)(int at) {
    if (IN(Size) == 4) return IN(Chunks)[uint(at) / 4];
    return widenQuad(TYPE, IN(Size) == 2 ? IN(Pairs)[uint(at) / 4] : uvec2(IN(Words)[uint(at) / 4], 0));
}

// Elements first to first + 3 of a strided line. Those past last repeat it.
uvec4 IN(Gather)(int at, int stride, int first, int last) {
    ivec4 i = at + stride * min(first + ivec4(0, 1, 2, 3), last);
    return uvec4(IN(One)(i.x), IN(One)(i.y), IN(One)(i.z), IN(One)(i.w));
}

// Sixteen bytes as stored. Unaligned, it reads no word beyond that of element last.
uvec4 IN(Chunk)(bool aligned, int at, int last) {
    const uint perWord = 4 / IN(Size);
    if (aligned) return IN(Chunks)[uint(at) / (4 * perWord)];
    uint word = uint(at) / perWord, end = uint(last) / perWord, shift = uint(at) % perWord * (32 / perWord);
    uvec4 i = min(word + uvec4(0, 1, 2, 3), end);
    uvec4 low = uvec4(IN(Words)[i.x], IN(Words)[i.y], IN(Words)[i.z], IN(Words)[i.w]);
    uvec4 high = uvec4(low.yzw, IN(Words)[min(word + 4, end)]);
    return low >> shift | high << 1 << (31 - shift);
}

// A run, of which the first valid elements exist; the rest are undefined.
void IN(Run)(int access, int at, int stride, int valid, out uvec4 run[QUADS]) {
    const int perChunk = 4 / IN(Size);
    const bool chunked = perChunk > 1 && QUADS >= perChunk;
    uvec4 chunk;
    UNROLLED(q, QUADS) {
        int place = q % perChunk;
        if (access == REPEATED) {
            run[q] = q == 0 ? uvec4(IN(One)(at)) : run[0];
        } else if (chunked && access != STRIDED) {
            if (place == 0) chunk = IN(Chunk)(access == ALIGNED, at + 4 * q, at + valid - 1);
            run[q] = widenQuad(TYPE, perChunk == 4 ? uvec2(chunk[place]) : place == 0 ? chunk.xy : chunk.zw);
        } else if (access == ALIGNED) {
            run[q] = IN(Quad)(at + 4 * q);
        } else {
            run[q] = IN(Gather)(at, access == SHIFTED ? 1 : stride, 4 * q, valid - 1);
        }
    }
}

#undef IN
#undef NAME
#undef BINDING
#undef TYPE
