package vk

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/vk/api"
)

func TestWhoseMatricesAreEmulated(t *testing.T) {
	intel := func(id, smallestSubgroup uint32) Physical {
		return Physical{Vendor: vendorIntel, ID: id, subgroupSizes: api.PhysicalDeviceSubgroupSizeControlProperties{MinSubgroupSize: smallestSubgroup}}
	}
	amd := func(driver api.DriverId, mixesSigns bool) Physical {
		return Physical{Vendor: vendorAMD, driverID: driver, mixesSignsQuickly: mixesSigns}
	}
	for name, c := range map[string]struct {
		device   Physical
		emulated bool
	}{
		"Iris Xe": {intel(0x9a49, 8), true}, "Iris Xe Max": {intel(0x4905, 8), true}, "Meteor Lake": {intel(0x7d55, 8), true},
		"Arrow Lake H": {intel(0x7d51, 8), false}, "Arc A770": {intel(0x56a0, 8), false}, "Lunar Lake": {intel(0x64a0, 16), false},
		"RDNA2 on AMD's driver": {amd(api.DriverIdAMDProprietary, false), true}, "RDNA2 on AMDVLK": {amd(api.DriverIdAMDOpenSource, false), true},
		"RDNA3 on AMD's driver": {amd(api.DriverIdAMDProprietary, true), false}, "any card on RADV": {amd(api.DriverIdMESARadv, false), false},
		"another vendor": {Physical{Vendor: 0x10de}, false},
	} {
		require.Equal(t, c.emulated, quirksOf(&c.device).Has(EmulatedMatrices), name)
	}
	require.Equal(t, Quirks{LateConstants, SlowPrecise}, quirksOf(&Physical{driverID: api.DriverIdMoltenvk}))
}

func TestWhoHasTheQuirksOfSubgroupsAndTimeouts(t *testing.T) {
	amd := func(cores int, smallestSubgroup uint32) Physical {
		return Physical{Vendor: vendorAMD, Cores: cores, subgroupSizes: api.PhysicalDeviceSubgroupSizeControlProperties{MinSubgroupSize: smallestSubgroup}}
	}
	all := Quirks{MisreportedSubgroups, NoFullSubgroups, BrokenMatrixAttention, ShortSubmissions, VeryShortSubmissions}
	for name, c := range map[string]struct {
		device Physical
		want   Quirk
	}{
		"AMD on MoltenVK":   {Physical{Vendor: vendorAMD, driverID: api.DriverIdMoltenvk}, MisreportedSubgroups},
		"Apple on MoltenVK": {Physical{Vendor: 0x106b, driverID: api.DriverIdMoltenvk}, ""},
		"Turnip":            {Physical{driverID: api.DriverIdMESATurnip}, NoFullSubgroups},
		"Turing":            {Physical{Vendor: vendorNVIDIA, warpsPerCore: 32}, BrokenMatrixAttention},
		"Ampere":            {Physical{Vendor: vendorNVIDIA, warpsPerCore: 48}, ""},
		"Vega 8":            {amd(8, 64), VeryShortSubmissions},
		"RX 580":            {amd(36, 64), VeryShortSubmissions},
		"Radeon 780M":       {amd(12, 32), ShortSubmissions},
		"RX 6600":           {amd(28, 32), ""},
	} {
		p := &c.device
		p.Features.FullSubgroups, p.subgroupSizes.MaxSubgroupSize, p.Quirks = true, p.subgroupSizes.MinSubgroupSize, quirksOf(p)
		for _, quirk := range all {
			require.Equal(t, quirk == c.want, p.Quirks.Has(quirk), "%s of %s", quirk, name)
		}
		p.fixSubgroups()
		require.Equal(t, c.want != MisreportedSubgroups && c.want != NoFullSubgroups, p.FixedSubgroups, name)
	}
}

func TestSubnormalsAreDemandedOnlyOfF16Alone(t *testing.T) {
	for independence, want := range map[api.ShaderFloatControlsIndependence]bool{
		api.ShaderFloatControlsIndependenceAll: true, api.ShaderFloatControlsIndependence32BitOnly: false, api.ShaderFloatControlsIndependenceNone: false,
	} {
		controls := api.PhysicalDeviceFloatControlsProperties{DenormBehaviorIndependence: independence, ShaderDenormPreserveFloat16: api.True}
		require.Equal(t, want, floatControlsOf(&controls).KeepsHalfSubnormals)
	}
}

func TestMatricesNeedNoResultOfF16(t *testing.T) {
	offer := func(factor, sum api.ComponentTypeKHR) api.CooperativeMatrixPropertiesKHR {
		return api.CooperativeMatrixPropertiesKHR{MSize: 8, NSize: 8, KSize: 16, AType: factor, BType: factor, CType: sum, ResultType: sum, Scope: api.ScopeSubgroupKHR}
	}
	type offers = []api.CooperativeMatrixPropertiesKHR
	wide, narrow := offer(api.ComponentTypeFloat16KHR, api.ComponentTypeFloat32KHR), offer(api.ComponentTypeFloat16KHR, api.ComponentTypeFloat16KHR)
	require.Equal(t, []MatrixShape{{"f16", 8, 8, 16, false}}, usableMatrices(offers{wide}, false))
	require.Equal(t, []MatrixShape{{"f16", 8, 8, 16, true}}, usableMatrices(offers{narrow, wide}, false))
	require.Empty(t, usableMatrices(offers{narrow, offer(api.ComponentTypeBfloat16KHR, api.ComponentTypeFloat32KHR)}, false))
}

func TestRoundingRespectsIndependence(t *testing.T) {
	controls := func(independence api.ShaderFloatControlsIndependence, has32, has64 api.Bool32) FloatControls {
		return floatControlsOf(&api.PhysicalDeviceFloatControlsProperties{
			RoundingModeIndependence:     independence,
			ShaderRoundingModeRTEFloat16: api.True, ShaderRoundingModeRTEFloat32: has32, ShaderRoundingModeRTEFloat64: has64,
		})
	}
	rounds := func(with ...uint32) FloatControls {
		return FloatControls{HalfRoundsToEven: true, RoundedWithHalf: with}
	}
	require.Equal(t, rounds(), controls(api.ShaderFloatControlsIndependenceAll, api.True, api.True))
	require.Equal(t, rounds(64), controls(api.ShaderFloatControlsIndependence32BitOnly, api.True, api.True))
	require.Equal(t, rounds(32, 64), controls(api.ShaderFloatControlsIndependenceNone, api.True, api.True))
	require.Equal(t, rounds(32), controls(api.ShaderFloatControlsIndependenceNone, api.True, 0))
	require.Zero(t, controls(api.ShaderFloatControlsIndependenceNone, 0, api.True))
}

func TestOnlyAnIntegratedGPUGoesOnToOtherHeaps(t *testing.T) {
	const cached = api.MemoryPropertyHostCachedBit
	types := []memoryType{
		{0, 1, mapped, 1 << 30}, {1, 0, local, 256 << 20}, {2, 0, local | mapped, 256 << 20}, {3, 1, mapped | cached, 1 << 30}, {4, 2, local | mapped, 64 << 20},
	}
	choices := func(kind Kind, place Placement, allowed uint32) (indices []uint32) {
		for _, chosen := range (&Physical{Kind: kind, memoryTypes: types}).memoryChoices(place, allowed) {
			indices = append(indices, chosen.index)
		}
		return indices
	}
	require.Equal(t, []uint32{1, 4, 0}, choices(Integrated, DeviceLocal, math.MaxUint32))
	require.Equal(t, []uint32{2, 3}, choices(Integrated, DeviceLocal, 1<<2|1<<3))
	require.Equal(t, []uint32{1}, choices(Discrete, DeviceLocal, math.MaxUint32))
	require.Empty(t, choices(Discrete, DeviceLocal, 1<<0))
	require.Equal(t, []uint32{3, 0}, choices(Discrete, Staging, math.MaxUint32))
	require.Equal(t, []uint32{2, 0}, choices(Discrete, Parameters, math.MaxUint32))
}
