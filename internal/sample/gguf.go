package sample

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

// GGUF is a file under construction, of version 3.
type GGUF struct {
	keys, tensors         []byte
	keyCount, tensorCount uint64
	data                  []byte
}

// GGMLTypes are the numbers by which such a file knows the types.
var GGMLTypes = map[tensor.DType]uint32{
	tensor.F32: 0, tensor.F16: 1, tensor.BF16: 30, tensor.I8: 24, tensor.I16: 25, tensor.I32: 26,
	tensor.Q4_0: 2, tensor.Q5_0: 6, tensor.Q8_0: 8, tensor.Q4_K: 12, tensor.Q5_K: 13, tensor.Q6_K: 14,
}

// GGUFValue is the type of a value in its metadata.
type GGUFValue interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | float32 | bool | string | uint64 | int64 | float64
}

// valueKinds is indexed by the numbers of those types. The gap is that of arrays.
var valueKinds = []reflect.Kind{
	reflect.Uint8, reflect.Int8, reflect.Uint16, reflect.Int16, reflect.Uint32, reflect.Int32, reflect.Float32,
	reflect.Bool, reflect.String, reflect.Slice, reflect.Uint64, reflect.Int64, reflect.Float64,
}

func appendKind(to []byte, kind reflect.Kind) []byte {
	return binary.LittleEndian.AppendUint32(to, uint32(slices.Index(valueKinds, kind)))
}

func appendValue[T GGUFValue](to []byte, value T) []byte {
	if text, isText := any(value).(string); isText {
		return append(binary.LittleEndian.AppendUint64(to, uint64(len(text))), text...)
	}
	to, _ = binary.Append(to, binary.LittleEndian, value) // every other type has a fixed size
	return to
}

// SetKey adds a key with one value.
func SetKey[T GGUFValue](g *GGUF, key string, value T) {
	g.keyCount++
	g.keys = appendValue(appendKind(appendValue(g.keys, key), reflect.TypeFor[T]().Kind()), value)
}

// SetList adds a key with an array.
func SetList[T GGUFValue](g *GGUF, key string, values []T) {
	g.keyCount++
	g.keys = appendKind(appendKind(appendValue(g.keys, key), reflect.Slice), reflect.TypeFor[T]().Kind())
	g.keys = appendValue(g.keys, uint64(len(values)))
	for _, value := range values {
		g.keys = appendValue(g.keys, value)
	}
}

// Add adds a tensor, whose shape is in NumPy's order.
func (g *GGUF) Add(name string, ggmlType uint32, data []byte, shape ...int) {
	g.tensorCount++
	g.tensors = appendValue(appendValue(g.tensors, name), uint32(len(shape)))
	for _, size := range slices.Backward(shape) {
		g.tensors = appendValue(g.tensors, uint64(size))
	}
	g.data = aligned(g.data)
	g.tensors = appendValue(appendValue(g.tensors, ggmlType), uint64(len(g.data)))
	g.data = append(g.data, data...)
}

// Bytes returns the file.
func (g *GGUF) Bytes() []byte {
	start := appendValue(appendValue(appendValue([]byte("GGUF"), uint32(3)), g.tensorCount), g.keyCount)
	return append(aligned(slices.Concat(start, g.keys, g.tensors)), aligned(g.data)...)
}

func aligned(data []byte) []byte {
	const alignment = 32
	return append(data, make([]byte, -len(data)&(alignment-1))...)
}
