package tensorfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

const ggufMagic = "GGUF"

// The limits, far above any real model's, keep an absurd header from taking much time or memory.
const (
	maxGGUFHeader  = 100_000_000 // bytes
	maxGGUFEntries = 1 << 16     // tensors, and keys
	maxGGUFValues  = 1 << 24     // in all of the arrays
	maxGGUFAxes    = 8
)

// ggmlType is a type of tensor. One with neither an encoding nor blocks is known only by name.
type ggmlType struct {
	name     string
	encoding encoding
	blocks   tensor.DType
}

var ggmlTypes = map[uint32]ggmlType{
	0: {name: "F32", encoding: safetensorsTypes["F32"]}, 1: {name: "F16", encoding: safetensorsTypes["F16"]},
	28: {name: "F64", encoding: safetensorsTypes["F64"]}, 30: {name: "BF16", encoding: safetensorsTypes["BF16"]},
	24: {name: "I8", encoding: safetensorsTypes["I8"]}, 25: {name: "I16", encoding: safetensorsTypes["I16"]},
	26: {name: "I32", encoding: safetensorsTypes["I32"]}, 27: {name: "I64", encoding: safetensorsTypes["I64"]},

	2: {name: "Q4_0", blocks: tensor.Q4_0}, 6: {name: "Q5_0", blocks: tensor.Q5_0}, 8: {name: "Q8_0", blocks: tensor.Q8_0},
	12: {name: "Q4_K", blocks: tensor.Q4_K}, 13: {name: "Q5_K", blocks: tensor.Q5_K}, 14: {name: "Q6_K", blocks: tensor.Q6_K},

	3: {name: "Q4_1"}, 7: {name: "Q5_1"}, 9: {name: "Q8_1"}, 10: {name: "Q2_K"}, 11: {name: "Q3_K"}, 15: {name: "Q8_K"},
	16: {name: "IQ2_XXS"}, 17: {name: "IQ2_XS"}, 18: {name: "IQ3_XXS"}, 19: {name: "IQ1_S"}, 20: {name: "IQ4_NL"}, 21: {name: "IQ3_S"},
	22: {name: "IQ2_S"}, 23: {name: "IQ4_XS"}, 29: {name: "IQ1_M"}, 34: {name: "TQ1_0"}, 35: {name: "TQ2_0"}, 39: {name: "MXFP4"},
}

// ggufTensor is a member, and where its bytes start in the data.
type ggufTensor struct {
	member
	offset uint64
}

// readGGUF uses no module: gguf-parser-go, the well-kept one, reads no tensor's data, and needs a dozen other modules, some for HTTP.
func (f *File) readGGUF(r io.ReaderAt, size int64) error {
	h := &ggufHeader{in: bufio.NewReader(io.NewSectionReader(r, 0, size)), size: size}
	h.bytes(uint64(len(ggufMagic)))
	switch version := h.word(); {
	case h.err != nil:
		return h.err
	case version == 2, version == 3:
	case bits.ReverseBytes32(version) <= 3:
		return errors.New("it is a big-endian GGUF file, or its version is damaged; only little-endian ones are supported")
	default:
		return fmt.Errorf("its GGUF version is %d; only 2 and 3 are supported", version)
	}
	tensorCount, keyCount := h.count("tensors", maxGGUFEntries), h.count("keys", maxGGUFEntries)
	f.format, f.properties = gguf, h.properties(keyCount)
	var tensors []ggufTensor
	for len(tensors) < tensorCount && h.err == nil {
		tensors = append(tensors, h.tensor())
	}
	if h.err != nil {
		return h.err
	}
	alignment, err := f.alignment()
	if err != nil {
		return err
	}
	f.metadata = f.properties.texts()
	return f.place(tensors, r, min((h.read+alignment-1)/alignment*alignment, size), size)
}

func (f *File) alignment() (int64, error) {
	const key, usual = "general.alignment", 32
	if _, given := f.properties[key]; !given {
		return usual, nil
	}
	alignment, err := Property[int64](f, key)
	if err != nil || alignment < 1 || alignment > math.MaxInt32 {
		return 0, fmt.Errorf("its %s is not a positive integer of 31 bits", key)
	}
	return alignment, nil
}

func (h *ggufHeader) tensor() (t ggufTensor) {
	t.Name = h.text()
	rank := h.word()
	if rank > maxGGUFAxes {
		h.fail("tensor %.200q claims %d axes; the limit is %d", t.Name, rank, maxGGUFAxes)
		return t
	}
	t.Shape = make(tensor.Shape, rank)
	for axis := range slices.Backward(t.Shape) { // the file lists the innermost first
		t.Shape[axis] = h.count("elements on an axis", math.MaxInt)
	}
	number := h.word()
	kind := ggmlTypes[number]
	t.Stored, t.encoding, t.blocks = cmp.Or(kind.name, fmt.Sprint("ggml type ", number)), kind.encoding, kind.blocks
	if t.blocks != 0 { // what it loads as
		t.encoding = safetensorsTypes["F32"]
	}
	t.offset = h.long()
	return t
}

// place checks that each tensor has bytes of its own in the data, which runs from start to size.
func (f *File) place(tensors []ggufTensor, r io.ReaderAt, start, size int64) error {
	slices.SortStableFunc(tensors, func(a, b ggufTensor) int { return cmp.Compare(a.offset, b.offset) })
	var previousEnd uint64
	for _, t := range tensors {
		claimed, room := t.describe(), uint64(size-start)
		if length, bytes := t.blocks.Block(); t.blocks != 0 {
			if len(t.Shape) == 0 || t.Shape[len(t.Shape)-1]%length != 0 {
				return fmt.Errorf("tensor %.200q has the shape %v, but %s has blocks of %d along the last axis", t.Name, t.Shape, t.Stored, length)
			}
			claimed = claimed / uint64(tensor.F32.Size()*length) * uint64(bytes)
		}
		switch {
		case t.offset > room || claimed > room-t.offset:
			return fmt.Errorf("it is cut short: tensor %.200q, of shape %v, takes %d bytes from byte %d of the data, but there are %d", t.Name, t.Shape, claimed, t.offset, room)
		case t.offset < previousEnd && claimed > 0:
			return fmt.Errorf("tensor %.200q starts at byte %d of the data, inside another", t.Name, t.offset)
		}
		from, length := start+int64(t.offset), int64(claimed)
		t.bytes, t.open = length, func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(r, from, length)), nil }
		f.members, previousEnd = append(f.members, t.member), max(previousEnd, t.offset+claimed)
	}
	return nil
}

func (m *member) expandBlocks() (*tensor.Array, error) {
	data := make([]byte, m.bytes)
	if err := m.read(func(in io.Reader) error { return encoding{}.fill(in, data) }); err != nil {
		return nil, err
	}
	return tensor.ExpandBlocks(m.blocks, data, m.Shape...)
}
