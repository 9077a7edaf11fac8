// The calls that the Go files of this package make into the shim.
#ifndef VKT_SHIM_H
#define VKT_SHIM_H

#include <stdlib.h>
#include "spec.h"

enum { VKT_MAX_BUFFERS = 15, VKT_UNIFORM_BINDING = 15 };

typedef struct {
	VkObject handle, queue;
	uint32_t pushDescriptors;
#define X(result, name, parameters) result(*name) parameters;
	VKT_DEVICE_CALLS(X)
#undef X
} VktDevice;

// One extensible struct of a feature or property query: a header, then 32-bit words.
typedef struct { VK_HEAD; uint32_t words[256]; } VktLink;

// instance.c
void *vktLoad(void);
uint32_t vktInstanceVersion(void);
VkResult vktExtensions(VkObject physical, uint32_t *count, VkExtensionProperties *out);
VkResult vktCreateInstance(uint32_t version, uint32_t portability, uint32_t validate, VkObject *out);
size_t vktTakeMessages(char *out, size_t size);
VkResult vktPhysicalDevices(uint32_t *count, VkObject *out);
void vktQueueFamilies(VkObject physical, uint32_t *count, VkQueueFamilyProperties *out);
void vktQuery(VkObject physical, uint32_t features, VktLink *chain, uint32_t count);
VkResult vktMatrixShapes(VkObject physical, uint32_t *count, VkCooperativeMatrixProperties *out);
VkResult vktCreateDevice(VkObject physical, uint32_t family, const char *const *extensions, uint32_t extensionCount,
	VktLink *features, uint32_t featureCount, VktDevice *out);

// pipeline.c
typedef struct { VkHandle pipeline, layout, setLayout; } VktPipeline;
typedef struct { uint32_t buffers, uniform, pushBytes, subgroupSize, fullSubgroups, statistics, robustness; } VktPipelineInfo;
VkResult vktCreatePipeline(const VktDevice *d, VkHandle cache, VktPipelineInfo info, const uint32_t *code, size_t words,
	const uint32_t *constants, uint32_t constantCount, VktPipeline *out);
VkResult vktStatistics(const VktDevice *d, VkHandle pipeline, uint32_t *count, VkExecutableStatistic *out);
VkResult vktCreateCache(const VktDevice *d, const void *data, size_t size, VkHandle *out);
VkResult vktCacheData(const VktDevice *d, VkHandle cache, size_t *size, void *data);

// batch.c
enum { VKT_DISPATCH, VKT_BARRIER, VKT_COPY, VKT_FILL, VKT_TIMESTAMP };
typedef struct {
	uint32_t kind, groups[3];
	VktPipeline pipeline;
	uint32_t firstRange, ranges, firstPush, pushWords, uniformOffset, uniformBytes;
} VktCommand;
typedef struct { VkHandle commandPool, descriptorPool, queryPool, fence, uniforms; VkObject commands; } VktBatch;
VkResult vktInitBatch(const VktDevice *d, VktBatch *b, uint32_t dispatches);
VkResult vktSubmit(const VktDevice *d, const VktBatch *b);
VkResult vktRecord(const VktDevice *d, const VktBatch *b, const VktCommand *commands, uint32_t count,
	const VkDescriptorBufferInfo *ranges, const uint32_t *push, uint32_t timestamps, uint32_t hostReads);
VkResult vktWait(const VktDevice *d, VkHandle fence, uint32_t polls, uint64_t nanoseconds);
VkResult vktTimestamps(const VktDevice *d, VkHandle pool, uint32_t count, uint64_t *out);

#endif
