// The part of the Vulkan API that the shim uses, declared from the
// specification so that building needs no Vulkan headers.
#ifndef VKT_SPEC_H
#define VKT_SPEC_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t VkResult;
typedef uint64_t VkHandle; // any non-dispatchable handle
typedef uintptr_t VkObject; // any dispatchable handle

#define VK_HEAD uint32_t sType; const void *pNext

enum {
	ST_APPLICATION = 0, ST_INSTANCE = 1, ST_DEVICE_QUEUE = 2, ST_DEVICE = 3, ST_SUBMIT = 4,
	ST_SHADER_MODULE = 16, ST_PIPELINE_CACHE = 17, ST_SHADER_STAGE = 18, ST_COMPUTE_PIPELINE = 29,
	ST_PIPELINE_LAYOUT = 30, ST_SET_LAYOUT = 32, ST_DESCRIPTOR_POOL = 33, ST_SET_ALLOCATE = 34,
	ST_WRITE_SET = 35, ST_COMMAND_BUFFER_ALLOCATE = 40, ST_COMMAND_BUFFER_BEGIN = 42, ST_MEMORY_BARRIER = 46,
	ST_DEBUG_MESSENGER = 1000128004, ST_REQUIRED_SUBGROUP_SIZE = 1000225001, ST_PIPELINE_ROBUSTNESS = 1000068000,
	ST_EXECUTABLE_INFO = 1000269003, ST_EXECUTABLE_STATISTIC = 1000269004, ST_MATRIX_PROPERTIES = 1000506001,
};
enum { DESCRIPTOR_UNIFORM = 6, DESCRIPTOR_STORAGE = 7, BIND_COMPUTE = 1, SHADER_COMPUTE = 0x20 };
enum { STAGE_COMPUTE = 0x800, STAGE_TRANSFER = 0x1000, STAGE_BOTTOM = 0x2000, STAGE_HOST = 0x4000 };
enum {
	ACCESS_SHADER_READ = 0x20, ACCESS_SHADER_WRITE = 0x40, ACCESS_TRANSFER_READ = 0x800,
	ACCESS_TRANSFER_WRITE = 0x1000, ACCESS_HOST_READ = 0x2000,
};
enum {
	INSTANCE_ENUMERATE_PORTABILITY = 1, SET_LAYOUT_PUSH = 1, ONE_TIME_SUBMIT = 1, STAGE_FULL_SUBGROUPS = 2,
	PIPELINE_CAPTURE_STATISTICS = 0x40, QUERY_64_BIT = 1, STATISTIC_FLOAT = 3, STATISTIC_BOOL = 0,
	ROBUSTNESS_DISABLED = 1, ROBUSTNESS_CHECKED = 2,
	SEVERITY_WARNING = 0x100, SEVERITY_ERROR = 0x1000, MESSAGE_VALIDATION = 2, MESSAGE_PERFORMANCE = 4,
};

typedef struct { VK_HEAD; const char *name; uint32_t version; const char *engine; uint32_t engineVersion, apiVersion; } VkApplicationInfo;
typedef struct {
	VK_HEAD; uint32_t flags; const VkApplicationInfo *application;
	uint32_t layerCount; const char *const *layers; uint32_t extensionCount; const char *const *extensions;
} VkInstanceCreateInfo;
typedef struct { char name[256]; uint32_t version; } VkExtensionProperties;
typedef struct { uint32_t flags, count, timestampBits, granularity[3]; } VkQueueFamilyProperties;
typedef struct { VK_HEAD; uint32_t flags, family, count; const float *priorities; } VkDeviceQueueCreateInfo;
typedef struct {
	VK_HEAD; uint32_t flags, queueCount; const VkDeviceQueueCreateInfo *queues;
	uint32_t layerCount; const char *const *layers; uint32_t extensionCount; const char *const *extensions;
	const void *features;
} VkDeviceCreateInfo;
typedef struct { VK_HEAD; uint32_t m, n, k, a, b, c, result, saturating, scope; } VkCooperativeMatrixProperties;

typedef struct { VK_HEAD; uint32_t flags; const char *idName; int32_t id; const char *message; } VkDebugCallbackData;
typedef uint32_t (*VkDebugCallback)(uint32_t severity, uint32_t types, const VkDebugCallbackData *, void *);
typedef struct { VK_HEAD; uint32_t flags, severities, types; VkDebugCallback callback; void *user; } VkDebugMessengerCreateInfo;

typedef struct { VK_HEAD; uint32_t flags; size_t size; const void *data; } VkBlobCreateInfo; // a shader module or a pipeline cache
typedef struct { uint32_t binding, type, count, stages; const void *samplers; } VkSetLayoutBinding;
typedef struct { VK_HEAD; uint32_t flags, count; const VkSetLayoutBinding *bindings; } VkSetLayoutCreateInfo;
typedef struct { uint32_t stages, offset, size; } VkPushConstantRange;
typedef struct {
	VK_HEAD; uint32_t flags, setCount; const VkHandle *sets; uint32_t rangeCount; const VkPushConstantRange *ranges;
} VkPipelineLayoutCreateInfo;
typedef struct { uint32_t id, offset; size_t size; } VkSpecializationMapEntry;
typedef struct { uint32_t count; const VkSpecializationMapEntry *entries; size_t size; const void *data; } VkSpecializationInfo;
typedef struct { VK_HEAD; uint32_t size; } VkRequiredSubgroupSize;
typedef struct { VK_HEAD; uint32_t flags, stage; VkHandle module; const char *entry; const VkSpecializationInfo *constants; } VkShaderStageCreateInfo;
typedef struct { VK_HEAD; uint32_t storageBuffers, uniformBuffers, vertexInputs, images; } VkPipelineRobustness;
typedef struct { VK_HEAD; uint32_t flags; VkShaderStageCreateInfo stage; VkHandle layout, base; int32_t baseIndex; } VkComputePipelineCreateInfo;
typedef struct { VK_HEAD; VkHandle pipeline; uint32_t index; } VkExecutableInfo;
typedef struct { VK_HEAD; char name[256], description[256]; uint32_t format; uint64_t value; } VkExecutableStatistic;

typedef struct { uint32_t type, count; } VkDescriptorPoolSize;
typedef struct { VK_HEAD; uint32_t flags, maxSets, sizeCount; const VkDescriptorPoolSize *sizes; } VkDescriptorPoolCreateInfo;
typedef struct { VK_HEAD; VkHandle pool; uint32_t count; const VkHandle *layouts; } VkSetAllocateInfo;
typedef struct { VkHandle buffer; uint64_t offset, size; } VkDescriptorBufferInfo;
typedef struct {
	VK_HEAD; VkHandle set; uint32_t binding, element, count, type;
	const void *images; const VkDescriptorBufferInfo *buffers; const void *views;
} VkWriteDescriptorSet;

typedef struct { VK_HEAD; VkHandle pool; uint32_t level, count; } VkCommandBufferAllocateInfo;
typedef struct { VK_HEAD; uint32_t flags; const void *inheritance; } VkCommandBufferBeginInfo;
typedef struct { VK_HEAD; uint32_t source, destination; } VkMemoryBarrier;
typedef struct { uint64_t source, destination, size; } VkBufferCopy;
typedef struct {
	VK_HEAD; uint32_t waitCount; const void *waits, *waitStages;
	uint32_t bufferCount; const VkObject *buffers; uint32_t signalCount; const void *signals;
} VkSubmitInfo;

// X(result, name, parameters) for each device-level entry point.
#define VKT_DEVICE_CALLS(X) \
	X(VkResult, CreateShaderModule, (VkObject, const VkBlobCreateInfo *, const void *, VkHandle *)) \
	X(void, DestroyShaderModule, (VkObject, VkHandle, const void *)) \
	X(VkResult, CreateDescriptorSetLayout, (VkObject, const VkSetLayoutCreateInfo *, const void *, VkHandle *)) \
	X(VkResult, CreatePipelineLayout, (VkObject, const VkPipelineLayoutCreateInfo *, const void *, VkHandle *)) \
	X(VkResult, CreateComputePipelines, (VkObject, VkHandle, uint32_t, const VkComputePipelineCreateInfo *, const void *, VkHandle *)) \
	X(VkResult, CreatePipelineCache, (VkObject, const VkBlobCreateInfo *, const void *, VkHandle *)) \
	X(VkResult, GetPipelineCacheData, (VkObject, VkHandle, size_t *, void *)) \
	X(VkResult, GetPipelineExecutableStatisticsKHR, (VkObject, const VkExecutableInfo *, uint32_t *, VkExecutableStatistic *)) \
	X(VkResult, CreateDescriptorPool, (VkObject, const VkDescriptorPoolCreateInfo *, const void *, VkHandle *)) \
	X(VkResult, ResetDescriptorPool, (VkObject, VkHandle, uint32_t)) \
	X(VkResult, AllocateDescriptorSets, (VkObject, const VkSetAllocateInfo *, VkHandle *)) \
	X(void, UpdateDescriptorSets, (VkObject, uint32_t, const VkWriteDescriptorSet *, uint32_t, const void *)) \
	X(VkResult, AllocateCommandBuffers, (VkObject, const VkCommandBufferAllocateInfo *, VkObject *)) \
	X(VkResult, ResetCommandPool, (VkObject, VkHandle, uint32_t)) \
	X(VkResult, BeginCommandBuffer, (VkObject, const VkCommandBufferBeginInfo *)) \
	X(VkResult, EndCommandBuffer, (VkObject)) \
	X(void, CmdBindPipeline, (VkObject, uint32_t, VkHandle)) \
	X(void, CmdBindDescriptorSets, (VkObject, uint32_t, VkHandle, uint32_t, uint32_t, const VkHandle *, uint32_t, const uint32_t *)) \
	X(void, CmdPushDescriptorSetKHR, (VkObject, uint32_t, VkHandle, uint32_t, uint32_t, const VkWriteDescriptorSet *)) \
	X(void, CmdPushConstants, (VkObject, VkHandle, uint32_t, uint32_t, uint32_t, const void *)) \
	X(void, CmdDispatch, (VkObject, uint32_t, uint32_t, uint32_t)) \
	X(void, CmdPipelineBarrier, (VkObject, uint32_t, uint32_t, uint32_t, uint32_t, const VkMemoryBarrier *, uint32_t, const void *, uint32_t, const void *)) \
	X(void, CmdCopyBuffer, (VkObject, VkHandle, VkHandle, uint32_t, const VkBufferCopy *)) \
	X(void, CmdFillBuffer, (VkObject, VkHandle, uint64_t, uint64_t, uint32_t)) \
	X(void, CmdResetQueryPool, (VkObject, VkHandle, uint32_t, uint32_t)) \
	X(void, CmdWriteTimestamp, (VkObject, uint32_t, VkHandle, uint32_t)) \
	X(VkResult, GetQueryPoolResults, (VkObject, VkHandle, uint32_t, uint32_t, size_t, void *, uint64_t, uint32_t)) \
	X(VkResult, QueueSubmit, (VkObject, uint32_t, const VkSubmitInfo *, VkHandle)) \
	X(VkResult, ResetFences, (VkObject, uint32_t, const VkHandle *)) \
	X(VkResult, GetFenceStatus, (VkObject, VkHandle)) \
	X(VkResult, WaitForFences, (VkObject, uint32_t, const VkHandle *, uint32_t, uint64_t))

#endif
