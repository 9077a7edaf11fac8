package vk

import (
	"runtime"
	"time"

	"github.com/vktensor/vktensor/vk/api"
)

// Batch owns what one submission needs: a command buffer, descriptors, uniforms,
// reports, timestamps and a fence. It can be submitted again once Wait has reported it done.
type Batch struct {
	device         *Device
	commandPool    api.CommandPool
	descriptorPool api.DescriptorPool // null with push descriptors
	queryPool      api.QueryPool      // null until it is needed
	commands       []api.CommandBuffer
	fence          []api.Fence
	uniforms       *Buffer
	reports        *Buffer // nil until it is needed
	timestamps     int
	arguments      *arguments
	pins           runtime.Pinner
}

// arguments is room for what recording and submitting give the driver, so that they allocate nothing.
type arguments struct {
	begin   api.CommandBufferBeginInfo
	barrier [1]api.MemoryBarrier
	region  [1]api.BufferCopy
	submit  [1]api.SubmitInfo
	writes  [MaxBuffers + 1]api.WriteDescriptorSet
	newSet  api.DescriptorSetAllocateInfo
	// These are pinned for longer than one call, and it is slow to pin an object twice.
	set     []api.DescriptorSet
	layout  *api.DescriptorSetLayout
	uniform *Range
}

// NewBatch makes an idle batch.
func (d *Device) NewBatch() (*Batch, error) {
	if err := d.ask("batch"); err != nil {
		return nil, err
	}
	b := &Batch{
		device: d, commands: make([]api.CommandBuffer, 1), fence: make([]api.Fence, 1),
		arguments: &arguments{set: make([]api.DescriptorSet, 1), layout: new(api.DescriptorSetLayout), uniform: new(Range)},
	}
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
	if b.fence[0], err = create(d, "vkCreateFence", d.calls.CreateFence, new(api.FenceCreateInfo)); err != nil {
		return err
	}
	pool := api.CommandPoolCreateInfo{QueueFamilyIndex: d.family}
	if b.commandPool, err = create(d, "vkCreateCommandPool", d.calls.CreateCommandPool, &pool); err != nil {
		return err
	}
	commands := api.CommandBufferAllocateInfo{CommandPool: b.commandPool, CommandBufferCount: 1}
	if err := check("vkAllocateCommandBuffers", d.calls.AllocateCommandBuffers(d.handle, &commands, b.commands)); err != nil || d.PushDescriptors {
		return err
	}
	defer b.pins.Unpin()
	sizes := []api.DescriptorPoolSize{
		{Type: api.DescriptorTypeStorageBuffer, DescriptorCount: MaxCommands * MaxBuffers},
		{Type: api.DescriptorTypeUniformBuffer, DescriptorCount: MaxCommands},
	}
	descriptors := api.DescriptorPoolCreateInfo{MaxSets: MaxCommands, PoolSizeCount: uint32(len(sizes)), PPoolSizes: api.PinAll(&b.pins, sizes)}
	b.descriptorPool, err = create(d, "vkCreateDescriptorPool", d.calls.CreateDescriptorPool, &descriptors)
	return err
}

// Submit gives the recorded commands to the queue. After ErrOutOfMemory nothing has run, and it may be tried again.
func (b *Batch) Submit() error {
	d := b.device
	if err := d.ask("submit"); err != nil {
		return err
	}
	defer b.pins.Unpin()
	submit := b.arguments.submit[:]
	submit[0] = api.SubmitInfo{CommandBufferCount: 1, PCommandBuffers: api.PinAll(&b.pins, b.commands)}
	d.queueLock.Lock()
	defer d.queueLock.Unlock()
	return check("vkQueueSubmit", d.calls.QueueSubmit(d.queue, submit, b.fence[0]))
}

// Wait reports whether the batch is done, after polling so many times and then sleeping for at most timeout.
func (b *Batch) Wait(polls int, timeout time.Duration) (bool, error) {
	d := b.device
	if err := d.ask("wait"); err != nil {
		return false, err
	}
	for range polls {
		if result := d.calls.GetFenceStatus(d.handle, b.fence[0]); result != api.NotReady {
			return result == api.Success, check("vkGetFenceStatus", result)
		}
	}
	if timeout == 0 {
		return false, nil
	}
	result := d.calls.WaitForFences(d.handle, b.fence, api.True, uint64(timeout))
	return result == api.Success, check("vkWaitForFences", result)
}

// Timestamps returns the ticks that a finished batch noted, in order.
func (b *Batch) Timestamps() ([]uint64, error) {
	const tickBytes = 8
	if b.timestamps == 0 {
		return nil, nil
	}
	d, ticks := b.device, make([]uint64, b.timestamps)
	result := d.calls.GetQueryPoolResults(d.handle, b.queryPool, 0, uint32(len(ticks)), api.Bytes(ticks), tickBytes, api.QueryResult64Bit)
	return ticks, check("vkGetQueryPoolResults", result)
}

// Destroy frees the batch, which must not be running.
func (b *Batch) Destroy() {
	d := b.device
	d.calls.DestroyCommandPool(d.handle, b.commandPool)
	d.calls.DestroyDescriptorPool(d.handle, b.descriptorPool)
	d.calls.DestroyQueryPool(d.handle, b.queryPool)
	d.calls.DestroyFence(d.handle, b.fence[0])
	if b.uniforms != nil {
		b.uniforms.Destroy()
	}
	if b.reports != nil {
		b.reports.Destroy()
	}
	d.objects.Add(-1)
}
