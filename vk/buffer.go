package vk

import (
	"unsafe"

	"github.com/vktensor/vktensor/vk/api"
)

// Buffer is a buffer and the allocations behind it, of which only a sparse one has several.
type Buffer struct {
	Mapped []byte // nil for DeviceLocal
	device *Device
	handle api.Buffer
	memory []api.DeviceMemory
}

// BorrowedBuffer is an application's, which is never destroyed here.
func BorrowedBuffer(handle api.Buffer) *Buffer { return &Buffer{handle: handle} }

// Range is part of a Buffer, laid out as the driver takes it.
type Range = api.DescriptorBufferInfo

// Range returns size bytes from offset.
func (b *Buffer) Range(offset, size int) Range {
	return Range{Buffer: b.handle, Offset: api.DeviceSize(offset), Range: api.DeviceSize(size)}
}

// NewBuffer allocates a buffer, whose contents are undefined. One of more than MaxAllocation
// bytes must be DeviceLocal, and may wait for what the queue is running.
func (d *Device) NewBuffer(size int, place Placement) (*Buffer, error) {
	info := api.BufferCreateInfo{
		Size:  api.DeviceSize(size),
		Usage: api.BufferUsageStorageBufferBit | api.BufferUsageTransferSrcBit | api.BufferUsageTransferDstBit,
	}
	if place == Parameters {
		info.Usage = api.BufferUsageUniformBufferBit
	}
	isSparse := size > d.MaxAllocation
	if isSparse {
		info.Flags = api.BufferCreateSparseBindingBit
	}
	handle, err := create(d, "vkCreateBuffer", d.calls.CreateBuffer, &info)
	if err != nil {
		return nil, err
	}
	b := &Buffer{device: d, handle: handle}
	d.objects.Add(1)
	var needs api.MemoryRequirements
	d.calls.GetBufferMemoryRequirements(d.handle, handle, &needs)
	if isSparse {
		err = b.backInPieces(needs)
	} else {
		err = b.back(needs, place)
	}
	if err == nil && place != DeviceLocal {
		err = b.mapMemory(size)
	}
	if err != nil {
		b.Destroy()
		return nil, err
	}
	return b, nil
}

// back gives the buffer one allocation.
func (b *Buffer) back(needs api.MemoryRequirements, place Placement) error {
	d := b.device
	memory, err := d.allocate(int(needs.Size), place, needs.MemoryTypeBits)
	if err != nil {
		return err
	}
	b.memory = append(b.memory, memory)
	return check("vkBindBufferMemory", d.calls.BindBufferMemory(d.handle, b.handle, memory, 0))
}

func (b *Buffer) mapMemory(size int) error {
	d := b.device
	var start unsafe.Pointer
	if err := check("vkMapMemory", d.calls.MapMemory(d.handle, b.memory[0], 0, api.DeviceSize(size), 0, &start)); err != nil {
		return err
	}
	b.Mapped = unsafe.Slice((*byte)(start), size)
	return nil
}

// Destroy frees the buffer, which the device must have finished with.
func (b *Buffer) Destroy() {
	d := b.device
	d.calls.DestroyBuffer(d.handle, b.handle)
	d.objects.Add(-1)
	for _, memory := range b.memory {
		d.free(memory)
	}
}
