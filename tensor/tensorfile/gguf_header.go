package tensorfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// ggufHeader reads the parts of a GGUF header. It keeps its first error, after which it gives zeros.
type ggufHeader struct {
	in         *bufio.Reader
	size, read int64
	values     int // in the arrays so far
	buffer     []byte
	err        error
}

func (h *ggufHeader) fail(format string, args ...any) {
	if h.err == nil {
		h.err = fmt.Errorf(format, args...)
	}
}

// has reports whether so many more bytes can be in the header.
func (h *ggufHeader) has(count uint64) bool {
	if left := h.size - h.read; count > uint64(left) {
		h.fail("it is cut short or damaged: its header needs %d bytes at byte %d, but %d follow", count, h.read, left)
	} else if count > uint64(maxGGUFHeader-h.read) {
		h.fail("its GGUF header has more than %d bytes, which is the limit", maxGGUFHeader)
	}
	return h.err == nil
}

// bytes returns the next ones, which are valid until the next call, or nil.
func (h *ggufHeader) bytes(count uint64) []byte {
	if !h.has(count) {
		return nil
	}
	h.buffer = append(h.buffer[:0], make([]byte, count)...)
	if _, err := io.ReadFull(h.in, h.buffer); err != nil {
		h.fail("reading its header: %w", err)
		return nil
	}
	h.read += int64(count)
	return h.buffer
}

func (h *ggufHeader) unsigned(size int) uint64 {
	var word [8]byte
	copy(word[:], h.bytes(uint64(size)))
	return binary.LittleEndian.Uint64(word[:])
}

func (h *ggufHeader) word() uint32 { return uint32(h.unsigned(4)) }
func (h *ggufHeader) long() uint64 { return h.unsigned(8) }
func (h *ggufHeader) text() string { return string(h.bytes(h.long())) }

func (h *ggufHeader) count(of string, limit int) int {
	count := h.long()
	if count > uint64(limit) {
		h.fail("its header claims %d %s; the limit is %d", count, of, limit)
		return 0
	}
	return int(count)
}

// ggufValues gives the encoding of each type of value, but for arrays. A string's size is the least.
var ggufValues = map[uint32]encoding{
	0: {kind: 'u', size: 1}, 1: {kind: 'i', size: 1}, 2: {kind: 'u', size: 2}, 3: {kind: 'i', size: 2},
	4: {kind: 'u', size: 4}, 5: {kind: 'i', size: 4}, 10: {kind: 'u', size: 8}, 11: {kind: 'i', size: 8},
	6: {kind: 'f', size: 4}, 12: {kind: 'f', size: 8}, 7: {kind: 'b', size: 1}, 8: {kind: 'S', size: 8},
}

const ggufArray = 9

func (h *ggufHeader) properties(count int) properties {
	all := properties{}
	for len(all) < count && h.err == nil {
		key := h.text()
		if _, isRepeated := all[key]; isRepeated {
			h.fail("its header has the key %.200q twice", key)
		}
		all[key] = h.property(key)
	}
	return all
}

func (h *ggufHeader) property(key string) (p property) {
	kind, count := h.word(), 1
	if p.isArray = kind == ggufArray; p.isArray {
		kind, count = h.word(), h.count("values in its arrays", maxGGUFValues-h.values)
		h.values += count
	}
	if p.encoding = ggufValues[kind]; kind == ggufArray {
		h.fail("its key %.200q holds an array of arrays, which is not supported", key)
	} else if p.encoding.size == 0 {
		h.fail("its header is damaged: the key %.200q has a value of type %d", key, kind)
	}
	if !h.has(uint64(count * p.encoding.size)) {
		return p
	}
	for i := 0; i < count && h.err == nil; i++ {
		if p.encoding.kind == 'S' {
			p.texts = append(p.texts, h.text())
		} else {
			p.words = append(p.words, p.encoding.extend(h.unsigned(p.encoding.size)))
		}
	}
	return p
}

// extend returns the 64 bits of the same number.
func (e encoding) extend(word uint64) uint64 {
	switch spare := 64 - 8*e.size; {
	case e.kind == 'i':
		return uint64(int64(word<<spare) >> spare)
	case e.kind == 'f' && spare > 0:
		return math.Float64bits(float64(math.Float32frombits(uint32(word))))
	}
	return word
}
