// Compute pipelines, their layouts, and the pipeline cache.
#include "shim.h"

static VkResult createLayouts(const VktDevice *d, VktPipelineInfo info, VktPipeline *out) {
	VkSetLayoutBinding bindings[VKT_MAX_BUFFERS + 1];
	uint32_t count = 0;
	for (; count < info.buffers; count++) bindings[count] = (VkSetLayoutBinding){count, DESCRIPTOR_STORAGE, 1, SHADER_COMPUTE};
	if (info.uniform) bindings[count++] = (VkSetLayoutBinding){VKT_UNIFORM_BINDING, DESCRIPTOR_UNIFORM, 1, SHADER_COMPUTE};
	VkSetLayoutCreateInfo set = {.sType = ST_SET_LAYOUT, .flags = d->pushDescriptors ? SET_LAYOUT_PUSH : 0, .count = count, .bindings = bindings};
	VkResult result = d->CreateDescriptorSetLayout(d->handle, &set, NULL, &out->setLayout);
	if (result) return result;
	VkPushConstantRange push = {SHADER_COMPUTE, 0, info.pushBytes};
	VkPipelineLayoutCreateInfo layout = {.sType = ST_PIPELINE_LAYOUT, .setCount = 1, .sets = &out->setLayout,
		.rangeCount = info.pushBytes > 0, .ranges = &push};
	return d->CreatePipelineLayout(d->handle, &layout, NULL, &out->layout);
}

// constants holds (id, value) pairs. On failure the caller destroys whatever out holds.
VkResult vktCreatePipeline(const VktDevice *d, VkHandle cache, VktPipelineInfo info, const uint32_t *code, size_t words,
	const uint32_t *constants, uint32_t constantCount, VktPipeline *out) {
	VkResult result = createLayouts(d, info, out);
	if (result) return result;
	VkHandle module;
	VkBlobCreateInfo source = {.sType = ST_SHADER_MODULE, .size = 4 * words, .data = code};
	if ((result = d->CreateShaderModule(d->handle, &source, NULL, &module))) return result;

	VkSpecializationMapEntry entries[constantCount + 1];
	for (uint32_t i = 0; i < constantCount; i++) entries[i] = (VkSpecializationMapEntry){constants[2 * i], 8 * i + 4, 4};
	VkSpecializationInfo specialization = {constantCount, entries, 8 * constantCount, constants};
	VkRequiredSubgroupSize subgroup = {.sType = ST_REQUIRED_SUBGROUP_SIZE, .size = info.subgroupSize};
	VkPipelineRobustness robustness = {.sType = ST_PIPELINE_ROBUSTNESS, .storageBuffers = info.robustness, .uniformBuffers = info.robustness};
	VkComputePipelineCreateInfo pipeline = {
		.sType = ST_COMPUTE_PIPELINE, .pNext = info.robustness ? &robustness : NULL,
		.flags = info.statistics ? PIPELINE_CAPTURE_STATISTICS : 0, .layout = out->layout,
		.stage = {.sType = ST_SHADER_STAGE, .pNext = info.subgroupSize ? &subgroup : NULL,
			.flags = info.fullSubgroups ? STAGE_FULL_SUBGROUPS : 0, .stage = SHADER_COMPUTE, .module = module,
			.entry = "main", .constants = constantCount ? &specialization : NULL},
	};
	result = d->CreateComputePipelines(d->handle, cache, 1, &pipeline, NULL, &out->pipeline);
	d->DestroyShaderModule(d->handle, module, NULL);
	return result;
}

VkResult vktStatistics(const VktDevice *d, VkHandle pipeline, uint32_t *count, VkExecutableStatistic *out) {
	for (uint32_t i = 0; out && i < *count; i++) out[i].sType = ST_EXECUTABLE_STATISTIC;
	VkExecutableInfo info = {.sType = ST_EXECUTABLE_INFO, .pipeline = pipeline};
	return d->GetPipelineExecutableStatisticsKHR(d->handle, &info, count, out);
}

VkResult vktCreateCache(const VktDevice *d, const void *data, size_t size, VkHandle *out) {
	VkBlobCreateInfo info = {.sType = ST_PIPELINE_CACHE, .size = size, .data = data};
	return d->CreatePipelineCache(d->handle, &info, NULL, out);
}

VkResult vktCacheData(const VktDevice *d, VkHandle cache, size_t *size, void *data) {
	return d->GetPipelineCacheData(d->handle, cache, size, data);
}
