// Recording a whole list of commands in one call from Go, and running it.
#include "shim.h"

VkResult vktInitBatch(const VktDevice *d, VktBatch *b, uint32_t dispatches) {
	VkCommandBufferAllocateInfo commands = {.sType = ST_COMMAND_BUFFER_ALLOCATE, .pool = b->commandPool, .count = 1};
	VkResult result = d->AllocateCommandBuffers(d->handle, &commands, &b->commands);
	if (result || d->pushDescriptors) return result;
	VkDescriptorPoolSize sizes[] = {{DESCRIPTOR_STORAGE, dispatches * VKT_MAX_BUFFERS}, {DESCRIPTOR_UNIFORM, dispatches}};
	VkDescriptorPoolCreateInfo pool = {.sType = ST_DESCRIPTOR_POOL, .maxSets = dispatches, .sizeCount = 2, .sizes = sizes};
	return d->CreateDescriptorPool(d->handle, &pool, NULL, &b->descriptorPool);
}

static VkResult bindBuffers(const VktDevice *d, const VktBatch *b, const VktCommand *c, const VkDescriptorBufferInfo *ranges) {
	VkHandle set = 0;
	if (!d->pushDescriptors) {
		VkSetAllocateInfo info = {.sType = ST_SET_ALLOCATE, .pool = b->descriptorPool, .count = 1, .layouts = &c->pipeline.setLayout};
		VkResult result = d->AllocateDescriptorSets(d->handle, &info, &set);
		if (result) return result;
	}
	VkWriteDescriptorSet writes[VKT_MAX_BUFFERS + 1];
	VkDescriptorBufferInfo uniform = {b->uniforms, c->uniformOffset, c->uniformBytes};
	uint32_t n = 0;
	for (; n < c->ranges; n++)
		writes[n] = (VkWriteDescriptorSet){.sType = ST_WRITE_SET, .set = set, .binding = n, .count = 1, .type = DESCRIPTOR_STORAGE, .buffers = &ranges[n]};
	if (c->uniformBytes)
		writes[n++] = (VkWriteDescriptorSet){.sType = ST_WRITE_SET, .set = set, .binding = VKT_UNIFORM_BINDING, .count = 1, .type = DESCRIPTOR_UNIFORM, .buffers = &uniform};
	if (d->pushDescriptors) {
		d->CmdPushDescriptorSetKHR(b->commands, BIND_COMPUTE, c->pipeline.layout, 0, n, writes);
	} else {
		d->UpdateDescriptorSets(d->handle, n, writes, 0, NULL);
		d->CmdBindDescriptorSets(b->commands, BIND_COMPUTE, c->pipeline.layout, 0, 1, &set, 0, NULL);
	}
	return 0;
}

static void barrier(const VktDevice *d, VkObject commands, uint32_t stages, uint32_t access) {
	VkMemoryBarrier memory = {.sType = ST_MEMORY_BARRIER, .source = ACCESS_SHADER_WRITE | ACCESS_TRANSFER_WRITE, .destination = access};
	d->CmdPipelineBarrier(commands, STAGE_COMPUTE | STAGE_TRANSFER, stages, 0, 1, &memory, 0, NULL, 0, NULL);
}

VkResult vktRecord(const VktDevice *d, const VktBatch *b, const VktCommand *commands, uint32_t count,
	const VkDescriptorBufferInfo *ranges, const uint32_t *push, uint32_t timestamps, uint32_t hostReads) {
	VkResult result;
	VkCommandBufferBeginInfo begin = {.sType = ST_COMMAND_BUFFER_BEGIN, .flags = ONE_TIME_SUBMIT};
	if ((result = d->ResetFences(d->handle, 1, &b->fence))) return result;
	if ((result = d->ResetCommandPool(d->handle, b->commandPool, 0))) return result;
	if (b->descriptorPool && (result = d->ResetDescriptorPool(d->handle, b->descriptorPool, 0))) return result;
	if ((result = d->BeginCommandBuffer(b->commands, &begin))) return result;
	if (timestamps) d->CmdResetQueryPool(b->commands, b->queryPool, 0, timestamps);

	VkHandle bound = 0;
	uint32_t query = 0;
	for (const VktCommand *c = commands; c < commands + count; c++) {
		const VkDescriptorBufferInfo *r = ranges + c->firstRange;
		switch (c->kind) {
		case VKT_DISPATCH:
			if (c->pipeline.pipeline != bound) d->CmdBindPipeline(b->commands, BIND_COMPUTE, bound = c->pipeline.pipeline);
			if ((result = bindBuffers(d, b, c, r))) return result;
			if (c->pushWords) d->CmdPushConstants(b->commands, c->pipeline.layout, SHADER_COMPUTE, 0, 4 * c->pushWords, push + c->firstPush);
			d->CmdDispatch(b->commands, c->groups[0], c->groups[1], c->groups[2]);
			break;
		case VKT_BARRIER:
			barrier(d, b->commands, STAGE_COMPUTE | STAGE_TRANSFER,
				ACCESS_SHADER_READ | ACCESS_SHADER_WRITE | ACCESS_TRANSFER_READ | ACCESS_TRANSFER_WRITE);
			break;
		case VKT_COPY:
			d->CmdCopyBuffer(b->commands, r[0].buffer, r[1].buffer, 1, &(VkBufferCopy){r[0].offset, r[1].offset, r[0].size});
			break;
		case VKT_FILL:
			d->CmdFillBuffer(b->commands, r->buffer, r->offset, r->size, 0);
			break;
		case VKT_TIMESTAMP:
			d->CmdWriteTimestamp(b->commands, STAGE_BOTTOM, b->queryPool, query++);
			break;
		}
	}
	if (hostReads) barrier(d, b->commands, STAGE_HOST, ACCESS_HOST_READ);
	return d->EndCommandBuffer(b->commands);
}

VkResult vktSubmit(const VktDevice *d, const VktBatch *b) {
	VkSubmitInfo submit = {.sType = ST_SUBMIT, .bufferCount = 1, .buffers = &b->commands};
	return d->QueueSubmit(d->queue, 1, &submit, b->fence);
}

// vktWait polls the fence, and then sleeps on it. It returns 0 once the fence is signalled.
VkResult vktWait(const VktDevice *d, VkHandle fence, uint32_t polls, uint64_t nanoseconds) {
	VkResult result = 1;
	while (polls-- && (result = d->GetFenceStatus(d->handle, fence)) > 0) {}
	return result > 0 && nanoseconds ? d->WaitForFences(d->handle, 1, &fence, 1, nanoseconds) : result;
}

VkResult vktTimestamps(const VktDevice *d, VkHandle pool, uint32_t count, uint64_t *out) {
	return d->GetQueryPoolResults(d->handle, pool, 0, count, 8 * count, out, 8, QUERY_64_BIT);
}
