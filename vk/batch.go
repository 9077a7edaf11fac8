package vk

// #include "shim.h"
import "C"

import (
	"time"
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

// Batch owns what one submission needs: a command buffer, descriptors, uniforms,
// timestamps and a fence. It can be submitted again once Wait has reported it done.
type Batch struct {
	device     *Device
	shim       *C.VktBatch
	uniforms   *Buffer
	timestamps int
}

// NewBatch makes an idle batch.
func (d *Device) NewBatch() (*Batch, error) {
	if err := d.ask("batch"); err != nil {
		return nil, err
	}
	b := &Batch{device: d, shim: new(C.VktBatch)}
	d.objects.Add(1)
	if err := b.init(); err != nil {
		b.Destroy()
		return nil, err
	}
	return b, nil
}

func (b *Batch) init() (err error) {
	d := b.device
	if b.uniforms, err = d.NewBuffer(MaxCommands*MaxUniformBytes, Parameters); err != nil {
		return err
	}
	b.shim.uniforms = recast[C.VkHandle](b.uniforms.handle)

	pool := vulkan.CommandPoolCreateInfo{SType: vulkan.StructureTypeCommandPoolCreateInfo, QueueFamilyIndex: d.family}
	defer pool.Free()
	if err := check("vkCreateCommandPool", vulkan.CreateCommandPool(d.handle, &pool, nil, recast[*vulkan.CommandPool](&b.shim.commandPool))); err != nil {
		return err
	}
	fence := vulkan.FenceCreateInfo{SType: vulkan.StructureTypeFenceCreateInfo}
	defer fence.Free()
	if err := check("vkCreateFence", vulkan.CreateFence(d.handle, &fence, nil, recast[*vulkan.Fence](&b.shim.fence))); err != nil {
		return err
	}
	return check("allocating a command buffer", C.vktInitBatch(d.shim, b.shim, MaxCommands))
}

func (b *Batch) needQueries() error {
	if b.shim.queryPool != 0 {
		return nil
	}
	info := vulkan.QueryPoolCreateInfo{SType: vulkan.StructureTypeQueryPoolCreateInfo, QueryType: vulkan.QueryTypeTimestamp, QueryCount: MaxCommands}
	defer info.Free()
	return check("vkCreateQueryPool", vulkan.CreateQueryPool(b.device.handle, &info, nil, recast[*vulkan.QueryPool](&b.shim.queryPool)))
}

// Submit gives the recorded commands to the queue. Calls on one device must not
// overlap. After ErrOutOfMemory nothing has run, and it may be tried again.
func (b *Batch) Submit() error {
	if err := b.device.ask("submit"); err != nil {
		return err
	}
	return check("vkQueueSubmit", C.vktSubmit(b.device.shim, b.shim))
}

// Record replaces the batch's commands. Different batches may be recorded at the same time.
func (b *Batch) Record(c *Commands) error {
	if err := b.device.ask("record"); err != nil {
		return err
	}
	if b.timestamps = c.timestamps; b.timestamps > 0 {
		if err := b.needQueries(); err != nil {
			return err
		}
	}
	copy(b.uniforms.Mapped, unsafe.Slice(recast[*byte](first(c.uniforms)), 4*len(c.uniforms)))
	return check("recording commands", C.vktRecord(b.device.shim, b.shim, first(c.list), C.uint32_t(len(c.list)),
		recast[*C.VkDescriptorBufferInfo](first(c.ranges)), (*C.uint32_t)(first(c.push)), C.uint32_t(c.timestamps), flag(c.hostReads)))
}

// Wait reports whether the batch is done, after polling so many times and then sleeping for at most timeout.
func (b *Batch) Wait(polls int, timeout time.Duration) (bool, error) {
	if err := b.device.ask("wait"); err != nil {
		return false, err
	}
	result := C.vktWait(b.device.shim, b.shim.fence, C.uint32_t(polls), C.uint64_t(timeout))
	return result == 0, check("vkWaitForFences", result)
}

// Timestamps returns the ticks that a finished batch noted, in order.
func (b *Batch) Timestamps() ([]uint64, error) {
	if b.timestamps == 0 {
		return nil, nil
	}
	ticks := make([]uint64, b.timestamps)
	return ticks, check("vkGetQueryPoolResults", C.vktTimestamps(b.device.shim, b.shim.queryPool, C.uint32_t(len(ticks)), (*C.uint64_t)(&ticks[0])))
}

// Destroy frees the batch, which must not be running.
func (b *Batch) Destroy() {
	d := b.device
	vulkan.DestroyCommandPool(d.handle, recast[vulkan.CommandPool](b.shim.commandPool), nil)
	vulkan.DestroyDescriptorPool(d.handle, recast[vulkan.DescriptorPool](b.shim.descriptorPool), nil)
	vulkan.DestroyQueryPool(d.handle, recast[vulkan.QueryPool](b.shim.queryPool), nil)
	vulkan.DestroyFence(d.handle, recast[vulkan.Fence](b.shim.fence), nil)
	if b.uniforms != nil {
		b.uniforms.Destroy()
	}
	d.objects.Add(-1)
}
