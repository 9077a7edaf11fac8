package vk

// #include "shim.h"
import "C"

import (
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

// Cache owns a pipeline cache.
type Cache struct {
	device *Device
	handle C.VkHandle
}

// NewCache makes a cache from what Data once returned, or an empty one from nil.
// Drivers trust the data: the caller must have checked that it is whole.
func (d *Device) NewCache(data []byte) (*Cache, error) {
	var handle C.VkHandle
	if err := check("vkCreatePipelineCache", C.vktCreateCache(d.shim, unsafe.Pointer(first(data)), C.size_t(len(data)), &handle)); err != nil {
		return nil, err
	}
	return &Cache{d, handle}, nil
}

// Data returns the cache's contents.
func (c *Cache) Data() ([]byte, error) {
	var size C.size_t
	if err := check("vkGetPipelineCacheData", C.vktCacheData(c.device.shim, c.handle, &size, nil)); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	err := check("vkGetPipelineCacheData", C.vktCacheData(c.device.shim, c.handle, &size, unsafe.Pointer(first(data))))
	return data[:size], err
}

// Destroy frees the cache.
func (c *Cache) Destroy() {
	vulkan.DestroyPipelineCache(c.device.handle, recast[vulkan.PipelineCache](c.handle), nil)
}
