package vk

import (
	"errors"
	"fmt"

	"github.com/vktensor/vktensor/vk/api"
)

// The failures that callers tell apart.
var (
	ErrNoLoader    = errors.New("no Vulkan loader")
	ErrNoDriver    = errors.New("no Vulkan driver")
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("device lost")
	ErrUnsuitable  = errors.New("the application's Vulkan objects cannot serve")
)

// check turns a VkResult into an error that names the call.
func check(call string, result api.Result) error {
	switch result {
	case api.ErrorOutOfHostMemory, api.ErrorOutOfDeviceMemory, api.ErrorTooManyObjects,
		api.ErrorMemoryMapFailed, api.ErrorOutOfPoolMemory, api.ErrorFragmentedPool:
		return fmt.Errorf("%s: %w", call, ErrOutOfMemory)
	case api.ErrorDeviceLost:
		return fmt.Errorf("%s: %w", call, ErrDeviceLost)
	case api.ErrorIncompatibleDriver:
		return fmt.Errorf("%s: %w", call, ErrNoDriver)
	}
	if result < api.Success {
		return fmt.Errorf("%s: %v", call, result)
	}
	return nil
}

// enumerate makes Vulkan's two calls: one for the count, one for the items.
func enumerate[T any](call string, list func(count *uint32, items []T) api.Result) ([]T, error) {
	var count uint32
	if err := check(call, list(&count, nil)); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	err := check(call, list(&count, items))
	return items[:count], err
}

// create returns the handle that a call makes. After a failure, which leaves the driver's output undefined, it is null.
func create[Info, Handle any](d *Device, name string, call func(api.Device, *Info, *Handle) api.Result, info *Info) (Handle, error) {
	var handle, null Handle
	if err := check(name, call(d.handle, info, &handle)); err != nil {
		return null, err
	}
	return handle, nil
}
