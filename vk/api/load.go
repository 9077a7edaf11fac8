package api

import (
	"fmt"
	"unsafe"
)

// Loader is the address of a vkGetInstanceProcAddr.
type Loader uintptr

// Load opens a library, by name or path, for as long as the process runs.
func Load(library string) (Loader, error) {
	address, err := findSymbol(library, "vkGetInstanceProcAddr")
	return Loader(address), err
}

// entry is where one command's address goes.
type entry struct {
	name    string
	address *uintptr
	isCore  bool // of Vulkan 1.1
}

// Global looks up the commands that need no instance.
func (l Loader) Global() (*GlobalCalls, error) {
	c := new(GlobalCalls)
	return c, fill(c.entries(), uintptr(l), 0)
}

// Instance looks up the commands of an instance.
func (l Loader) Instance(instance Instance) (*InstanceCalls, error) {
	c := new(InstanceCalls)
	return c, fill(c.entries(), uintptr(l), uintptr(instance))
}

// Device looks up the commands of a device, which then go straight to its driver.
func (l Loader) Device(instance Instance, device Device) (*DeviceCalls, error) {
	c := new(DeviceCalls)
	return c, fill(c.entries(), lookUp(uintptr(l), uintptr(instance), "vkGetDeviceProcAddr"), uintptr(device))
}

func fill(entries []entry, getProcAddr, owner uintptr) error {
	for _, e := range entries {
		if *e.address = lookUp(getProcAddr, owner, e.name); *e.address == 0 && e.isCore {
			return fmt.Errorf("it lacks %s, of Vulkan 1.1", e.name)
		}
	}
	return nil
}

func lookUp(getProcAddr, owner uintptr, name string) uintptr {
	if getProcAddr == 0 {
		return 0
	}
	f := newFrame()
	defer f.release()
	return f.invoke(getProcAddr, []uintptr{owner, uintptr(unsafe.Pointer(PinText(&f.pins, name).target))})
}

// NewMessenger returns a C function that passes on each message, from any thread. It is never freed.
func NewMessenger(receive func(*DebugUtilsMessengerCallbackDataEXT)) DebugUtilsMessengerCallbackEXT {
	return DebugUtilsMessengerCallbackEXT(exportToC(func(_, _ uintptr, message *DebugUtilsMessengerCallbackDataEXT, _ uintptr) uintptr {
		receive(message)
		return 0
	}))
}

// messenger is PFN_vkDebugUtilsMessengerCallbackEXT, in the whole words that Windows demands.
type messenger func(severity, types uintptr, message *DebugUtilsMessengerCallbackDataEXT, user uintptr) uintptr
