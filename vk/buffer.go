package vk

// #include "shim.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

// Placement says where a buffer's memory should be.
type Placement int

// The placements.
const (
	DeviceLocal Placement = iota // fastest for shaders; never mapped
	Staging                      // mapped, and fast for the host to read
	Parameters                   // mapped, and near the device if it can be
)

type memoryType struct {
	flags vulkan.MemoryPropertyFlagBits
	heap  int // its size
}

func (p *Physical) readMemory() {
	var props vulkan.PhysicalDeviceMemoryProperties
	vulkan.GetPhysicalDeviceMemoryProperties(recast[vulkan.PhysicalDevice](p.handle), &props)
	props.Deref()
	defer props.Free()
	for _, t := range props.MemoryTypes[:props.MemoryTypeCount] {
		t.Deref()
		heap := props.MemoryHeaps[t.HeapIndex]
		heap.Deref()
		flags := vulkan.MemoryPropertyFlagBits(t.PropertyFlags)
		p.memoryTypes = append(p.memoryTypes, memoryType{flags, int(heap.Size)})
		if flags&vulkan.MemoryPropertyDeviceLocalBit != 0 {
			p.Memory = max(p.Memory, int(heap.Size))
		}
	}
}

// memoryChoices lists the memory types for a placement, best first. Drivers list plainer types earlier.
func (p *Physical) memoryChoices(place Placement, allowed uint32) []uint32 {
	const local, mapped = vulkan.MemoryPropertyDeviceLocalBit, vulkan.MemoryPropertyHostVisibleBit | vulkan.MemoryPropertyHostCoherentBit
	wishes := map[Placement][]vulkan.MemoryPropertyFlagBits{
		DeviceLocal: {local},
		Staging:     {mapped | vulkan.MemoryPropertyHostCachedBit, mapped},
		Parameters:  {mapped | local, mapped},
	}[place]
	var choices []uint32
	for _, wish := range wishes {
		for i, t := range p.memoryTypes {
			if allowed>>i&1 != 0 && t.flags&wish == wish && (place != DeviceLocal || t.heap == p.Memory) {
				choices = append(choices, uint32(i))
				break
			}
		}
	}
	return choices
}

// Buffer owns a buffer and the one allocation behind it.
type Buffer struct {
	Mapped []byte // nil for DeviceLocal
	device *Device
	handle vulkan.Buffer
	memory vulkan.DeviceMemory
}

// Range is part of a Buffer, laid out as the driver takes it.
type Range struct{ info C.VkDescriptorBufferInfo }

// Range returns size bytes from offset.
func (b *Buffer) Range(offset, size int) Range {
	return Range{C.VkDescriptorBufferInfo{recast[C.VkHandle](b.handle), C.uint64_t(offset), C.uint64_t(size)}}
}

// NewBuffer allocates a buffer, whose contents are undefined.
func (d *Device) NewBuffer(size int, place Placement) (*Buffer, error) {
	if err := d.ask("allocate"); err != nil {
		return nil, err
	}
	usage := vulkan.BufferUsageStorageBufferBit | vulkan.BufferUsageTransferSrcBit | vulkan.BufferUsageTransferDstBit
	if place == Parameters {
		usage = vulkan.BufferUsageUniformBufferBit
	}
	info := vulkan.BufferCreateInfo{SType: vulkan.StructureTypeBufferCreateInfo, Size: vulkan.DeviceSize(size), Usage: vulkan.BufferUsageFlags(usage)}
	defer info.Free()
	var handle vulkan.Buffer
	if err := check("vkCreateBuffer", vulkan.CreateBuffer(d.handle, &info, nil, &handle)); err != nil {
		return nil, err
	}
	b := &Buffer{device: d, handle: handle}
	d.objects.Add(1)
	if err := b.back(size, place); err != nil {
		b.Destroy()
		return nil, err
	}
	return b, nil
}

// back gives the buffer its memory.
func (b *Buffer) back(size int, place Placement) error {
	d := b.device
	var needs vulkan.MemoryRequirements
	vulkan.GetBufferMemoryRequirements(d.handle, b.handle, &needs)
	needs.Deref()
	defer needs.Free()
	err := fmt.Errorf("no memory type suits the buffer: %w", ErrOutOfMemory)
	for _, choice := range d.memoryChoices(place, needs.MemoryTypeBits) {
		info := vulkan.MemoryAllocateInfo{SType: vulkan.StructureTypeMemoryAllocateInfo, AllocationSize: needs.Size, MemoryTypeIndex: choice}
		var memory vulkan.DeviceMemory
		err = check("vkAllocateMemory", vulkan.AllocateMemory(d.handle, &info, nil, &memory))
		info.Free()
		if err == nil {
			b.memory = memory
			break
		}
	}
	if err != nil {
		return err
	}
	if err := check("vkBindBufferMemory", vulkan.BindBufferMemory(d.handle, b.handle, b.memory, 0)); err != nil || place == DeviceLocal {
		return err
	}
	var mapped unsafe.Pointer
	if err := check("vkMapMemory", vulkan.MapMemory(d.handle, b.memory, 0, vulkan.DeviceSize(size), 0, &mapped)); err != nil {
		return err
	}
	b.Mapped = unsafe.Slice((*byte)(mapped), size)
	return nil
}

// Destroy frees the buffer, which the device must have finished with.
func (b *Buffer) Destroy() {
	vulkan.DestroyBuffer(b.device.handle, b.handle, nil)
	vulkan.FreeMemory(b.device.handle, b.memory, nil)
	b.device.objects.Add(-1)
}
