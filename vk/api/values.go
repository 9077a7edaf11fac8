package api

import (
	"bytes"
	"fmt"
	"unsafe"
)

// Extension is an extension's name.
type Extension string

// Version is a Vulkan version. Mesa numbers its drivers in the same way.
type Version uint32

const majorShift, minorShift = 22, 12

// The versions that are told apart.
const (
	Version11 Version = 1<<majorShift | 1<<minorShift
	Version12 Version = 1<<majorShift | 2<<minorShift
	Version13 Version = 1<<majorShift | 3<<minorShift
)

// Major returns the first of the three numbers.
func (v Version) Major() int { return int(v >> majorShift) }

func (v Version) String() string {
	return fmt.Sprintf("%d.%d.%d", v.Major(), v%(1<<majorShift)>>minorShift, v%(1<<minorShift))
}

func (r Result) String() string {
	if name, ok := resultNames[r]; ok {
		return name
	}
	return fmt.Sprintf("VkResult %d", int32(r))
}

// True is VK_TRUE.
const True Bool32 = 1

// IsTrue converts to Go's boolean.
func (b Bool32) IsTrue() bool { return b != 0 }

// Text returns the string in an array of char.
func Text(chars []byte) string {
	text, _, _ := bytes.Cut(chars, []byte{0})
	return string(text)
}

// TextAt returns a C string. Null is empty.
func TextAt(start Pinned[byte]) string {
	length := 0
	for start.target != nil && *start.Plus(length).target != 0 {
		length++
	}
	return string(unsafe.Slice(start.target, length))
}

// Bytes returns the memory of words, for a void pointer.
func Bytes[T uint32 | uint64 | [2]uint32](words []T) []byte {
	var word T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*int(unsafe.Sizeof(word)))
}
