package vk

import (
	"runtime"
	"slices"

	"github.com/vktensor/vktensor/vk/api"
)

// Features are the optional abilities that a Device enables wherever its driver has them.
type Features struct {
	Float64, Int64, Int16, Int8, Float16 bool
	Storage16, Storage8                  bool
	MemoryModel, DeviceScope             bool
	SubgroupSizeControl, FullSubgroups   bool
	Maintenance4, IntegerDot             bool
	Matrix                               bool // VK_KHR_cooperative_matrix
	BFloat16, BFloat16Matrix             bool
	WorkgroupMatrix, FlexibleMatrix      bool // VK_NV_cooperative_matrix2
	TensorAddressing                     bool
	MatrixConversions, MatrixReductions  bool
	SparseBinding                        bool
	Statistics                           bool // VK_KHR_pipeline_executable_properties
	PipelineRobustness                   bool // VK_EXT_pipeline_robustness
}

// featureBits pairs the booleans of Vulkan's structs with ours.
type featureBits map[*api.Bool32]*bool

// coreBits are those of Vulkan 1.0.
func (f *Features) coreBits(core *api.PhysicalDeviceFeatures) featureBits {
	return featureBits{&core.ShaderFloat64: &f.Float64, &core.ShaderInt64: &f.Int64, &core.ShaderInt16: &f.Int16, &core.SparseBinding: &f.SparseBinding}
}

// featureStruct is one link of a chain of features, and what a device must have for it to be used.
type featureStruct struct {
	link      api.Extensible
	since     api.Version
	extension api.Extension
	bits      featureBits
}

// featureStructs returns empty structs for the features that the device might have.
func (p *Physical) featureStructs() []featureStruct {
	var (
		storage16   api.PhysicalDevice16BitStorageFeatures
		storage8    api.PhysicalDevice8BitStorageFeatures
		narrow      api.PhysicalDeviceShaderFloat16Int8Features
		model       api.PhysicalDeviceVulkanMemoryModelFeatures
		subgroups   api.PhysicalDeviceSubgroupSizeControlFeatures
		maintenance api.PhysicalDeviceMaintenance4Features
		dot         api.PhysicalDeviceShaderIntegerDotProductFeatures
		matrix      api.PhysicalDeviceCooperativeMatrixFeaturesKHR
		bfloat      api.PhysicalDeviceShaderBfloat16FeaturesKHR
		matrix2     api.PhysicalDeviceCooperativeMatrix2FeaturesNV
		statistics  api.PhysicalDevicePipelineExecutablePropertiesFeaturesKHR
		robustness  api.PhysicalDevicePipelineRobustnessFeatures
	)
	f := &p.Features
	all := []featureStruct{
		{&storage16, api.Version11, "", featureBits{&storage16.StorageBuffer16BitAccess: &f.Storage16}},
		{&storage8, api.Version13, "", featureBits{&storage8.StorageBuffer8BitAccess: &f.Storage8}},
		{&narrow, api.Version13, "", featureBits{&narrow.ShaderFloat16: &f.Float16, &narrow.ShaderInt8: &f.Int8}},
		{&model, api.Version13, "", featureBits{&model.VulkanMemoryModel: &f.MemoryModel, &model.VulkanMemoryModelDeviceScope: &f.DeviceScope}},
		{&subgroups, api.Version13, "", featureBits{&subgroups.SubgroupSizeControl: &f.SubgroupSizeControl, &subgroups.ComputeFullSubgroups: &f.FullSubgroups}},
		{&maintenance, api.Version13, "", featureBits{&maintenance.Maintenance4: &f.Maintenance4}},
		{&dot, api.Version13, "", featureBits{&dot.ShaderIntegerDotProduct: &f.IntegerDot}},
		{&matrix, api.Version13, api.KHRCooperativeMatrix, featureBits{&matrix.CooperativeMatrix: &f.Matrix}},
		{&bfloat, api.Version13, api.KHRShaderBfloat16, featureBits{
			&bfloat.ShaderBFloat16Type: &f.BFloat16, &bfloat.ShaderBFloat16CooperativeMatrix: &f.BFloat16Matrix,
		}},
		{&matrix2, api.Version13, api.NVCooperativeMatrix2, featureBits{
			&matrix2.CooperativeMatrixWorkgroupScope: &f.WorkgroupMatrix, &matrix2.CooperativeMatrixFlexibleDimensions: &f.FlexibleMatrix,
			&matrix2.CooperativeMatrixTensorAddressing: &f.TensorAddressing,
			&matrix2.CooperativeMatrixConversions:      &f.MatrixConversions, &matrix2.CooperativeMatrixReductions: &f.MatrixReductions,
		}},
		{&statistics, api.Version11, api.KHRPipelineExecutableProperties, featureBits{&statistics.PipelineExecutableInfo: &f.Statistics}},
		{&robustness, api.Version11, api.EXTPipelineRobustness, featureBits{&robustness.PipelineRobustness: &f.PipelineRobustness}},
	}
	return slices.DeleteFunc(all, func(s featureStruct) bool {
		return p.version < s.since || s.extension != "" && !p.available[s.extension]
	})
}

func chainOf(pins *runtime.Pinner, structs []featureStruct, rest api.Pinned[api.Header]) api.Pinned[api.Header] {
	for _, s := range structs {
		rest = api.Chain(pins, s.link, rest)
	}
	return rest
}

func (p *Physical) readFeatures() {
	var pins runtime.Pinner
	defer pins.Unpin()
	structs := p.featureStructs()
	all := api.PhysicalDeviceFeatures2{PNext: chainOf(&pins, structs, api.EndOfChain)}
	p.instance.GetPhysicalDeviceFeatures2(p.handle, &all)
	p.Features.coreBits(&all.Features).read()
	for _, s := range structs {
		s.bits.read()
	}
	p.PushDescriptors = p.available[api.KHRPushDescriptor]
}

func (b featureBits) read() {
	for theirs, ours := range b {
		*ours = theirs.IsTrue()
	}
}

func (b featureBits) enable() {
	for theirs, ours := range b {
		if *ours {
			*theirs = api.True
		}
	}
}
