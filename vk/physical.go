package vk

import (
	"cmp"
	"math"
	"slices"

	"github.com/vktensor/vktensor/vk/api"
)

// Kind is a device's type.
type Kind string

// The kinds.
const (
	Discrete   Kind = "discrete"
	Integrated Kind = "integrated"
	Virtual    Kind = "virtual"
	CPU        Kind = "cpu"
	Other      Kind = "other"
)

var kinds = map[api.PhysicalDeviceType]Kind{
	api.PhysicalDeviceTypeDiscreteGpu: Discrete, api.PhysicalDeviceTypeIntegratedGpu: Integrated,
	api.PhysicalDeviceTypeVirtualGpu: Virtual, api.PhysicalDeviceTypeCpu: CPU,
}

// Physical describes a device before it is opened.
type Physical struct {
	Name, Driver, API         string
	Kind                      Kind
	Vendor, ID, DriverVersion uint32
	CacheUUID                 [api.UuidSize]byte
	Vulkan13                  bool
	Features                  Features
	Quirks                    Quirks
	Floats                    FloatControls
	PushDescriptors           bool
	Memory                    int                   // for shaders
	Budget                    func(heap uint32) int // the bytes that may still be taken from it, now
	MaxAllocation             int
	MaxBufferBytes            int // more than MaxAllocation where a buffer can span several
	MaxRange, Alignment       int // of a storage descriptor
	MaxBuffers, PushBytes     int
	SharedBytes, MaxThreads   int
	MaxGroups, MaxGroupSize   [3]int
	SubgroupSize              int
	FixedSubgroups            bool // pipelines can count on full subgroups of SubgroupSize
	MaxFixedThreads           int  // in a workgroup of such a pipeline
	Cores                     int  // multiprocessors or compute units; 0 if the driver does not say
	Matrices                  []MatrixShape
	TimestampPeriod           float64 // nanoseconds; 0 without timestamps
	TimestampBits             int

	instance            *instance
	handle              api.PhysicalDevice
	version             api.Version
	limits              api.PhysicalDeviceLimits
	driverID            api.DriverId
	available           extensionSet
	families            []api.QueueFamilyProperties
	family              uint32
	subgroupOperations  api.SubgroupFeatureFlags // in compute shaders
	subgroupSizes       api.PhysicalDeviceSubgroupSizeControlProperties
	requireSubgroupSize bool
	mixesSignsQuickly   bool // in dot products of packed bytes
	warpsPerCore        int  // on NVIDIA
	largestSparse       int  // buffer; 0 without sparse binding
	memoryTypes         []memoryType
}

// identify reads what Vulkan 1.0 says of a device.
func (in *instance) identify(handle api.PhysicalDevice) *Physical {
	var properties api.PhysicalDeviceProperties
	in.GetPhysicalDeviceProperties(handle, &properties)
	limits := &properties.Limits
	p := &Physical{
		Name: api.Text(properties.DeviceName[:]), API: api.Version(properties.ApiVersion).String(), Kind: cmp.Or(kinds[properties.DeviceType], Other),
		Vendor: properties.VendorID, ID: properties.DeviceID, DriverVersion: properties.DriverVersion, CacheUUID: properties.PipelineCacheUUID,
		MaxRange: int(limits.MaxStorageBufferRange), Alignment: int(limits.MinStorageBufferOffsetAlignment),
		MaxBuffers: int(min(limits.MaxPerStageDescriptorStorageBuffers, limits.MaxDescriptorSetStorageBuffers, MaxBuffers)),
		PushBytes:  int(limits.MaxPushConstantsSize), SharedBytes: int(limits.MaxComputeSharedMemorySize),
		MaxThreads: int(limits.MaxComputeWorkGroupInvocations),
		instance:   in, handle: handle, version: min(api.Version(properties.ApiVersion), in.version), limits: *limits,
	}
	p.Vulkan13 = p.version >= api.Version13
	for i := range p.MaxGroups {
		p.MaxGroups[i], p.MaxGroupSize[i] = int(limits.MaxComputeWorkGroupCount[i]), int(limits.MaxComputeWorkGroupSize[i])
	}
	p.families, _ = enumerate("", func(count *uint32, items []api.QueueFamilyProperties) api.Result {
		in.GetPhysicalDeviceQueueFamilyProperties(handle, count, items)
		return api.Success
	})
	return p
}

func computes(f api.QueueFamilyProperties) bool { return f.QueueFlags&api.QueueComputeBit != 0 }

// bestFamily returns one that computes, and if it can, one that does not draw and has timestamps.
// On a queue that draws, NVIDIA gives a core's workgroups only 48 KiB of shared memory between them.
func (p *Physical) bestFamily() (family uint32, found bool) {
	at := slices.IndexFunc(p.families, func(f api.QueueFamilyProperties) bool {
		return computes(f) && f.QueueFlags&api.QueueGraphicsBit == 0 && f.TimestampValidBits > 0
	})
	if at < 0 {
		at = slices.IndexFunc(p.families, computes)
	}
	return uint32(at), at >= 0
}

// enabling says which optional features and extensions a logical device has.
type enabling bool

const allFeatures, noFeatures enabling = true, false

// describe reads the rest, as it is for a queue of the family. The device must have Vulkan 1.1.
func (p *Physical) describe(family uint32, enabled enabling) (err error) {
	p.family, p.TimestampBits = family, int(p.families[family].TimestampValidBits)
	if p.TimestampBits > 0 {
		p.TimestampPeriod = float64(p.limits.TimestampPeriod)
	}
	p.available, err = listExtensions(func(count *uint32, items []api.ExtensionProperties) api.Result {
		return p.instance.EnumerateDeviceExtensionProperties(p.handle, count, items)
	})
	if err != nil {
		return err
	}
	if enabled == allFeatures {
		p.readFeatures()
	}
	p.readDriver()
	p.readCores()
	p.readMemory()
	p.readSubgroups()
	p.readFloatControls(enabled)
	p.Quirks = quirksOf(p)
	p.fixSubgroups()
	return p.readMatrices()
}

// IsLavapipe reports whether the driver is Mesa's for CPUs, whose devices are called llvmpipe.
func (p *Physical) IsLavapipe() bool { return p.driverID == api.DriverIdMESALlvmpipe }

// byteCount converts a size, which a driver may give as all ones, and leaves room for sums.
func byteCount(size api.DeviceSize) int { return int(min(size, math.MaxInt>>4)) }
