package vk

import "github.com/vktensor/vktensor/vk/api"

// Record replaces the batch's commands. Different batches may be recorded at the same time.
func (b *Batch) Record(c *Commands) error {
	if err := b.device.ask("record"); err != nil {
		return err
	}
	if err := b.placeReports(c); err != nil {
		return err
	}
	if err := b.begin(c.timestamps); err != nil {
		return err
	}
	copy(b.uniforms.Mapped, api.Bytes(c.uniforms))
	defer b.pins.Unpin()
	r := recorder{
		Batch: b, calls: b.device.calls, buffer: b.commands[0], source: c,
		ranges: api.PinAll(&b.pins, c.ranges), uniform: api.Pin(&b.pins, b.arguments.uniform),
	}
	if !b.device.PushDescriptors {
		b.arguments.newSet = api.DescriptorSetAllocateInfo{DescriptorPool: b.descriptorPool, DescriptorSetCount: 1, PSetLayouts: api.Pin(&b.pins, b.arguments.layout)}
	}
	if c.shared {
		r.barrier(anyWrites, ourAccesses)
	}
	for i := range c.list {
		if err := r.record(&c.list[i]); err != nil {
			return err
		}
	}
	if c.shared {
		r.barrier(ourWrites, anyAccesses)
	}
	if c.shared || c.hostReads {
		r.barrier(ourWrites, hostReads)
	}
	return check("vkEndCommandBuffer", r.calls.EndCommandBuffer(r.buffer))
}

// begin makes the batch empty, with room for so many timestamps.
func (b *Batch) begin(timestamps int) (err error) {
	d := b.device
	if b.timestamps = timestamps; timestamps > 0 && b.queryPool == 0 {
		info := api.QueryPoolCreateInfo{QueryType: api.QueryTypeTimestamp, QueryCount: MaxCommands}
		if b.queryPool, err = create(d, "vkCreateQueryPool", d.calls.CreateQueryPool, &info); err != nil {
			return err
		}
	}
	if err := check("vkResetFences", d.calls.ResetFences(d.handle, b.fence)); err != nil {
		return err
	}
	if err := check("vkResetCommandPool", d.calls.ResetCommandPool(d.handle, b.commandPool, 0)); err != nil {
		return err
	}
	if b.descriptorPool != 0 {
		if err := check("vkResetDescriptorPool", d.calls.ResetDescriptorPool(d.handle, b.descriptorPool, 0)); err != nil {
			return err
		}
	}
	b.arguments.begin.Flags = api.CommandBufferUsageOneTimeSubmitBit
	if err := check("vkBeginCommandBuffer", d.calls.BeginCommandBuffer(b.commands[0], &b.arguments.begin)); err != nil {
		return err
	}
	if timestamps > 0 {
		d.calls.CmdResetQueryPool(b.commands[0], b.queryPool, 0, uint32(timestamps))
	}
	return nil
}

// recorder is the state of one Record.
type recorder struct {
	*Batch
	calls           *api.DeviceCalls
	buffer          api.CommandBuffer
	source          *Commands
	ranges, uniform api.Pinned[Range]
	bound           *Pipeline
	queries         uint32
}

func (r *recorder) record(c *command) error {
	ranges := r.source.ranges[c.ranges.from:c.ranges.to]
	switch c.kind {
	case dispatchCommand:
		return r.dispatch(c)
	case barrierCommand:
		r.barrier(ourWrites, ourAccesses)
	case copyCommand:
		from, to, region := &ranges[0], &ranges[1], r.arguments.region[:]
		region[0] = api.BufferCopy{SrcOffset: from.Offset, DstOffset: to.Offset, Size: from.Range}
		r.calls.CmdCopyBuffer(r.buffer, from.Buffer, to.Buffer, region)
	case fillCommand:
		r.calls.CmdFillBuffer(r.buffer, ranges[0].Buffer, ranges[0].Offset, ranges[0].Range, 0)
	case timestampCommand:
		r.calls.CmdWriteTimestamp(r.buffer, api.PipelineStageBottomOfPipeBit, r.queryPool, r.queries)
		r.queries++
	}
	return nil
}

func (r *recorder) dispatch(c *command) error {
	p := c.pipeline
	if p != r.bound {
		r.calls.CmdBindPipeline(r.buffer, api.PipelineBindPointCompute, p.handle)
		r.bound = p
	}
	if err := r.bindBuffers(c); err != nil {
		return err
	}
	if push := r.source.push[c.push.from:c.push.to]; len(push) > 0 {
		r.calls.CmdPushConstants(r.buffer, p.layout, api.ShaderStageComputeBit, 0, api.Bytes(push))
	}
	r.calls.CmdDispatch(r.buffer, c.groups[0], c.groups[1], c.groups[2])
	return nil
}

func (r *recorder) bindBuffers(c *command) error {
	d, a, layout := r.device, r.arguments, c.pipeline.layout
	if d.PushDescriptors {
		r.calls.CmdPushDescriptorSetKHR(r.buffer, api.PipelineBindPointCompute, layout, 0, r.writes(c, 0))
		return nil
	}
	*a.layout = c.pipeline.setLayout
	if err := check("vkAllocateDescriptorSets", r.calls.AllocateDescriptorSets(d.handle, &a.newSet, a.set)); err != nil {
		return err
	}
	r.calls.UpdateDescriptorSets(d.handle, r.writes(c, a.set[0]))
	r.calls.CmdBindDescriptorSets(r.buffer, api.PipelineBindPointCompute, layout, 0, a.set, nil)
	return nil
}

// writes returns a dispatch's descriptors.
func (r *recorder) writes(c *command, set api.DescriptorSet) []api.WriteDescriptorSet {
	writes := r.arguments.writes[:0]
	write := func(binding uint32, kind api.DescriptorType, buffer api.Pinned[Range]) {
		writes = append(writes, api.WriteDescriptorSet{DstSet: set, DstBinding: binding, DescriptorCount: 1, DescriptorType: kind, PBufferInfo: buffer})
	}
	for i := c.ranges.from; i < c.ranges.to; i++ {
		write(i-c.ranges.from, api.DescriptorTypeStorageBuffer, r.ranges.Plus(int(i)))
	}
	if size := c.pipeline.uniformBytes; size > 0 {
		*r.uniform.Target() = r.uniforms.Range(int(c.uniformOffset), size)
		write(UniformBinding, api.DescriptorTypeUniformBuffer, r.uniform)
	}
	return writes
}

// scope is one side of a barrier.
type scope struct {
	stages api.PipelineStageFlags
	access api.AccessFlags
}

var (
	ourWrites   = scope{api.PipelineStageComputeShaderBit | api.PipelineStageTransferBit, api.AccessShaderWriteBit | api.AccessTransferWriteBit}
	ourAccesses = scope{ourWrites.stages, ourWrites.access | api.AccessShaderReadBit | api.AccessTransferReadBit}
	anyWrites   = scope{api.PipelineStageAllCommandsBit, api.AccessMemoryWriteBit}
	anyAccesses = scope{api.PipelineStageAllCommandsBit, api.AccessMemoryWriteBit | api.AccessMemoryReadBit}
	hostReads   = scope{api.PipelineStageHostBit, api.AccessHostReadBit}
)

func (r *recorder) barrier(before, after scope) {
	memory := r.arguments.barrier[:]
	memory[0] = api.MemoryBarrier{SrcAccessMask: before.access, DstAccessMask: after.access}
	r.calls.CmdPipelineBarrier(r.buffer, before.stages, after.stages, 0, memory)
}
