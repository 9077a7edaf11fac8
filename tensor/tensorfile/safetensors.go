package tensorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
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
func (f *File) readSafetensors(r io.ReaderAt, size int64) error {
	var length uint64
	if err := binary.Read(io.NewSectionReader(r, 0, size), binary.LittleEndian, &length); err != nil {
		return err
	}
	if length > maxSafetensorsHeader {
		return fmt.Errorf("its safetensors header has %d bytes; the limit is %d", length, maxSafetensorsHeader)
	}
	start := 8 + int64(length)
	if start > size {
		return fmt.Errorf("it is cut short: its header claims %d bytes, but %d follow", length, size-8)
	}
	entries, metadata, err := parseSafetensorsHeader(json.NewDecoder(io.NewSectionReader(r, 8, start-8)))
	if err != nil {
		return fmt.Errorf("its header is damaged: %w", err)
	}
	f.format, f.metadata, f.members = Safetensors, metadata, make([]member, len(entries))
	// The format wants every byte of the data in a tensor, so that a file cannot be of another kind as well.
	var previousEnd int64
	for i, e := range entries {
		m, from, to := &f.members[i], e.Offsets[0], e.Offsets[1]
		m.Entry, m.encoding, m.bytes = Entry{Name: e.name, Shape: e.Shape, Stored: e.DType}, safetensorsTypes[e.DType], to-from
		if e.DType == "C64" {
			m.Err = errComplex
		}
		switch claimed := m.describe(); {
		case to > size-start:
			return fmt.Errorf("it is cut short: tensor %.200q ends at byte %d of the data, but there are %d", e.name, to, size-start)
		case from < previousEnd || to < from:
			return fmt.Errorf("tensor %.200q has offsets %v, which are reversed or overlap another's", e.name, e.Offsets)
		case from > previousEnd:
			return fmt.Errorf("it has a gap of %d bytes before tensor %.200q, which safetensors forbids", from-previousEnd, e.name)
		case m.encoding.size != 0 && claimed != uint64(to-from):
			return fmt.Errorf("tensor %.200q has %d bytes, but its shape %v of %s claims %d", e.name, to-from, e.Shape, e.DType, claimed)
		}
		m.open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(r, start+from, to-from)), nil }
		previousEnd = to
	}
	if trailing := size - start - previousEnd; trailing > 0 {
		return fmt.Errorf("it has %d trailing bytes that are in no tensor, which safetensors forbids", trailing)
	}
	return nil
}

// parseSafetensorsHeader returns the entries by offset. It reads key by key, since a map would hide a repeated name.
func parseSafetensorsHeader(d *json.Decoder) (entries []safetensorsEntry, metadata map[string]string, err error) {
	if _, err := d.Token(); err != nil {
		return nil, nil, err
	}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, nil, err
		}
		e := safetensorsEntry{name: fmt.Sprint(key)}
		if e.name == metadataKey {
			var raw json.RawMessage
			err = d.Decode(&raw)
			metadata = parseMetadata(raw)
		} else if err = d.Decode(&e); err == nil && (e.Shape == nil || len(e.Offsets) != 2) {
			err = errors.New("it needs a shape and two data_offsets")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("entry %.200q: %w", e.name, err)
		}
		if e.name != metadataKey {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b safetensorsEntry) int {
		return cmp.Or(cmp.Compare(a.Offsets[0], b.Offsets[0]), cmp.Compare(a.Offsets[1], b.Offsets[1]))
	})
	_, err = d.Token()
	return entries, metadata, err
}

// parseMetadata never refuses a file. The format wants strings, and any other value is taken as its JSON text.
func parseMetadata(object json.RawMessage) map[string]string {
	var values map[string]json.RawMessage
	if json.Unmarshal(object, &values) != nil || len(values) == 0 {
		return nil
	}
	metadata := map[string]string{}
	for key, raw := range values {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // leaves it alone unless it is a string
		metadata[key] = text
	}
	return metadata
}
