package vk

import "strconv"

// Capability names a SPIR-V capability, and reports whether a Device may use it.
func (p *Physical) Capability(id uint32) (name string, enabled bool) {
	const firstSubgroup, lastSubgroup = 61, 68 // in the order of VkSubgroupFeatureFlagBits
	if id >= firstSubgroup && id <= lastSubgroup {
		kinds := []string{"", "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative", "Clustered", "Quad"}
		return "GroupNonUniform" + kinds[id-firstSubgroup], p.subgroupOperations>>(id-firstSubgroup)&1 != 0
	}
	f := p.Features
	known, ok := map[uint32]struct {
		name    string
		enabled bool
	}{
		0: {"Matrix", true}, 1: {"Shader", true},
		9: {"Float16", f.Float16}, 10: {"Float64", f.Float64}, 11: {"Int64", f.Int64}, 22: {"Int16", f.Int16}, 39: {"Int8", f.Int8},
		4433: {"StorageBuffer16BitAccess", f.Storage16}, 4448: {"StorageBuffer8BitAccess", f.Storage8},
		4466: {"SignedZeroInfNanPreserve", len(p.Floats.KeepsSpecials) > 0}, 4467: {"RoundingModeRTE", p.Floats.HalfRoundsToEven},
		5345: {"VulkanMemoryModel", f.MemoryModel},
		5116: {"BFloat16TypeKHR", f.BFloat16}, 5118: {"BFloat16CooperativeMatrixKHR", f.BFloat16Matrix},
		5430: {"CooperativeMatrixReductionsNV", f.MatrixReductions}, 5431: {"CooperativeMatrixConversionsNV", f.MatrixConversions},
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
