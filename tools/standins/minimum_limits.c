// A Vulkan driver that wraps the one at $WRAPPED_ICD, which must have one type of memory. It reports an integrated
// Vulkan 1.1 GPU with the minimum limits, but $STORAGE_BUFFERS of those, and a small device-local heap that fills up.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { LOCAL, HOST }; // the types of memory, and their heaps
static const VkDeviceSize localBytes = 96 << 20;
static _Atomic VkDeviceSize localTaken; // it is never given back, which only makes the heap fill sooner

static PFN_vkGetPhysicalDeviceProperties realProperties;
static PFN_vkGetPhysicalDeviceProperties2 realProperties2;
static PFN_vkGetPhysicalDeviceMemoryProperties realMemory;
static PFN_vkGetDeviceProcAddr realDeviceProcAddr;
static PFN_vkGetBufferMemoryRequirements realNeeds;
static PFN_vkGetBufferMemoryRequirements2 realNeeds2;
static PFN_vkAllocateMemory realAllocate;

static void lower(VkPhysicalDeviceProperties *p) {
    VkPhysicalDeviceLimits *l = &p->limits;
    p->apiVersion = VK_API_VERSION_1_1;
    p->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    l->maxComputeWorkGroupInvocations = l->maxComputeWorkGroupSize[0] = l->maxComputeWorkGroupSize[1] = 128;
    l->maxComputeWorkGroupSize[2] = 64;
    l->maxComputeSharedMemorySize = l->maxUniformBufferRange = 16384;
    l->maxPushConstantsSize = 128;
    l->minStorageBufferOffsetAlignment = l->minUniformBufferOffsetAlignment = 256;
    l->maxPerStageDescriptorStorageBuffers = atoi(getenv("STORAGE_BUFFERS"));
}

static void properties(VkPhysicalDevice d, VkPhysicalDeviceProperties *p) {
    realProperties(d, p);
    lower(p);
}

static void properties2(VkPhysicalDevice d, VkPhysicalDeviceProperties2 *p) {
    realProperties2(d, p);
    lower(&p->properties);
}

static void memory(VkPhysicalDevice d, VkPhysicalDeviceMemoryProperties *m) {
    realMemory(d, m);
    m->memoryTypeCount = m->memoryHeapCount = 2;
    m->memoryTypes[HOST] = (VkMemoryType){m->memoryTypes[0].propertyFlags & ~VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, HOST};
    m->memoryHeaps[HOST] = (VkMemoryHeap){m->memoryHeaps[0].size, 0};
    m->memoryTypes[LOCAL] = (VkMemoryType){VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, LOCAL};
    m->memoryHeaps[LOCAL] = (VkMemoryHeap){localBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
}

static void needs(VkDevice d, VkBuffer buffer, VkMemoryRequirements *r) {
    realNeeds(d, buffer, r);
    r->memoryTypeBits = 1 << LOCAL | 1 << HOST;
}

static void needs2(VkDevice d, const VkBufferMemoryRequirementsInfo2 *info, VkMemoryRequirements2 *r) {
    realNeeds2(d, info, r);
    r->memoryRequirements.memoryTypeBits = 1 << LOCAL | 1 << HOST;
}

static VkResult allocate(VkDevice d, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *callbacks, VkDeviceMemory *out) {
    if (info->memoryTypeIndex == LOCAL && (localTaken += info->allocationSize) > localBytes) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkMemoryAllocateInfo real = *info;
    real.memoryTypeIndex = 0;
    return realAllocate(d, &real, callbacks, out);
}

static PFN_vkVoidFunction deviceProcAddr(VkDevice d, const char *name);

#define REPLACE(wanted, real, own) \
    if (found && !strcmp(name, wanted)) return real = (void *)found, (PFN_vkVoidFunction)own

static PFN_vkVoidFunction replaced(const char *name, PFN_vkVoidFunction found) {
    REPLACE("vkGetPhysicalDeviceProperties", realProperties, properties);
    REPLACE("vkGetPhysicalDeviceProperties2", realProperties2, properties2);
    REPLACE("vkGetPhysicalDeviceProperties2KHR", realProperties2, properties2);
    REPLACE("vkGetPhysicalDeviceMemoryProperties", realMemory, memory);
    REPLACE("vkGetDeviceProcAddr", realDeviceProcAddr, deviceProcAddr);
    REPLACE("vkGetBufferMemoryRequirements", realNeeds, needs);
    REPLACE("vkGetBufferMemoryRequirements2", realNeeds2, needs2);
    REPLACE("vkAllocateMemory", realAllocate, allocate);
    return found;
}

static PFN_vkVoidFunction deviceProcAddr(VkDevice d, const char *name) { return replaced(name, realDeviceProcAddr(d, name)); }

static void *wrapped(const char *name) { return dlsym(dlopen(getenv("WRAPPED_ICD"), RTLD_NOW), name); }

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) { return ((VkResult (*)(uint32_t *))wrapped(__func__))(version); }

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    return replaced(name, ((PFN_vkGetInstanceProcAddr)wrapped(__func__))(instance, name));
}
