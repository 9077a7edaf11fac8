package vk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/vktensor/vktensor/vk/api"
)

// Placement says where a buffer's memory should be.
type Placement int

// The placements.
const (
	DeviceLocal Placement = iota // fastest for shaders; never mapped
	Staging                      // mapped, and fast for the host to read
	Parameters                   // mapped, and near the device if it can be
)

type memoryType struct {
	index, heap uint32
	flags       api.MemoryPropertyFlags
	heapBytes   int
}

const (
	local  = api.MemoryPropertyDeviceLocalBit
	mapped = api.MemoryPropertyHostVisibleBit | api.MemoryPropertyHostCoherentBit
)

func (t memoryType) has(flags api.MemoryPropertyFlags) bool { return t.flags&flags == flags }

func (p *Physical) readMemory() {
	var memory api.PhysicalDeviceMemoryProperties
	p.instance.GetPhysicalDeviceMemoryProperties(p.handle, &memory)
	for i, t := range memory.MemoryTypes[:memory.MemoryTypeCount] {
		p.memoryTypes = append(p.memoryTypes, memoryType{uint32(i), t.HeapIndex, t.PropertyFlags, byteCount(memory.MemoryHeaps[t.HeapIndex].Size)})
	}
	p.Budget = p.queryBudget
	largestHeap := 0
	for _, t := range p.memoryChoices(DeviceLocal, math.MaxUint32) {
		p.Memory += t.heapBytes
		largestHeap = max(largestHeap, t.heapBytes)
	}
	var allocations api.PhysicalDeviceMaintenance3Properties
	p.query(&allocations)
	largestAllocation := min(byteCount(allocations.MaxMemoryAllocationSize), largestHeap)
	largestBuffer := largestAllocation // an older driver does not say, and may allow no more
	if p.Vulkan13 {
		var buffers api.PhysicalDeviceMaintenance4Properties
		p.query(&buffers)
		largestBuffer = byteCount(buffers.MaxBufferSize)
	}
	if p.Features.SparseBinding {
		p.largestSparse = min(largestBuffer, byteCount(p.limits.SparseAddressSpaceSize), p.Memory)
	}
	p.SetMaxAllocation(min(largestAllocation, largestBuffer))
}

// queryBudget asks VK_EXT_memory_budget how much more of a heap this process may take.
func (p *Physical) queryBudget(heap uint32) int {
	if !p.available[api.EXTMemoryBudget] {
		return math.MaxInt
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	var heaps api.PhysicalDeviceMemoryBudgetPropertiesEXT
	p.instance.GetPhysicalDeviceMemoryProperties2(p.handle, &api.PhysicalDeviceMemoryProperties2{PNext: api.Chain(&pins, &heaps, api.EndOfChain)})
	return max(byteCount(heaps.HeapBudget[heap])-byteCount(heaps.HeapUsage[heap]), 0)
}

// SetMaxAllocation sets that limit, and what follows from it. Tests lower it.
func (p *Physical) SetMaxAllocation(bytes int) {
	p.MaxAllocation, p.MaxBufferBytes = bytes, bytes
	p.Features.SparseBinding = p.largestSparse > bytes // it stays off where it would gain nothing
	if p.Features.SparseBinding && p.families[p.family].QueueFlags&api.QueueSparseBindingBit != 0 {
		p.MaxBufferBytes = p.largestSparse
	}
}

// memoryChoices lists the types for a placement, best first, among the allowed bits. Drivers list plainer types earlier.
func (p *Physical) memoryChoices(place Placement, allowed uint32) (choices []memoryType) {
	types := slices.DeleteFunc(slices.Clone(p.memoryTypes), func(t memoryType) bool { return allowed>>t.index&1 == 0 })
	wishes := []api.MemoryPropertyFlags{mapped | local, mapped}
	switch place {
	case DeviceLocal:
		return p.heapsForShaders(types)
	case Staging:
		wishes[0] = mapped | api.MemoryPropertyHostCachedBit
	}
	for _, wish := range wishes {
		if at := slices.IndexFunc(types, func(t memoryType) bool { return t.has(wish) }); at >= 0 {
			choices = append(choices, types[at])
		}
	}
	return choices
}

// heapsForShaders returns a type from the largest local heap. An integrated GPU's is often a small part of the same
// memory as the rest, so its other heaps follow. A discrete card would reach those many times more slowly, and unseen.
func (p *Physical) heapsForShaders(types []memoryType) (choices []memoryType) {
	slices.SortStableFunc(types, func(a, b memoryType) int {
		return cmp.Or(cmp.Compare(b.flags&local, a.flags&local), cmp.Compare(b.heapBytes, a.heapBytes))
	})
	for _, t := range types {
		isNewHeap := !slices.ContainsFunc(choices, func(chosen memoryType) bool { return chosen.heap == t.heap })
		if isNewHeap && (p.Kind == Integrated || t.has(local) && choices == nil) {
			choices = append(choices, t)
		}
	}
	return choices
}

// allocate takes memory from the first of a placement's types that has room.
func (d *Device) allocate(size int, place Placement, allowed uint32) (api.DeviceMemory, error) {
	if err := d.ask("allocate"); err != nil {
		return 0, err
	}
	err := fmt.Errorf("no heap can hold %d bytes: %w", size, ErrOutOfMemory)
	for _, t := range d.memoryChoices(place, allowed) {
		if size > t.heapBytes {
			continue
		}
		// Past its budget a driver may page, or lose the device. Staging goes on regardless, so that results can still be read.
		if place == DeviceLocal {
			if room := d.Budget(t.heap); size > room {
				err = fmt.Errorf("%w: %d bytes are more than the %d that the driver's budget leaves", ErrOutOfMemory, size, room)
				continue
			}
		}
		var memory api.DeviceMemory
		info := api.MemoryAllocateInfo{AllocationSize: api.DeviceSize(size), MemoryTypeIndex: t.index}
		if memory, err = create(d, "vkAllocateMemory", d.calls.AllocateMemory, &info); err == nil {
			d.objects.Add(1)
		}
		if !errors.Is(err, ErrOutOfMemory) {
			return memory, err
		}
	}
	return 0, err
}

func (d *Device) free(memory api.DeviceMemory) {
	d.calls.FreeMemory(d.handle, memory)
	d.objects.Add(-1)
}
