package vk

import (
	"slices"

	"github.com/vktensor/vktensor/vk/api"
)

// MatrixShape is a subgroup-wide cooperative multiply that accumulates in 32 bits.
type MatrixShape struct {
	Type     string // of both factors: "f16", "bf16" or "i8"
	M, N, K  int
	HalfSums bool // an M by N accumulator may also be of f16
}

func (p *Physical) readMatrices() error {
	votes := p.subgroupOperations&api.SubgroupFeatureVoteBit != 0
	if !p.Features.Matrix || !p.Features.MemoryModel || !votes || p.Quirks.Has(EmulatedMatrices) {
		return nil
	}
	offered, err := enumerate("listing cooperative matrices", func(count *uint32, items []api.CooperativeMatrixPropertiesKHR) api.Result {
		return p.instance.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(p.handle, count, items)
	})
	p.Matrices = usableMatrices(offered, p.Features.BFloat16 && p.Features.BFloat16Matrix)
	return err
}

func usableMatrices(offered []api.CooperativeMatrixPropertiesKHR, bfloat16 bool) (usable []MatrixShape) {
	type types struct{ factor, sum api.ComponentTypeKHR }
	names := map[types]string{
		{api.ComponentTypeFloat16KHR, api.ComponentTypeFloat32KHR}: "f16",
		{api.ComponentTypeSint8KHR, api.ComponentTypeSint32KHR}:    "i8",
	}
	if bfloat16 {
		names[types{api.ComponentTypeBfloat16KHR, api.ComponentTypeFloat32KHR}] = "bf16"
	}
	offered = slices.DeleteFunc(offered, func(m api.CooperativeMatrixPropertiesKHR) bool {
		return m.Scope != api.ScopeSubgroupKHR || m.SaturatingAccumulation.IsTrue()
	})
	for _, m := range offered {
		name := names[types{m.AType, m.CType}]
		if name == "" || m.AType != m.BType || m.CType != m.ResultType {
			continue
		}
		halfSums := slices.ContainsFunc(offered, func(other api.CooperativeMatrixPropertiesKHR) bool {
			return other.MSize == m.MSize && other.NSize == m.NSize && other.ResultType == api.ComponentTypeFloat16KHR
		})
		usable = append(usable, MatrixShape{name, int(m.MSize), int(m.NSize), int(m.KSize), halfSums})
	}
	return usable
}
