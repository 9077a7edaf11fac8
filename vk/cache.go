package vk

import (
	"runtime"

	"github.com/vktensor/vktensor/vk/api"
)

// Cache owns a pipeline cache.
type Cache struct {
	device *Device
	handle api.PipelineCache
}

// NewCache makes a cache from what Data once returned, or an empty one from nil.
// Drivers trust the data: the caller must have checked that it is whole.
func (d *Device) NewCache(data []byte) (*Cache, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	info := api.PipelineCacheCreateInfo{InitialDataSize: uintptr(len(data)), PInitialData: api.PinAll(&pins, data)}
	handle, err := create(d, "vkCreatePipelineCache", d.calls.CreatePipelineCache, &info)
	if err != nil {
		return nil, err
	}
	return &Cache{d, handle}, nil
}

// Data returns the cache's contents.
func (c *Cache) Data() ([]byte, error) {
	d := c.device
	var size uintptr
	if err := check("vkGetPipelineCacheData", d.calls.GetPipelineCacheData(d.handle, c.handle, &size, nil)); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	err := check("vkGetPipelineCacheData", d.calls.GetPipelineCacheData(d.handle, c.handle, &size, data))
	return data[:size], err
}

// Destroy frees the cache.
func (c *Cache) Destroy() { c.device.calls.DestroyPipelineCache(c.device.handle, c.handle) }
