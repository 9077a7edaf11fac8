package vk

import (
	"fmt"
	"runtime"

	"github.com/vktensor/vktensor/vk/api"
)

// query fills a struct that extends VkPhysicalDeviceProperties2.
func (p *Physical) query(properties api.Extensible) {
	var pins runtime.Pinner
	defer pins.Unpin()
	p.instance.GetPhysicalDeviceProperties2(p.handle, &api.PhysicalDeviceProperties2{PNext: api.Chain(&pins, properties, api.EndOfChain)})
}

func (p *Physical) readDriver() {
	p.Driver = fmt.Sprintf("version %#x", p.DriverVersion)
	if p.version >= api.Version12 || p.available[api.KHRDriverProperties] {
		var driver api.PhysicalDeviceDriverProperties
		p.query(&driver)
		p.driverID, p.Driver = driver.DriverID, api.Text(driver.DriverName[:])
		if info := api.Text(driver.DriverInfo[:]); info != "" {
			p.Driver += " " + info
		}
	}
	if p.Vulkan13 {
		var dot api.PhysicalDeviceShaderIntegerDotProductProperties
		p.query(&dot)
		p.mixesSignsQuickly = dot.IntegerDotProduct4x8BitPackedMixedSignednessAccelerated.IsTrue()
	}
}

func (p *Physical) readCores() {
	switch {
	case p.available[api.NVShaderSmBuiltins]:
		var nvidia api.PhysicalDeviceShaderSMBuiltinsPropertiesNV
		p.query(&nvidia)
		p.Cores, p.warpsPerCore = int(nvidia.ShaderSMCount), int(nvidia.ShaderWarpsPerSM)
	case p.available[api.AMDShaderCoreProperties]:
		var amd api.PhysicalDeviceShaderCorePropertiesAMD
		p.query(&amd)
		p.Cores = int(amd.ShaderEngineCount * amd.ShaderArraysPerEngineCount * amd.ComputeUnitsPerShaderArray)
	}
}

func (p *Physical) readSubgroups() {
	var subgroup api.PhysicalDeviceSubgroupProperties
	p.query(&subgroup)
	p.SubgroupSize = int(subgroup.SubgroupSize)
	if subgroup.SupportedStages&api.ShaderStageComputeBit != 0 {
		p.subgroupOperations = subgroup.SupportedOperations
	}
	if p.Vulkan13 {
		p.query(&p.subgroupSizes)
	}
}

// fixSubgroups decides the size of subgroup that pipelines can count on.
func (p *Physical) fixSubgroups() {
	sizes := &p.subgroupSizes
	varies := sizes.MinSubgroupSize != sizes.MaxSubgroupSize
	p.requireSubgroupSize = varies && p.Features.SubgroupSizeControl && sizes.RequiredSubgroupSizeStages&api.ShaderStageComputeBit != 0
	isTrusted := !p.Quirks.Has(MisreportedSubgroups) && !p.Quirks.Has(NoFullSubgroups)
	p.FixedSubgroups = isTrusted && p.Features.FullSubgroups && (!varies || p.requireSubgroupSize)
	p.MaxFixedThreads = p.MaxThreads
	if !p.FixedSubgroups || !p.requireSubgroupSize {
		return
	}
	if p.Quirks.Has(SharedRegisters) {
		p.SubgroupSize = int(sizes.MinSubgroupSize)
	}
	p.MaxFixedThreads = int(min(uint64(p.MaxThreads), uint64(sizes.MaxComputeWorkgroupSubgroups)*uint64(p.SubgroupSize)))
}

// Shuffles reports whether compute shaders have subgroup shuffles.
func (p *Physical) Shuffles() bool {
	const needed = api.SubgroupFeatureBasicBit | api.SubgroupFeatureShuffleBit
	return p.subgroupOperations&needed == needed
}
