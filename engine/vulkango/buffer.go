//go:build cgo

package vulkango

import (
	"unsafe"

	"github.com/vulkan-go/vulkan"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/foreign"
	"github.com/vktensor/vktensor/tensor"
)

// Buffer is one of your device's, with memory bound. Size and Usage are those that it was created with.
type Buffer struct {
	Handle vulkan.Buffer
	Size   vulkan.DeviceSize
	Usage  vulkan.BufferUsageFlags
}

// Wrap returns the dense tensor whose elements start offset bytes into a buffer. Its views give other layouts, such as
// one attribute of interleaved vertices. It is an operand or an output like any other, and does not count toward [engine.MemoryLimit].
//
// The owner is an engine from [Open], or one of its streams. The buffer must be a storage buffer, and reach
// a multiple of 64 bytes at or after the last element; no byte outside the tensor is changed. Live tensors may
// share a buffer but not bytes, whether through one buffer or two.
func Wrap(owner engine.Owner, buffer Buffer, offset int, dtype tensor.DType, shape ...int) (*engine.Tensor, error) {
	if buffer.Usage&vulkan.BufferUsageFlags(vulkan.BufferUsageStorageBufferBit) == 0 {
		return nil, fault.New(engine.ErrArgument, "the buffer's usage, %#x, lacks BufferUsageStorageBufferBit", buffer.Usage)
	}
	place := foreign.NewBuffer(*(*uint64)(unsafe.Pointer(&buffer.Handle)), int(buffer.Size), offset)
	return engine.Wrap(owner, engine.ForeignBuffer(place), dtype, shape...)
}
