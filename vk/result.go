package vk

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

// The failures that callers tell apart.
var (
	ErrNoLoader    = errors.New("no Vulkan loader")
	ErrNoDriver    = errors.New("no Vulkan driver")
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("device lost")
)

// check turns a VkResult into an error that names the call.
func check[R ~int32](call string, result R) error {
	switch r := vulkan.Result(result); r {
	case vulkan.ErrorOutOfHostMemory, vulkan.ErrorOutOfDeviceMemory, vulkan.ErrorTooManyObjects,
		vulkan.ErrorMemoryMapFailed, vulkan.ErrorOutOfPoolMemory, vulkan.ErrorFragmentedPool:
		return fmt.Errorf("%s: %w", call, ErrOutOfMemory)
	case vulkan.ErrorDeviceLost:
		return fmt.Errorf("%s: %w", call, ErrDeviceLost)
	case vulkan.ErrorIncompatibleDriver:
		return fmt.Errorf("%s: %w", call, ErrNoDriver)
	default:
		if r >= 0 {
			return nil
		}
		return fmt.Errorf("%s: %w", call, vulkan.Error(r))
	}
}

// recast moves a handle between the binding's type for it and the shim's.
func recast[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

// first returns the address of a slice's first element, or nil, for the shim.
func first[T any](s []T) *T {
	if len(s) == 0 {
		return nil
	}
	return &s[0]
}
