package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/tensor"
)

// The safetensors module is not used here: it cannot copy a tensor of a type that it lacks, and
// holds each in memory. The tests use it as a second opinion.

// widestElement is the alignment of the data, in bytes.
const widestElement = 8

// WriteSafetensors writes arrays in safetensors format.
func WriteSafetensors(w io.Writer, arrays map[string]*tensor.Array) error {
	return writeSafetensors(w, arrays, WriteOptions{})
}

func writeSafetensors(w io.Writer, arrays map[string]*tensor.Array, options WriteOptions) error {
	var members []member
	for name, a := range arrays {
		if name == metadataKey {
			return fmt.Errorf("%w: safetensors reserves the name %s", ErrFormat, name)
		}
		if err := checkArray(a); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
		members = append(members, member{
			Entry: Entry{Name: name, Shape: a.Shape(), Stored: strings.ToUpper(a.DType().String())},
			bytes: int64(a.Layout().Count() * a.DType().Size()),
			open:  func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(a.Bytes())), nil },
		})
	}
	metadata := map[string]string{}
	if kept := options.Keep; kept != nil {
		maps.Copy(metadata, kept.metadata)
		for _, m := range kept.members {
			if _, replaced := arrays[m.Name]; !replaced {
				members = append(members, m)
			}
		}
	}
	maps.Copy(metadata, options.Metadata)
	// With the widest types first, each tensor starts at a multiple of its element's size.
	slices.SortStableFunc(members, func(a, b member) int {
		return cmp.Or(cmp.Compare(b.elementBytes(), a.elementBytes()), cmp.Compare(a.Name, b.Name))
	})
	header, err := safetensorsHeader(members, metadata)
	if err == nil {
		_, err = w.Write(header)
	}
	for i := 0; i < len(members) && err == nil; i++ {
		err = members[i].copyTo(w)
	}
	return err
}

// safetensorsHeader returns all that comes before the data.
func safetensorsHeader(members []member, metadata map[string]string) ([]byte, error) {
	fields := map[string]json.RawMessage{}
	if len(metadata) > 0 {
		fields[metadataKey], _ = json.Marshal(metadata) // strings always encode
	}
	var offset int64
	for _, m := range members {
		if fields[m.Name] != nil {
			return nil, fault.New(ErrMember, "the name %.200q is ambiguous: several members have it", m.Name)
		}
		fields[m.Name], _ = json.Marshal(safetensorsEntry{DType: m.Stored, Shape: m.Shape, Offsets: []int64{offset, offset + m.bytes}}) // and so do numbers
		offset += m.bytes
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	text = append(text, strings.Repeat(" ", -len(text)&(widestElement-1))...)
	if len(text) > maxSafetensorsHeader {
		return nil, fault.New(ErrFormat, "the safetensors header would have %d bytes; the limit is %d", len(text), maxSafetensorsHeader)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}

// elementBytes works for types that cannot be loaded too. It is 0 for an empty tensor.
func (m *member) elementBytes() int64 {
	bytes := m.bytes
	for _, size := range m.Shape {
		bytes /= int64(max(size, 1))
	}
	return bytes
}

func (m *member) copyTo(w io.Writer) error {
	in, err := m.open()
	if err == nil {
		defer in.Close()
		_, err = io.CopyN(w, in, m.bytes)
	}
	if err != nil {
		return fmt.Errorf("tensor %.200q: %w", m.Name, err)
	}
	return nil
}
