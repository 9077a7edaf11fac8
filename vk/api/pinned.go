package api

import (
	"runtime"
	"unsafe"
)

// Pinned is a pointer that a driver may follow, until its Pinner is unpinned. The zero value is null.
type Pinned[T any] struct{ target *T }

// Header is how every extensible struct starts.
type Header struct {
	sType StructureType
	PNext Pinned[Header]
}

// Type says which struct the header starts.
func (h *Header) Type() StructureType { return h.sType }

// Extensible is a pointer to a struct that starts with a Header.
type Extensible interface {
	// stamp sets its sType, and those of the structs within it.
	stamp() *Header
}

// TypeOf returns the sType of a struct.
func TypeOf(s Extensible) StructureType { return s.stamp().sType }

// Pin pins a value.
func Pin[T any](pins *runtime.Pinner, value *T) Pinned[T] {
	if s, ok := any(value).(Extensible); ok {
		s.stamp()
	}
	pins.Pin(value)
	return Pinned[T]{value}
}

// PinAll pins a slice's elements, and points to the first.
func PinAll[T any](pins *runtime.Pinner, values []T) Pinned[T] {
	if len(values) == 0 {
		return Pinned[T]{}
	}
	for i := 1; i < len(values); i++ {
		s, ok := any(&values[i]).(Extensible)
		if !ok {
			break
		}
		s.stamp()
	}
	return Pin(pins, &values[0])
}

// PinText returns a C string.
func PinText[S ~string](pins *runtime.Pinner, text S) Pinned[byte] {
	return PinAll(pins, append([]byte(text), 0))
}

// PinTexts returns an array of C strings.
func PinTexts[S ~string](pins *runtime.Pinner, texts []S) Pinned[Pinned[byte]] {
	pointers := make([]Pinned[byte], len(texts))
	for i, text := range texts {
		pointers[i] = PinText(pins, text)
	}
	return PinAll(pins, pointers)
}

// Chain pins a struct, and puts it at the front of a chain.
func Chain(pins *runtime.Pinner, first Extensible, rest Pinned[Header]) Pinned[Header] {
	header := first.stamp()
	header.PNext = rest
	return Pin(pins, header)
}

// EndOfChain is the null pNext.
var EndOfChain Pinned[Header]

// Foreign points to memory that is not Go's, or that its owner has pinned.
func Foreign[T any](memory unsafe.Pointer) Pinned[T] { return Pinned[T]{(*T)(memory)} }

// Target returns what is pointed to, or nil.
func (p Pinned[T]) Target() *T { return p.target }

// Plus points n elements further into the same slice.
func (p Pinned[T]) Plus(n int) Pinned[T] {
	return Pinned[T]{(*T)(unsafe.Add(unsafe.Pointer(p.target), n*int(unsafe.Sizeof(*p.target))))}
}
