package vk

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vktensor/vktensor/vk/api"
)

// Hook is asked before each call that can fail, by a short name: "allocate", "bind",
// "batch", "pipeline", "record", "submit" or "wait". Its error stands in for the driver's.
type Hook func(call string) error

// Device is a logical device and one queue. Everything made from it must be destroyed before it is.
type Device struct {
	*Physical
	Borrowed  bool // the device and queue are an application's
	calls     *api.DeviceCalls
	handle    api.Device
	queue     api.Queue
	queueLock sync.Locker
	hook      Hook
	objects   atomic.Int64
}

// Open creates a logical device. The hook may be nil.
func (p *Physical) Open(hook Hook) (*Device, error) {
	handle, err := p.createDevice(Request{Queues: []QueueRequest{{Family: p.family, Priorities: []float32{1}}}})
	if err != nil {
		return nil, err
	}
	d := &Device{Physical: p, handle: handle, queueLock: new(sync.Mutex), hook: hook}
	if d.calls, err = p.instance.loader.Device(p.instance.handle, handle); err != nil {
		d.Destroy()
		return nil, fmt.Errorf("%w that is whole (%w)", ErrNoDriver, err)
	}
	d.calls.GetDeviceQueue(handle, p.family, 0, &d.queue)
	return d, nil
}

// Request is what a logical device is to have, beside all the Features that its driver offers.
type Request struct {
	Queues     []QueueRequest
	Extensions []api.Extension
	Features   api.PhysicalDeviceFeatures
	Next       api.Pinned[api.Header]
}

// QueueRequest asks for a queue for each priority.
type QueueRequest struct {
	Family     uint32
	Flags      api.DeviceQueueCreateFlags
	Priorities []float32
	Next       api.Pinned[api.Header]
}

func (p *Physical) createDevice(r Request) (handle api.Device, err error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	queues := make([]api.DeviceQueueCreateInfo, len(r.Queues))
	for i, q := range r.Queues {
		queues[i] = api.DeviceQueueCreateInfo{
			PNext: q.Next, Flags: q.Flags, QueueFamilyIndex: q.Family,
			QueueCount: uint32(len(q.Priorities)), PQueuePriorities: api.PinAll(&pins, q.Priorities),
		}
	}
	structs := p.featureStructs()
	p.Features.coreBits(&r.Features).enable()
	for _, s := range structs {
		s.bits.enable()
	}
	extensions := p.extensionsFor(structs, r.Extensions)
	info := api.DeviceCreateInfo{
		PNext: chainOf(&pins, structs, r.Next), PEnabledFeatures: api.Pin(&pins, &r.Features),
		QueueCreateInfoCount: uint32(len(queues)), PQueueCreateInfos: api.PinAll(&pins, queues),
		EnabledExtensionCount: uint32(len(extensions)), PpEnabledExtensionNames: api.PinTexts(&pins, extensions),
	}
	// Loaders and layers have raced when devices come and go on several threads.
	process.Lock()
	defer process.Unlock()
	err = check("vkCreateDevice", p.instance.CreateDevice(p.handle, &info, &handle))
	return handle, err
}

// extensionsFor lists those that the features need, those without features that we use, and the further ones, each once.
func (p *Physical) extensionsFor(structs []featureStruct, further []api.Extension) []api.Extension {
	wanted := []api.Extension{api.KHRPushDescriptor, api.KHRPortabilitySubset, api.EXTMemoryBudget}
	if p.version < api.Version12 {
		wanted = append(wanted, api.KHRShaderFloatControls)
	}
	for _, s := range structs {
		wanted = append(wanted, s.extension)
	}
	wanted = slices.DeleteFunc(wanted, func(e api.Extension) bool { return !p.available[e] })
	wanted = append(wanted, further...)
	slices.Sort(wanted)
	return slices.Compact(wanted)
}

// WaitIdle returns when the queue is empty or the device is lost.
func (d *Device) WaitIdle() error {
	d.queueLock.Lock()
	defer d.queueLock.Unlock()
	return check("vkQueueWaitIdle", d.calls.QueueWaitIdle(d.queue))
}

// Objects counts the live buffers, allocations, batches and pipelines.
func (d *Device) Objects() int { return int(d.objects.Load()) }

// Destroy frees the device, which must be idle, unless it is borrowed.
func (d *Device) Destroy() {
	if d.Borrowed {
		return
	}
	process.Lock()
	defer process.Unlock()
	d.calls.DestroyDevice(d.handle)
}

func (d *Device) ask(call string) error {
	if d.hook == nil {
		return nil
	}
	return d.hook(call)
}
