package vk

// #include "shim.h"
import "C"

import (
	"slices"
	"strconv"
)

// Features are the optional abilities that a Device enables wherever its driver has them.
type Features struct {
	Float64, Int64, Int16, Int8, Float16 bool
	Storage16, Storage8                  bool
	MemoryModel                          bool
	SubgroupSizeControl, FullSubgroups   bool
	Maintenance4, IntegerDot             bool
	Matrix                               bool // VK_KHR_cooperative_matrix
	BFloat16, BFloat16Matrix             bool
	WorkgroupMatrix, FlexibleMatrix      bool // VK_NV_cooperative_matrix2
	TensorAddressing                     bool
	Statistics                           bool // VK_KHR_pipeline_executable_properties
	PipelineRobustness                   bool // VK_EXT_pipeline_robustness
}

// featureStruct describes a VkPhysicalDevice…Features struct: which of its booleans go where.
type featureStruct struct {
	sType     uint32
	since     uint32
	extension string
	bits      map[int]*bool
}

func (f *Features) structs() []featureStruct {
	return []featureStruct{
		{1000059000, version11, "", map[int]*bool{39: &f.Float64, 40: &f.Int64, 41: &f.Int16}},
		{1000083000, version11, "", map[int]*bool{0: &f.Storage16}},
		{1000177000, version13, "", map[int]*bool{0: &f.Storage8}},
		{1000082000, version13, "", map[int]*bool{0: &f.Float16, 1: &f.Int8}},
		{1000211000, version13, "", map[int]*bool{0: &f.MemoryModel, 1: new(bool) /* at device scope */}},
		{1000225002, version13, "", map[int]*bool{0: &f.SubgroupSizeControl, 1: &f.FullSubgroups}},
		{1000413000, version13, "", map[int]*bool{0: &f.Maintenance4}},
		{1000280000, version13, "", map[int]*bool{0: &f.IntegerDot}},
		{1000506000, version13, "VK_KHR_cooperative_matrix", map[int]*bool{0: &f.Matrix}},
		{1000141000, version13, "VK_KHR_shader_bfloat16", map[int]*bool{0: &f.BFloat16, 2: &f.BFloat16Matrix}},
		{1000593000, version13, "VK_NV_cooperative_matrix2", map[int]*bool{0: &f.WorkgroupMatrix, 1: &f.FlexibleMatrix, 5: &f.TensorAddressing}},
		{1000269000, version11, "VK_KHR_pipeline_executable_properties", map[int]*bool{0: &f.Statistics}},
		{1000068001, version11, "VK_EXT_pipeline_robustness", map[int]*bool{0: &f.PipelineRobustness}},
	}
}

// readFeatures fills p.Features, and keeps the chain and the extensions that enable exactly those.
func (p *Physical) readFeatures(available map[string]bool) {
	structs := slices.DeleteFunc(p.Features.structs(), func(s featureStruct) bool {
		return p.version < s.since || s.extension != "" && !available[s.extension]
	})
	p.featureChain = make([]C.VktLink, len(structs))
	for i, s := range structs {
		p.featureChain[i].sType = C.uint32_t(s.sType)
	}
	C.vktQuery(p.handle, 1, &p.featureChain[0], C.uint32_t(len(structs)))
	for i, s := range structs {
		wanted := C.VktLink{sType: C.uint32_t(s.sType)}
		for at, field := range s.bits {
			wanted.words[at] = p.featureChain[i].words[at]
			*field = wanted.words[at] != 0
		}
		p.featureChain[i] = wanted
		if s.extension != "" {
			p.extensions = append(p.extensions, s.extension)
		}
	}
	p.PushDescriptors = available["VK_KHR_push_descriptor"]
	for _, name := range []string{"VK_KHR_push_descriptor", "VK_KHR_portability_subset"} {
		if available[name] {
			p.extensions = append(p.extensions, name)
		}
	}
}

// Capability names a SPIR-V capability, and reports whether a Device may use it.
func (p *Physical) Capability(id uint32) (name string, enabled bool) {
	const firstSubgroup, lastSubgroup = 61, 68 // in the order of VkSubgroupFeatureFlagBits
	if id >= firstSubgroup && id <= lastSubgroup {
		kinds := []string{"", "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative", "Clustered", "Quad"}
		return "GroupNonUniform" + kinds[id-firstSubgroup], p.SubgroupOperations>>(id-firstSubgroup)&1 != 0
	}
	f := p.Features
	known, ok := map[uint32]struct {
		name    string
		enabled bool
	}{
		0: {"Matrix", true}, 1: {"Shader", true},
		9: {"Float16", f.Float16}, 10: {"Float64", f.Float64}, 11: {"Int64", f.Int64}, 22: {"Int16", f.Int16}, 39: {"Int8", f.Int8},
		4433: {"StorageBuffer16BitAccess", f.Storage16}, 4448: {"StorageBuffer8BitAccess", f.Storage8},
		4467: {"RoundingModeRTE", p.HalfRoundsToEven}, 5345: {"VulkanMemoryModel", f.MemoryModel},
		5116: {"BFloat16TypeKHR", f.BFloat16}, 5118: {"BFloat16CooperativeMatrixKHR", f.BFloat16Matrix},
		5433: {"CooperativeMatrixTensorAddressingNV", f.TensorAddressing}, 5439: {"TensorAddressingNV", f.TensorAddressing},
		6016: {"DotProductInputAll", f.IntegerDot}, 6017: {"DotProductInput4x8Bit", f.IntegerDot},
		6018: {"DotProductInput4x8BitPacked", f.IntegerDot}, 6019: {"DotProduct", f.IntegerDot},
		6022: {"CooperativeMatrixKHR", f.Matrix},
	}[id]
	if !ok {
		return strconv.Itoa(int(id)), false
	}
	return known.name, known.enabled
}
