package vk

// #include "shim.h"
import "C"

import (
	"sync/atomic"
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

// Hook is asked before each call that can fail, by a short name: "allocate",
// "batch", "pipeline", "record", "submit" or "wait". Its error stands in for the driver's.
type Hook func(call string) error

// Device owns a logical device and its one queue. Everything made from it must be destroyed before it is.
type Device struct {
	*Physical
	handle  vulkan.Device
	shim    *C.VktDevice
	hook    Hook
	objects atomic.Int64
}

// Open creates a logical device. The hook may be nil.
func (p *Physical) Open(hook Hook) (*Device, error) {
	names := make([]*C.char, len(p.extensions))
	for i, name := range p.extensions {
		names[i] = C.CString(name)
		defer C.free(unsafe.Pointer(names[i]))
	}
	chain := append([]C.VktLink(nil), p.featureChain...)
	shim := &C.VktDevice{pushDescriptors: flag(p.PushDescriptors)}
	// Loaders and layers have raced when devices come and go on several threads.
	instance.Lock()
	defer instance.Unlock()
	result := C.vktCreateDevice(p.handle, C.uint32_t(p.family), first(names), C.uint32_t(len(names)), &chain[0], C.uint32_t(len(chain)), shim)
	if err := check("vkCreateDevice", result); err != nil {
		return nil, err
	}
	return &Device{Physical: p, handle: recast[vulkan.Device](shim.handle), shim: shim, hook: hook}, nil
}

// WaitIdle returns when the queue is empty or the device is lost.
func (d *Device) WaitIdle() error { return check("vkDeviceWaitIdle", vulkan.DeviceWaitIdle(d.handle)) }

// Objects counts the live buffers, batches and pipelines.
func (d *Device) Objects() int { return int(d.objects.Load()) }

// Destroy frees the device, which must be idle.
func (d *Device) Destroy() {
	instance.Lock()
	defer instance.Unlock()
	vulkan.DestroyDevice(d.handle, nil)
}

func (d *Device) ask(call string) error {
	if d.hook == nil {
		return nil
	}
	return d.hook(call)
}
