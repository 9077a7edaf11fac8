// Loading Vulkan, the process's one instance, and queries of physical devices.
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include "shim.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

static void *(*getProc)(VkObject, const char *);
static VkObject instance;

#define PROC(result, name, parameters) ((result(*) parameters)getProc(instance, name))

void *vktLoad(void) {
#if defined(_WIN32)
	HMODULE library = LoadLibraryA("vulkan-1.dll");
	if (library) getProc = (void *)GetProcAddress(library, "vkGetInstanceProcAddr");
#else
#if defined(__APPLE__)
	void *library = dlopen("libvulkan.1.dylib", RTLD_NOW | RTLD_LOCAL);
#else
	// The name without a version comes only with development packages.
	void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
#endif
	if (library) getProc = dlsym(library, "vkGetInstanceProcAddr");
#endif
	return getProc;
}

uint32_t vktInstanceVersion(void) {
	uint32_t version = 1 << 22;
	VkResult (*query)(uint32_t *) = getProc(0, "vkEnumerateInstanceVersion");
	if (query) query(&version);
	return version;
}

// vktExtensions lists a device's extensions, or the instance's if physical is 0.
VkResult vktExtensions(VkObject physical, uint32_t *count, VkExtensionProperties *out) {
	if (!physical) return PROC(VkResult, "vkEnumerateInstanceExtensionProperties", (const char *, uint32_t *, void *))(NULL, count, out);
	return PROC(VkResult, "vkEnumerateDeviceExtensionProperties", (VkObject, const char *, uint32_t *, void *))(physical, NULL, count, out);
}

// Validation messages arrive on any thread, and wait here until a test takes them.
static char messages[1 << 15];
static size_t messageBytes;
static atomic_flag messageLock = ATOMIC_FLAG_INIT;

static uint32_t keepMessage(uint32_t severity, uint32_t types, const VkDebugCallbackData *data, void *user) {
	while (atomic_flag_test_and_set(&messageLock)) {}
	snprintf(messages + messageBytes, sizeof messages - messageBytes, "%s: %s\n", data->idName ? data->idName : "", data->message);
	messageBytes += strlen(messages + messageBytes);
	atomic_flag_clear(&messageLock);
	return 0;
}

size_t vktTakeMessages(char *out, size_t size) {
	while (atomic_flag_test_and_set(&messageLock)) {}
	if (size > messageBytes) size = messageBytes;
	memcpy(out, messages, size);
	messageBytes = 0;
	atomic_flag_clear(&messageLock);
	return size;
}

VkResult vktCreateInstance(uint32_t version, uint32_t portability, uint32_t validate, VkObject *out) {
	const char *layer = "VK_LAYER_KHRONOS_validation", *extensions[2];
	VkApplicationInfo application = {.sType = ST_APPLICATION, .engine = "vktensor", .apiVersion = version};
	VkInstanceCreateInfo info = {.sType = ST_INSTANCE, .application = &application, .layerCount = validate, .layers = &layer, .extensions = extensions};
	if (portability) {
		info.flags = INSTANCE_ENUMERATE_PORTABILITY;
		extensions[info.extensionCount++] = "VK_KHR_portability_enumeration";
	}
	if (validate) extensions[info.extensionCount++] = "VK_EXT_debug_utils";
	VkResult result = PROC(VkResult, "vkCreateInstance", (const void *, const void *, VkObject *))(&info, NULL, out);
	if (result) return result;
	instance = *out;
	if (!validate) return 0;
	VkHandle messenger;
	VkDebugMessengerCreateInfo debug = {.sType = ST_DEBUG_MESSENGER, .severities = SEVERITY_WARNING | SEVERITY_ERROR,
		.types = MESSAGE_VALIDATION | MESSAGE_PERFORMANCE, .callback = keepMessage};
	return PROC(VkResult, "vkCreateDebugUtilsMessengerEXT", (VkObject, const void *, const void *, VkHandle *))(instance, &debug, NULL, &messenger);
}

VkResult vktPhysicalDevices(uint32_t *count, VkObject *out) {
	return PROC(VkResult, "vkEnumeratePhysicalDevices", (VkObject, uint32_t *, VkObject *))(instance, count, out);
}

void vktQueueFamilies(VkObject physical, uint32_t *count, VkQueueFamilyProperties *out) {
	PROC(void, "vkGetPhysicalDeviceQueueFamilyProperties", (VkObject, uint32_t *, void *))(physical, count, out);
}

// The links are Go memory, which must not keep these pointers after the call.
static void chainLinks(VktLink *links, uint32_t count, int join) {
	for (uint32_t i = 0; i + 1 < count; i++) links[i].pNext = join ? &links[i + 1] : NULL;
}

void vktQuery(VkObject physical, uint32_t features, VktLink *chain, uint32_t count) {
	chainLinks(chain, count, 1);
	PROC(void, features ? "vkGetPhysicalDeviceFeatures2" : "vkGetPhysicalDeviceProperties2", (VkObject, void *))(physical, chain);
	chainLinks(chain, count, 0);
}

VkResult vktMatrixShapes(VkObject physical, uint32_t *count, VkCooperativeMatrixProperties *out) {
	for (uint32_t i = 0; out && i < *count; i++) out[i].sType = ST_MATRIX_PROPERTIES;
	VkResult (*query)(VkObject, uint32_t *, void *) = getProc(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
	if (query) return query(physical, count, out);
	*count = 0;
	return 0;
}

VkResult vktCreateDevice(VkObject physical, uint32_t family, const char *const *extensions, uint32_t extensionCount,
	VktLink *features, uint32_t featureCount, VktDevice *out) {
	float priority = 1;
	VkDeviceQueueCreateInfo queue = {.sType = ST_DEVICE_QUEUE, .family = family, .count = 1, .priorities = &priority};
	VkDeviceCreateInfo info = {.sType = ST_DEVICE, .pNext = features, .queueCount = 1, .queues = &queue,
		.extensionCount = extensionCount, .extensions = extensions};
	chainLinks(features, featureCount, 1);
	VkResult result = PROC(VkResult, "vkCreateDevice", (VkObject, const void *, const void *, VkObject *))(physical, &info, NULL, &out->handle);
	chainLinks(features, featureCount, 0);
	if (result) return result;
	PROC(void, "vkGetDeviceQueue", (VkObject, uint32_t, uint32_t, VkObject *))(out->handle, family, 0, &out->queue);
	void *(*getDeviceProc)(VkObject, const char *) = getProc(instance, "vkGetDeviceProcAddr");
#define X(result, name, parameters) out->name = getDeviceProc(out->handle, "vk" #name);
	VKT_DEVICE_CALLS(X)
#undef X
	return 0;
}
