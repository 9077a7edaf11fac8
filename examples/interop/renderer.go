//go:build cgo

package main

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/vulkan-go/vulkan"

	"github.com/vktensor/vktensor/engine/vulkango"
)

// renderer stands for the Vulkan code that a program already has. Only its call of vulkango.CreateDevice is new.
type renderer struct {
	device  vulkango.Device
	queue   vulkango.Queue
	pool    vulkan.CommandPool
	destroy []func() // in order of creation
}

// openGPU makes an instance, and takes its first device.
func openGPU(layers, extensions []string) (gpu vulkango.GPU, err error) {
	if err := vulkan.SetDefaultGetInstanceProcAddr(); err != nil {
		return gpu, fmt.Errorf("%w; it needs libvulkan.so, which Debian has in libvulkan-dev", err)
	}
	if err := vulkan.Init(); err != nil {
		return gpu, err
	}
	gpu.APIVersion = vulkan.MakeVersion(1, 3, 0)
	info := vulkan.InstanceCreateInfo{
		SType:             vulkan.StructureTypeInstanceCreateInfo,
		PApplicationInfo:  &vulkan.ApplicationInfo{SType: vulkan.StructureTypeApplicationInfo, ApiVersion: gpu.APIVersion},
		EnabledLayerCount: uint32(len(layers)), PpEnabledLayerNames: layers,
		EnabledExtensionCount: uint32(len(extensions)), PpEnabledExtensionNames: extensions,
	}
	var instance vulkan.Instance
	if err := vulkan.Error(vulkan.CreateInstance(&info, nil, &instance)); err != nil {
		return gpu, err
	}
	if err := vulkan.InitInstance(instance); err != nil {
		return gpu, err
	}
	count, physicals := uint32(1), make([]vulkan.PhysicalDevice, 1)
	if vulkan.EnumeratePhysicalDevices(instance, &count, physicals) < vulkan.Success || count == 0 {
		return gpu, errors.New("there is no Vulkan device")
	}
	gpu.Instance, gpu.Physical = instance, physicals[0]
	return gpu, nil
}

// family is the first, which on desktop drivers both draws and computes.
const family = 0

func oneQueue() *vulkan.DeviceCreateInfo {
	return &vulkan.DeviceCreateInfo{
		SType: vulkan.StructureTypeDeviceCreateInfo, QueueCreateInfoCount: 1,
		PQueueCreateInfos: []vulkan.DeviceQueueCreateInfo{{
			SType: vulkan.StructureTypeDeviceQueueCreateInfo, QueueFamilyIndex: family, QueueCount: 1, PQueuePriorities: []float32{1},
		}},
	}
}

// newRenderer takes the device over.
func newRenderer(device vulkango.Device) (*renderer, error) {
	var queue vulkan.Queue
	vulkan.GetDeviceQueue(device.Handle, family, 0, &queue)
	var pool vulkan.CommandPool
	info := vulkan.CommandPoolCreateInfo{SType: vulkan.StructureTypeCommandPoolCreateInfo, QueueFamilyIndex: family}
	if err := vulkan.Error(vulkan.CreateCommandPool(device.Handle, &info, nil, &pool)); err != nil {
		vulkan.DestroyDevice(device.Handle, nil)
		return nil, err
	}
	return &renderer{device: device, queue: vulkango.Queue{Handle: queue, Family: family, Lock: new(sync.Mutex)}, pool: pool}, nil
}

func (r *renderer) close() {
	vulkan.DeviceWaitIdle(r.device.Handle)
	for _, destroy := range r.destroy {
		destroy()
	}
	vulkan.DestroyCommandPool(r.device.Handle, r.pool, nil)
	vulkan.DestroyDevice(r.device.Handle, nil)
}

// newBuffer returns a buffer, and its memory as the host sees it.
func (r *renderer) newBuffer(size int, usage vulkan.BufferUsageFlagBits) (vulkango.Buffer, []byte, error) {
	device := r.device.Handle
	info := vulkan.BufferCreateInfo{SType: vulkan.StructureTypeBufferCreateInfo, Size: vulkan.DeviceSize(size), Usage: vulkan.BufferUsageFlags(usage)}
	var handle vulkan.Buffer
	if err := vulkan.Error(vulkan.CreateBuffer(device, &info, nil, &handle)); err != nil {
		return vulkango.Buffer{}, nil, err
	}
	r.destroy = append(r.destroy, func() { vulkan.DestroyBuffer(device, handle, nil) })

	var needs vulkan.MemoryRequirements
	vulkan.GetBufferMemoryRequirements(device, handle, &needs)
	needs.Deref()
	allocation := vulkan.MemoryAllocateInfo{SType: vulkan.StructureTypeMemoryAllocateInfo, AllocationSize: needs.Size, MemoryTypeIndex: r.mappableType(needs)}
	var memory vulkan.DeviceMemory
	if err := vulkan.Error(vulkan.AllocateMemory(device, &allocation, nil, &memory)); err != nil {
		return vulkango.Buffer{}, nil, err
	}
	r.destroy = append(r.destroy, func() { vulkan.FreeMemory(device, memory, nil) })

	var mapped unsafe.Pointer
	if err := errors.Join(
		vulkan.Error(vulkan.BindBufferMemory(device, handle, memory, 0)),
		vulkan.Error(vulkan.MapMemory(device, memory, 0, info.Size, 0, &mapped)),
	); err != nil {
		return vulkango.Buffer{}, nil, err
	}
	return vulkango.Buffer{Handle: handle, Size: info.Size, Usage: info.Usage}, unsafe.Slice((*byte)(mapped), size), nil
}

// mappableType returns one of coherent memory, which Vulkan offers for every buffer.
func (r *renderer) mappableType(needs vulkan.MemoryRequirements) uint32 {
	const wanted = vulkan.MemoryPropertyFlags(vulkan.MemoryPropertyHostVisibleBit | vulkan.MemoryPropertyHostCoherentBit)
	var memory vulkan.PhysicalDeviceMemoryProperties
	vulkan.GetPhysicalDeviceMemoryProperties(r.device.Physical, &memory)
	memory.Deref()
	for i, t := range memory.MemoryTypes[:memory.MemoryTypeCount] {
		if t.Deref(); needs.MemoryTypeBits>>i&1 != 0 && t.PropertyFlags&wanted == wanted {
			return uint32(i)
		}
	}
	return math.MaxUint32
}

// submitCopy copies all of one buffer into another, at an offset, for the host to read. It does not wait.
func (r *renderer) submitCopy(from, to vulkango.Buffer, offset int) error {
	commands := make([]vulkan.CommandBuffer, 1)
	allocation := vulkan.CommandBufferAllocateInfo{SType: vulkan.StructureTypeCommandBufferAllocateInfo, CommandPool: r.pool, CommandBufferCount: 1}
	if err := vulkan.Error(vulkan.AllocateCommandBuffers(r.device.Handle, &allocation, commands)); err != nil {
		return err
	}
	begin := vulkan.CommandBufferBeginInfo{SType: vulkan.StructureTypeCommandBufferBeginInfo}
	if err := vulkan.Error(vulkan.BeginCommandBuffer(commands[0], &begin)); err != nil {
		return err
	}
	vulkan.CmdCopyBuffer(commands[0], from.Handle, to.Handle, 1, []vulkan.BufferCopy{{DstOffset: vulkan.DeviceSize(offset), Size: from.Size}})
	toHost := []vulkan.MemoryBarrier{{
		SType:         vulkan.StructureTypeMemoryBarrier,
		SrcAccessMask: vulkan.AccessFlags(vulkan.AccessTransferWriteBit), DstAccessMask: vulkan.AccessFlags(vulkan.AccessHostReadBit),
	}}
	vulkan.CmdPipelineBarrier(commands[0], vulkan.PipelineStageFlags(vulkan.PipelineStageTransferBit), vulkan.PipelineStageFlags(vulkan.PipelineStageHostBit),
		0, 1, toHost, 0, nil, 0, nil)
	if err := vulkan.Error(vulkan.EndCommandBuffer(commands[0])); err != nil {
		return err
	}
	r.queue.Lock.Lock()
	defer r.queue.Lock.Unlock()
	submit := []vulkan.SubmitInfo{{SType: vulkan.StructureTypeSubmitInfo, CommandBufferCount: 1, PCommandBuffers: commands}}
	return vulkan.Error(vulkan.QueueSubmit(r.queue.Handle, 1, submit, vulkan.NullFence))
}

func (r *renderer) wait() error {
	r.queue.Lock.Lock()
	defer r.queue.Lock.Unlock()
	return vulkan.Error(vulkan.QueueWaitIdle(r.queue.Handle))
}
