package vk

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

const (
	version11 = 1<<22 | 1<<12
	version13 = 1<<22 | 3<<12
)

// The binding's function table is global, so the process has one instance, which lives as long as it does.
var instance struct {
	sync.Mutex
	open, validate bool
	version        uint32
	physicals      []*Physical
}

// EnableValidation asks for the Khronos validation layer, whose messages
// ValidationMessages then returns. It must precede the first call of Physicals.
func EnableValidation() error {
	instance.Lock()
	defer instance.Unlock()
	if instance.open && !instance.validate {
		return errors.New("the Vulkan instance already exists without validation")
	}
	instance.validate = true
	return nil
}

// ValidationMessages returns, and forgets, what the validation layer has reported.
func ValidationMessages() string {
	text := make([]byte, 1<<15)
	return string(text[:C.vktTakeMessages((*C.char)(unsafe.Pointer(&text[0])), C.size_t(len(text)))])
}

// Physicals lists the devices that have Vulkan 1.1 and a compute queue.
func Physicals() ([]*Physical, error) {
	instance.Lock()
	defer instance.Unlock()
	if !instance.open {
		if err := openInstance(); err != nil {
			return nil, err
		}
		instance.open = true
	}
	if instance.physicals != nil {
		return instance.physicals, nil
	}
	handles, err := enumerate("vkEnumeratePhysicalDevices", func(n *C.uint32_t, out *C.VkObject) C.VkResult {
		return C.vktPhysicalDevices(n, out)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDriver, err)
	}
	var found []*Physical
	for _, handle := range handles {
		p, err := describe(handle, instance.version)
		if err != nil {
			return nil, err
		}
		if p != nil {
			found = append(found, p)
		}
	}
	instance.physicals = found
	return found, nil
}

func openInstance() error {
	getProc := C.vktLoad()
	if getProc == nil {
		return ErrNoLoader
	}
	instance.version = min(uint32(C.vktInstanceVersion()), version13)
	if instance.version < version11 {
		return fmt.Errorf("%w for Vulkan 1.1 or later", ErrNoLoader)
	}
	available, err := extensions(0)
	if err != nil {
		return err
	}
	var handle C.VkObject
	result := C.vktCreateInstance(C.uint32_t(instance.version), flag(available["VK_KHR_portability_enumeration"]), flag(instance.validate), &handle)
	if err := check("vkCreateInstance", result); err != nil {
		return err
	}
	vulkan.SetGetInstanceProcAddr(getProc)
	return vulkan.InitInstance(recast[vulkan.Instance](handle))
}

// enumerate makes Vulkan's two calls: one for the count, one for the items.
func enumerate[T any](call string, list func(count *C.uint32_t, out *T) C.VkResult) ([]T, error) {
	var count C.uint32_t
	if err := check(call, list(&count, nil)); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	err := check(call, list(&count, &items[0]))
	return items[:count], err
}

// extensions returns a device's extensions, or the instance's for handle 0.
func extensions(physical C.VkObject) (map[string]bool, error) {
	list, err := enumerate("listing extensions", func(n *C.uint32_t, out *C.VkExtensionProperties) C.VkResult {
		return C.vktExtensions(physical, n, out)
	})
	names := make(map[string]bool, len(list))
	for i := range list {
		names[C.GoString(&list[i].name[0])] = true
	}
	return names, err
}

func flag(b bool) C.uint32_t {
	if b {
		return 1
	}
	return 0
}
