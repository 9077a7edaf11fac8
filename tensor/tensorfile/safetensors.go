package tensorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"github.com/vktensor/vktensor/tensor"
)

// maxSafetensorsHeader is the limit of the format's own implementation.
const maxSafetensorsHeader = 100_000_000

const metadataKey = "__metadata__"

var safetensorsTypes = map[string]encoding{
	"F64": {kind: 'f', size: 8}, "F32": {kind: 'f', size: 4}, "F16": {kind: 'f', size: 2}, "BF16": {kind: 'B', size: 2},
	"I64": {kind: 'i', size: 8}, "I32": {kind: 'i', size: 4}, "I16": {kind: 'i', size: 2}, "I8": {kind: 'i', size: 1},
	"U64": {kind: 'u', size: 8}, "U32": {kind: 'u', size: 4}, "U16": {kind: 'u', size: 2}, "U8": {kind: 'u', size: 1},
	"BOOL": {kind: 'b', size: 1},
}

type safetensorsEntry struct {
	name    string
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// readSafetensors does not use the safetensors module, whose reader needs the whole
// file in memory, and refuses a file if any one tensor has a type that it lacks.
func readSafetensors(r io.ReaderAt, size int64) ([]member, error) {
	var length uint64
	if err := binary.Read(io.NewSectionReader(r, 0, size), binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	if length > maxSafetensorsHeader {
		return nil, fmt.Errorf("its safetensors header has %d bytes; the limit is %d", length, maxSafetensorsHeader)
	}
	start := 8 + int64(length)
	if start > size {
		return nil, fmt.Errorf("it is cut short: its header claims %d bytes, but %d follow", length, size-8)
	}
	entries, err := parseSafetensorsHeader(json.NewDecoder(io.NewSectionReader(r, 8, start-8)))
	if err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	members := make([]member, len(entries))
	var previousEnd int64
	for i, e := range entries {
		m, from, to := &members[i], e.Offsets[0], e.Offsets[1]
		m.Entry, m.encoding = Entry{Name: e.name, Shape: e.Shape, Stored: e.DType}, safetensorsTypes[e.DType]
		if e.DType == "C64" {
			m.Err = errors.New("it holds complex numbers, which are not supported")
		}
		switch claimed := m.describe(); {
		case to > size-start:
			return nil, fmt.Errorf("it is cut short: tensor %.200q ends at byte %d of the data, but there are %d", e.name, to, size-start)
		case from < previousEnd || to < from:
			return nil, fmt.Errorf("tensor %.200q has offsets %v, which are reversed or overlap another's", e.name, e.Offsets)
		case m.encoding.size != 0 && claimed != uint64(to-from):
			return nil, fmt.Errorf("tensor %.200q has %d bytes, but its shape %v of %s claims %d", e.name, to-from, e.Shape, e.DType, claimed)
		}
		m.open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(r, start+from, to-from)), nil }
		previousEnd = to
	}
	return members, nil
}

// parseSafetensorsHeader returns the entries by offset. It reads key by key, since a map would hide a repeated name.
func parseSafetensorsHeader(d *json.Decoder) (entries []safetensorsEntry, err error) {
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, err
		}
		e := safetensorsEntry{name: fmt.Sprint(key)}
		if e.name == metadataKey {
			err = d.Decode(new(json.RawMessage))
		} else if err = d.Decode(&e); err == nil && (e.Shape == nil || len(e.Offsets) != 2) {
			err = errors.New("it needs a shape and two data_offsets")
		}
		if err != nil {
			return nil, fmt.Errorf("entry %.200q: %w", e.name, err)
		}
		if e.name != metadataKey {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b safetensorsEntry) int {
		return cmp.Or(cmp.Compare(a.Offsets[0], b.Offsets[0]), cmp.Compare(a.Offsets[1], b.Offsets[1]))
	})
	_, err = d.Token()
	return entries, err
}

// arrayView shows an array to the safetensors module.
type arrayView struct{ array *tensor.Array }

func (v arrayView) DType() safetensors.DType {
	return map[tensor.DType]safetensors.DType{
		tensor.F32: safetensors.F32, tensor.F16: safetensors.F16, tensor.BF16: safetensors.BF16,
		tensor.I32: safetensors.I32, tensor.I16: safetensors.I16, tensor.I8: safetensors.I8, tensor.U8: safetensors.U8,
	}[v.array.DType()]
}

func (v arrayView) Shape() []uint64 {
	shape := []uint64{}
	for _, size := range v.array.Shape() {
		shape = append(shape, uint64(size))
	}
	return shape
}

func (v arrayView) Data() []byte    { return v.array.Bytes() }
func (v arrayView) DataLen() uint64 { return uint64(v.array.Layout().Count() * v.array.DType().Size()) }

// WriteSafetensors writes arrays in safetensors format.
func WriteSafetensors(w io.Writer, arrays map[string]*tensor.Array) error {
	views := make(map[string]arrayView, len(arrays))
	for name, a := range arrays {
		if name == metadataKey {
			return fmt.Errorf("%w: safetensors reserves the name %s", ErrFormat, name)
		}
		if err := checkArray(a); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
		views[name] = arrayView{a}
	}
	return safetensors.SerializeToWriter(views, nil, w)
}
