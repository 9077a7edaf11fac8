// Package shaders holds the GLSL kernels, their compiled SPIR-V, and Go structs generated
// from their constants and parameter blocks. Run "make shaders" after a change.
//
// It is plumbing, not offered to users: anything in it may change in any release.
package shaders

import (
	"compress/gzip"
	"embed"
	"io"
	"unsafe"
)

//go:embed spv/*.spv.gz
var compiled embed.FS

// Code returns the SPIR-V of a build, such as "gemm_tile" or "gemm_tile.extended".
func Code(name string) ([]byte, error) {
	file, err := compiled.Open("spv/" + name + ".spv.gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Words returns a generated block's memory, as the device will see it.
func Words[B Block](block *B) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(block)), unsafe.Sizeof(*block)/unsafe.Sizeof(uint32(0)))
}

// Field is the type of a block's field.
type Field interface{ uint32 | int32 | float32 }

// Word returns the element of its block's Words that a field is.
func Word[F Field](field *F) *uint32 { return (*uint32)(unsafe.Pointer(field)) }
