package vk

// #include "shim.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/vulkan-go/vulkan"
)

// Physical describes a device before it is opened.
type Physical struct {
	Name, Driver, API         string
	Kind                      string // "discrete", "integrated", "virtual", "cpu" or "other"
	Vendor, ID, DriverVersion uint32
	CacheUUID                 [16]byte
	Lavapipe, SwiftShader     bool
	Vulkan13                  bool
	Features                  Features
	PushDescriptors           bool
	HalfRoundsToEven          bool // shaders may demand it of conversions to f16
	Memory, MaxAllocation     int
	MaxRange, Alignment       int // of a storage descriptor
	MaxBuffers, PushBytes     int
	SharedBytes, MaxThreads   int
	MaxGroups, MaxGroupSize   [3]int
	SubgroupSize              int
	SubgroupOperations        uint32 // VkSubgroupFeatureFlags, in compute shaders
	FixedSubgroups            bool   // pipelines can count on full subgroups of SubgroupSize
	Cores                     int    // multiprocessors or compute units; 0 if the driver does not say
	Matrices                  []MatrixShape
	TimestampPeriod           float64 // nanoseconds; 0 without timestamps
	TimestampBits             int
	handle                    C.VkObject
	version, family           uint32
	requireSubgroupSize       bool
	featureChain              []C.VktLink
	extensions                []string
	memoryTypes               []memoryType
}

// MatrixShape is a subgroup-wide cooperative multiply that accumulates in 32 bits.
type MatrixShape struct {
	Type    string // of both factors: "f16", "bf16" or "i8"
	M, N, K int
}

// describe returns nil for a device that cannot serve.
func describe(handle C.VkObject, instanceVersion uint32) (*Physical, error) {
	var props vulkan.PhysicalDeviceProperties
	vulkan.GetPhysicalDeviceProperties(recast[vulkan.PhysicalDevice](handle), &props)
	props.Deref()
	props.Limits.Deref()
	defer props.Free()
	limits := &props.Limits
	p := &Physical{
		Name:   vulkan.ToString(props.DeviceName[:]),
		API:    fmt.Sprintf("%d.%d.%d", props.ApiVersion>>22, props.ApiVersion>>12&0x3ff, props.ApiVersion&0xfff),
		Kind:   []string{"other", "integrated", "discrete", "virtual", "cpu"}[props.DeviceType%5],
		Vendor: props.VendorID, ID: props.DeviceID, DriverVersion: props.DriverVersion, CacheUUID: props.PipelineCacheUUID,
		MaxRange: int(limits.MaxStorageBufferRange), Alignment: int(limits.MinStorageBufferOffsetAlignment),
		MaxBuffers: int(min(limits.MaxPerStageDescriptorStorageBuffers, MaxBuffers)), PushBytes: int(limits.MaxPushConstantsSize),
		SharedBytes: int(limits.MaxComputeSharedMemorySize), MaxThreads: int(limits.MaxComputeWorkGroupInvocations),
		handle: handle, version: min(props.ApiVersion, instanceVersion),
	}
	p.Vulkan13 = p.version >= version13
	for i := range 3 {
		p.MaxGroups[i], p.MaxGroupSize[i] = int(limits.MaxComputeWorkGroupCount[i]), int(limits.MaxComputeWorkGroupSize[i])
	}
	if p.version < version11 || !p.chooseQueue() {
		return nil, nil
	}
	if p.TimestampBits > 0 {
		p.TimestampPeriod = float64(limits.TimestampPeriod)
	}
	available, err := extensions(handle)
	if err != nil {
		return nil, err
	}
	p.readFeatures(available)
	p.readMemory()
	p.readProperties(available)
	return p, p.readMatrices()
}

// chooseQueue takes a family that computes, and if it can, one that does not draw and has timestamps.
// On a queue that draws, NVIDIA gives a core's workgroups only 48 KiB of shared memory between them.
func (p *Physical) chooseQueue() bool {
	families, _ := enumerate("", func(n *C.uint32_t, out *C.VkQueueFamilyProperties) C.VkResult {
		C.vktQueueFamilies(p.handle, n, out)
		return 0
	})
	computes := func(f C.VkQueueFamilyProperties) bool { return f.flags&C.uint32_t(vulkan.QueueComputeBit) != 0 }
	at := slices.IndexFunc(families, func(f C.VkQueueFamilyProperties) bool {
		return computes(f) && f.flags&C.uint32_t(vulkan.QueueGraphicsBit) == 0 && f.timestampBits > 0
	})
	if at < 0 {
		at = slices.IndexFunc(families, computes)
	}
	if at >= 0 {
		p.family, p.TimestampBits = uint32(at), int(families[at].timestampBits)
	}
	return at >= 0
}

// property returns the words of one VkPhysicalDevice…Properties struct.
func (p *Physical) property(sType uint32) *[256]C.uint32_t {
	const properties2 = 1000059001
	chain := []C.VktLink{{sType: properties2}, {sType: C.uint32_t(sType)}}
	C.vktQuery(p.handle, 0, &chain[0], 2)
	return &chain[1].words
}

func (p *Physical) readProperties(available map[string]bool) {
	const (
		subgroup, maintenance3, maintenance4 = 1000094000, 1000168000, 1000413001
		driver, floatControls, sizeControl   = 1000196000, 1000197000, 1000225000
		nvidiaCores, amdCores                = 1000154001, 1000185000
		driverSwiftShader, driverLavapipe    = 10, 13
	)
	size := func(words []C.uint32_t) int { return int(min(uint64(words[1])<<32|uint64(words[0]), 1<<62)) }
	text := func(word *C.uint32_t) string { return C.GoString((*C.char)(unsafe.Pointer(word))) }

	words := p.property(subgroup)
	p.SubgroupSize = int(words[0])
	if words[1]&C.SHADER_COMPUTE != 0 {
		p.SubgroupOperations = uint32(words[2])
	}
	p.MaxAllocation = min(size(p.property(maintenance3)[2:]), p.Memory)
	p.Driver = fmt.Sprintf("version %#x", p.DriverVersion)
	if p.Vulkan13 || available["VK_KHR_driver_properties"] {
		words = p.property(driver)
		p.SwiftShader, p.Lavapipe, p.Driver = words[0] == driverSwiftShader, words[0] == driverLavapipe, text(&words[1])
		if info := text(&words[65]); info != "" {
			p.Driver += " " + info
		}
	}
	if p.Vulkan13 {
		p.MaxAllocation = min(p.MaxAllocation, size(p.property(maintenance4)[:]))
		p.HalfRoundsToEven = p.property(floatControls)[11] != 0
		words = p.property(sizeControl)
		p.requireSubgroupSize = words[0] != words[1] && p.Features.SubgroupSizeControl && words[3]&C.SHADER_COMPUTE != 0
		p.FixedSubgroups = p.Features.FullSubgroups && (words[0] == words[1] || p.requireSubgroupSize)
	}
	if available["VK_NV_shader_sm_builtins"] {
		p.Cores = int(p.property(nvidiaCores)[0])
	} else if available["VK_AMD_shader_core_properties"] {
		words = p.property(amdCores)
		p.Cores = int(words[0] * words[1] * words[2])
	}
}

func (p *Physical) readMatrices() error {
	if !p.Features.Matrix || !p.Features.MemoryModel {
		return nil
	}
	const f16, f32, i8, i32, bf16, subgroupScope = 0, 1, 3, 5, 1000141000, 3
	shapes, err := enumerate("listing cooperative matrices", func(n *C.uint32_t, out *C.VkCooperativeMatrixProperties) C.VkResult {
		return C.vktMatrixShapes(p.handle, n, out)
	})
	names := map[[2]C.uint32_t]string{{f16, f32}: "f16", {i8, i32}: "i8"}
	if p.Features.BFloat16 && p.Features.BFloat16Matrix {
		names[[2]C.uint32_t{bf16, f32}] = "bf16"
	}
	for _, s := range shapes {
		name := names[[2]C.uint32_t{s.a, s.c}]
		// The f16 kernels also convert their sums to fragments of f16.
		halved := s.a != f16 || slices.ContainsFunc(shapes, func(h C.VkCooperativeMatrixProperties) bool {
			return h.m == s.m && h.n == s.n && h.result == f16 && h.scope == subgroupScope
		})
		if name != "" && halved && s.a == s.b && s.c == s.result && s.saturating == 0 && s.scope == subgroupScope {
			p.Matrices = append(p.Matrices, MatrixShape{name, int(s.m), int(s.n), int(s.k)})
		}
	}
	return err
}
