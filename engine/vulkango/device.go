//go:build cgo

package vulkango

import (
	"errors"
	"strings"
	"sync"
	"unsafe"

	"github.com/vulkan-go/vulkan"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/vk"
	"github.com/vktensor/vktensor/vk/api"
)

// GPU is a physical device of your instance.
type GPU struct {
	Instance vulkan.Instance
	Physical vulkan.PhysicalDevice
	// APIVersion is that of the instance's ApplicationInfo: 1.1 at least, and 1.3 for the fast kernels.
	APIVersion uint32
	// GetInstanceProcAddr is what you gave vulkan.SetGetInstanceProcAddr. Nil stands for the system's loader.
	GetInstanceProcAddr unsafe.Pointer
}

func (g GPU) adapter() vk.Adapter {
	return vk.Adapter{
		Loader: api.Loader(uintptr(g.GetInstanceProcAddr)), Version: api.Version(g.APIVersion),
		Instance: api.Instance(uintptr(unsafe.Pointer(g.Instance))), Physical: api.PhysicalDevice(uintptr(unsafe.Pointer(g.Physical))),
	}
}

// Device is your logical device. Vulkan cannot tell which features a device has enabled, so unless it came from
// [CreateDevice] the engine uses none. Results are as right, but 8- and 16-bit types are much slower, and have no tensor cores.
type Device struct {
	GPU
	Handle      vulkan.Device
	hasFeatures bool
}

// CreateDevice stands in for vulkan.CreateDevice, and also enables the features and extensions that the engine can use.
// Give your own core features in PEnabledFeatures: a PNext struct that overlaps the engine's is refused.
// Destroy the device as any other.
func CreateDevice(gpu GPU, info *vulkan.DeviceCreateInfo) (Device, error) {
	request, err := requestOf(info)
	if err != nil {
		return Device{}, err
	}
	handle, err := gpu.adapter().CreateDevice(request)
	switch {
	case err == nil:
		return Device{gpu, *(*vulkan.Device)(unsafe.Pointer(&handle)), true}, nil
	case errors.Is(err, vk.ErrUnsuitable):
		return Device{}, fault.New(engine.ErrArgument, "%v", err)
	case errors.Is(err, vk.ErrOutOfMemory):
		return Device{}, fault.New(engine.ErrOutOfMemory, "%v", err)
	}
	return Device{}, fault.New(engine.ErrNoDevice, "%v", err)
}

// requestOf reads the Go fields. vulkan-go's own copies of them may be freed while the driver reads them.
func requestOf(info *vulkan.DeviceCreateInfo) (r vk.Request, err error) {
	if info == nil {
		return r, fault.New(engine.ErrArgument, "the DeviceCreateInfo is nil")
	}
	queues, err := counted("QueueCreateInfoCount", info.QueueCreateInfoCount, info.PQueueCreateInfos, 1)
	if err != nil {
		return r, err
	}
	for _, q := range queues {
		priorities, err := counted("QueueCount", q.QueueCount, q.PQueuePriorities, 1)
		if err != nil {
			return r, err
		}
		r.Queues = append(r.Queues, vk.QueueRequest{
			Family: q.QueueFamilyIndex, Flags: api.DeviceQueueCreateFlags(q.Flags), Priorities: priorities, Next: api.Foreign[api.Header](q.PNext),
		})
	}
	names, err := counted("EnabledExtensionCount", info.EnabledExtensionCount, info.PpEnabledExtensionNames, 0)
	for _, name := range names {
		r.Extensions = append(r.Extensions, api.Extension(strings.TrimSuffix(name, "\x00")))
	}
	if len(info.PEnabledFeatures) > 0 { // vulkan-go's struct starts with the same booleans
		r.Features = *(*api.PhysicalDeviceFeatures)(unsafe.Pointer(&info.PEnabledFeatures[0]))
	}
	r.Next = api.Foreign[api.Header](info.PNext)
	return r, err
}

// counted returns the items that a count of Vulkan's covers.
func counted[T any](field string, count uint32, items []T, least uint32) ([]T, error) {
	if count < least || int(count) > len(items) {
		return nil, fault.New(engine.ErrArgument, "%s is %d; it must be at least %d, and its slice has %d", field, count, least, len(items))
	}
	return items[:count], nil
}

// Queue is one of your device's, of a family that computes.
// On NVIDIA, products run faster on a family that does not also draw.
type Queue struct {
	Handle vulkan.Queue
	Family uint32
	Lock   sync.Locker // nil only if nothing else uses the queue while the engine is open
}

// Open opens an engine on your device and queue. It takes every option of [engine.Open] but [engine.Device].
func Open(device Device, queue Queue, options ...engine.Option) (*engine.Engine, error) {
	loan := &vk.Loan{
		Adapter: device.adapter(), Device: api.Device(uintptr(unsafe.Pointer(device.Handle))), HasFeatures: device.hasFeatures,
		Queue: api.Queue(uintptr(unsafe.Pointer(queue.Handle))), Family: queue.Family, QueueLock: queue.Lock,
	}
	return engine.Open(append([]engine.Option{func(s *settings.Engine) { s.Loan = loan }}, options...)...)
}
