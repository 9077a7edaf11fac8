package vk

import (
	"runtime"

	"github.com/vktensor/vktensor/vk/api"
)

// A pipeline has storage buffers at bindings 0 and up, and at most one uniform buffer.
const (
	MaxBuffers     = 15
	UniformBinding = MaxBuffers
)

const wordBytes = 4

// PipelineInfo describes a compute pipeline whose entry point is "main".
type PipelineInfo struct {
	Code           []uint32
	Constants      [][2]uint32 // id and value
	Buffers        int
	UniformBytes   int
	PushBytes      int
	FixedSubgroups bool // needs Physical.FixedSubgroups
	Statistics     bool
	Unchecked      bool // it stays within its buffers, and the driver should not check that
}

// Pipeline owns a compute pipeline and its layouts.
type Pipeline struct {
	device       *Device
	handle       api.Pipeline
	layout       api.PipelineLayout
	setLayout    api.DescriptorSetLayout
	uniformBytes int
	statistics   bool
}

// NewPipeline compiles a pipeline. It may run beside any other call on the device.
func (d *Device) NewPipeline(info PipelineInfo, cache *Cache) (*Pipeline, error) {
	if err := d.ask("pipeline"); err != nil {
		return nil, err
	}
	p := &Pipeline{device: d, uniformBytes: info.UniformBytes, statistics: info.Statistics && d.Features.Statistics}
	d.objects.Add(1)
	var pins runtime.Pinner
	defer pins.Unpin()
	err := p.createLayouts(&pins, info)
	if err == nil {
		err = p.compile(&pins, info, cache)
	}
	if err != nil {
		p.Destroy()
		return nil, err
	}
	return p, nil
}

func (p *Pipeline) createLayouts(pins *runtime.Pinner, info PipelineInfo) (err error) {
	d := p.device
	var bindings []api.DescriptorSetLayoutBinding
	bind := func(number int, kind api.DescriptorType) {
		bindings = append(bindings, api.DescriptorSetLayoutBinding{
			Binding: uint32(number), DescriptorType: kind, DescriptorCount: 1, StageFlags: api.ShaderStageComputeBit,
		})
	}
	for number := range info.Buffers {
		bind(number, api.DescriptorTypeStorageBuffer)
	}
	if info.UniformBytes > 0 {
		bind(UniformBinding, api.DescriptorTypeUniformBuffer)
	}
	set := api.DescriptorSetLayoutCreateInfo{BindingCount: uint32(len(bindings)), PBindings: api.PinAll(pins, bindings)}
	if d.PushDescriptors {
		set.Flags = api.DescriptorSetLayoutCreatePushDescriptorBit
	}
	if p.setLayout, err = create(d, "vkCreateDescriptorSetLayout", d.calls.CreateDescriptorSetLayout, &set); err != nil {
		return err
	}
	layout := api.PipelineLayoutCreateInfo{SetLayoutCount: 1, PSetLayouts: api.Pin(pins, &p.setLayout)}
	if info.PushBytes > 0 {
		push := api.PushConstantRange{StageFlags: api.ShaderStageComputeBit, Size: uint32(info.PushBytes)}
		layout.PushConstantRangeCount, layout.PPushConstantRanges = 1, api.Pin(pins, &push)
	}
	p.layout, err = create(d, "vkCreatePipelineLayout", d.calls.CreatePipelineLayout, &layout)
	return err
}

func (p *Pipeline) compile(pins *runtime.Pinner, info PipelineInfo, cache *Cache) error {
	d := p.device
	source := api.ShaderModuleCreateInfo{CodeSize: uintptr(wordBytes * len(info.Code)), PCode: api.PinAll(pins, info.Code)}
	module, err := create(d, "vkCreateShaderModule", d.calls.CreateShaderModule, &source)
	if err != nil {
		return err
	}
	defer d.calls.DestroyShaderModule(d.handle, module)

	stage := api.PipelineShaderStageCreateInfo{
		Stage: api.ShaderStageComputeBit, Module: module, PName: api.PinText(pins, "main"), PSpecializationInfo: specialization(pins, info.Constants),
	}
	if info.FixedSubgroups {
		stage.Flags = api.PipelineShaderStageCreateRequireFullSubgroupsBit
	}
	if info.FixedSubgroups && d.requireSubgroupSize {
		size := api.PipelineShaderStageRequiredSubgroupSizeCreateInfo{RequiredSubgroupSize: uint32(d.SubgroupSize)}
		stage.PNext = api.Chain(pins, &size, api.EndOfChain)
	}
	pipeline := api.ComputePipelineCreateInfo{Stage: stage, Layout: p.layout}
	if p.statistics {
		pipeline.Flags = api.PipelineCreateCaptureStatisticsBitKHR
	}
	if d.Features.PipelineRobustness {
		bounds := api.PipelineRobustnessBufferBehaviorRobustBufferAccess
		if info.Unchecked {
			bounds = api.PipelineRobustnessBufferBehaviorDisabled
		}
		pipeline.PNext = api.Chain(pins, &api.PipelineRobustnessCreateInfo{StorageBuffers: bounds, UniformBuffers: bounds}, api.EndOfChain)
	}
	if d.Quirks.Has(LockedCache) {
		cache = &Cache{}
	}
	handles := make([]api.Pipeline, 1)
	result := d.calls.CreateComputePipelines(d.handle, cache.handle, []api.ComputePipelineCreateInfo{pipeline}, handles)
	p.handle = handles[0] // null on failure
	return check("vkCreateComputePipelines", result)
}

// specialization takes the (id, value) pairs themselves as the data.
func specialization(pins *runtime.Pinner, constants [][2]uint32) (info api.Pinned[api.SpecializationInfo]) {
	if len(constants) == 0 {
		return info
	}
	entries, data := make([]api.SpecializationMapEntry, len(constants)), api.Bytes(constants)
	for i, pair := range constants {
		entries[i] = api.SpecializationMapEntry{ConstantID: pair[0], Offset: uint32((2*i + 1) * wordBytes), Size: wordBytes}
	}
	return api.Pin(pins, &api.SpecializationInfo{
		MapEntryCount: uint32(len(entries)), PMapEntries: api.PinAll(pins, entries), DataSize: uintptr(len(data)), PData: api.PinAll(pins, data),
	})
}

// Destroy frees the pipeline, which the device must have finished with.
func (p *Pipeline) Destroy() {
	d := p.device
	d.calls.DestroyPipeline(d.handle, p.handle)
	d.calls.DestroyPipelineLayout(d.handle, p.layout)
	d.calls.DestroyDescriptorSetLayout(d.handle, p.setLayout)
	d.objects.Add(-1)
}
