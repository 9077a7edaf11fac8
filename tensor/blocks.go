package tensor

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
)

// blockFacts is an entry of blockTypes.
type blockFacts struct {
	name          string
	length, bytes int
}

// BlockTypes returns GGUF's block formats, in which neighbouring weights share their scales. A device
// tensor may have one, but an [Array] may not: they are no element types, so [DType.Valid] is false for them.
func BlockTypes() []DType { return slices.Sorted(maps.Keys(blockTypes)) }

// IsBlocks reports whether t is one of [BlockTypes].
func (t DType) IsBlocks() bool { return !t.Valid() && blockTypes[t].length > 0 }

// Block returns the elements and the bytes in one of t's blocks. An element type has blocks of one element.
func (t DType) Block() (length, bytes int) {
	if t.IsBlocks() {
		return blockTypes[t].length, blockTypes[t].bytes
	}
	return 1, t.Size()
}

// Bytes returns the size of a dense tensor of that type and shape. Blocks lie along the last axis, which must hold a whole number of them.
func (t DType) Bytes(shape ...int) (int, error) {
	length, bytes := t.Block()
	if bytes == 0 {
		return 0, fmt.Errorf("%w %v", ErrType, t)
	}
	l, err := Dense(shape...)
	if err != nil {
		return 0, err
	}
	if l.Size(-1)%length != 0 {
		return 0, shapeErrorf("%v has blocks of %d, which do not fill the last axis of %v", t, length, l.Shape())
	}
	return l.Count() / length * bytes, nil
}

// ExpandBlocks returns the f32 array for which blocks stand. They are as a GGUF file holds them.
func ExpandBlocks(dtype DType, data []byte, shape ...int) (*Array, error) {
	if !dtype.IsBlocks() {
		return nil, fmt.Errorf("%w %v: it is no block format", ErrType, dtype)
	}
	need, err := dtype.Bytes(shape...)
	if err != nil {
		return nil, err
	}
	if len(data) != need {
		return nil, shapeErrorf("%v%v takes %d bytes, but the data has %d", dtype, Shape(shape), need, len(data))
	}
	a, err := NewArray(F32, shape...)
	if err != nil {
		return nil, err
	}
	length, bytes := dtype.Block()
	expand, weights, out := expanders[dtype], make([]float32, length), a.Buffer()[:0]
	for block := range slices.Chunk(data, bytes) {
		expand(block, weights)
		for _, w := range weights {
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(w))
		}
	}
	return a, nil
}

var expanders = map[DType]func(block []byte, weights []float32){
	Q8_0: expandEights,
	Q4_0: func(block []byte, weights []float32) { expandNibbles(halfAt(block), 0, block[2:], 8, weights) },
	Q5_0: func(block []byte, weights []float32) {
		expandNibbles(halfAt(block), binary.LittleEndian.Uint32(block[2:]), block[6:], 16, weights)
	},
	Q4_K: func(block []byte, weights []float32) { expandSubBlocks(block, noFifths[:], block[16:], weights) },
	Q5_K: func(block []byte, weights []float32) { expandSubBlocks(block, block[16:48], block[48:], weights) },
	Q6_K: expandSixes,
}

var noFifths [32]byte

func halfAt(data []byte) float32 { return Float16(binary.LittleEndian.Uint16(data)).Float32() }

func nibble(b byte, high int) int { return int(b >> (4 * high) & 15) }

// expandEights takes a scale, and then a signed byte for each weight.
func expandEights(block []byte, weights []float32) {
	scale := halfAt(block)
	for i := range weights {
		weights[i] = scale * float32(int8(block[2+i]))
	}
}

// expandNibbles takes the first 16 weights from the low nibbles, and the rest from the high ones. Weight i has bit i of fifths.
func expandNibbles(scale float32, fifths uint32, nibbles []byte, bias int, weights []float32) {
	for i := range weights {
		weights[i] = scale * float32(nibble(nibbles[i%16], i/16)+16*int(fifths>>i&1)-bias)
	}
}

// expandSubBlocks takes eight sub-blocks of 32. The header is two f16 factors, and then 12 bytes that hold a 6-bit scale and minimum for each.
func expandSubBlocks(header, fifths, nibbles []byte, weights []float32) {
	packed := header[4:16]
	for sub := range 8 {
		scale, minimum := packed[sub%4]&63, packed[4+sub%4]&63
		if sub >= 4 {
			scale, minimum = packed[4+sub]&15|packed[sub-4]>>6<<4, packed[4+sub]>>4|packed[sub]>>6<<4
		}
		step, offset := halfAt(header)*float32(scale), halfAt(header[2:])*float32(minimum)
		for i := range 32 {
			weights[32*sub+i] = step*float32(nibble(nibbles[32*(sub/2)+i], sub%2)+16*int(fifths[i]>>sub&1)) - offset
		}
	}
}

// expandSixes takes two halves of four quarters of 32. A weight has a nibble, and two high bits of a byte that its half's quarters share.
func expandSixes(block []byte, weights []float32) {
	nibbles, highBits, scales, factor := block[:128], block[128:192], block[192:208], halfAt(block[208:])
	for i := range weights {
		half, quarter, place := i/128, i/32%4, i%32
		quant := nibble(nibbles[64*half+32*(quarter%2)+place], quarter/2) + 16*int(highBits[32*half+place]>>(2*quarter)&3)
		weights[i] = factor * float32(int8(scales[i/16])) * float32(quant-32)
	}
}
