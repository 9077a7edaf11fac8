package vk

// #include "shim.h"
import "C"

import (
	"fmt"
	"math"

	"github.com/vulkan-go/vulkan"
)

// A pipeline has storage buffers at bindings 0 and up, and at most one uniform buffer.
const (
	MaxBuffers     = C.VKT_MAX_BUFFERS
	UniformBinding = C.VKT_UNIFORM_BINDING
)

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
	handles      C.VktPipeline
	uniformBytes int
	statistics   bool
}

// NewPipeline compiles a pipeline. It may run beside any other call on the device.
func (d *Device) NewPipeline(info PipelineInfo, cache *Cache) (*Pipeline, error) {
	if err := d.ask("pipeline"); err != nil {
		return nil, err
	}
	p := &Pipeline{device: d, uniformBytes: info.UniformBytes, statistics: info.Statistics && d.Features.Statistics}
	options := C.VktPipelineInfo{
		buffers: C.uint32_t(info.Buffers), uniform: flag(info.UniformBytes > 0), pushBytes: C.uint32_t(info.PushBytes),
		fullSubgroups: flag(info.FixedSubgroups), statistics: flag(p.statistics),
	}
	if info.FixedSubgroups && d.requireSubgroupSize {
		options.subgroupSize = C.uint32_t(d.SubgroupSize)
	}
	if d.Features.PipelineRobustness {
		options.robustness = C.ROBUSTNESS_CHECKED
		if info.Unchecked {
			options.robustness = C.ROBUSTNESS_DISABLED
		}
	}
	var handles C.VktPipeline
	result := C.vktCreatePipeline(d.shim, cache.handle, options, (*C.uint32_t)(first(info.Code)), C.size_t(len(info.Code)),
		recast[*C.uint32_t](first(info.Constants)), C.uint32_t(len(info.Constants)), &handles)
	p.handles = handles
	d.objects.Add(1)
	if err := check("vkCreateComputePipelines", result); err != nil {
		p.Destroy()
		return nil, err
	}
	return p, nil
}

// Statistics returns what the driver says of the compiled code, such as its register count, as "name=value".
func (p *Pipeline) Statistics() []string {
	if !p.statistics {
		return nil
	}
	list, _ := enumerate("", func(n *C.uint32_t, out *C.VkExecutableStatistic) C.VkResult {
		return C.vktStatistics(p.device.shim, p.handles.pipeline, n, out)
	})
	lines := make([]string, len(list))
	for i := range list {
		name, value := C.GoString(&list[i].name[0]), uint64(list[i].value)
		switch list[i].format {
		case C.STATISTIC_FLOAT:
			lines[i] = fmt.Sprintf("%s=%g", name, math.Float64frombits(value))
		case C.STATISTIC_BOOL:
			lines[i] = fmt.Sprintf("%s=%t", name, uint32(value) != 0)
		default:
			lines[i] = fmt.Sprintf("%s=%d", name, value)
		}
	}
	return lines
}

// Destroy frees the pipeline, which the device must have finished with.
func (p *Pipeline) Destroy() {
	d := p.device
	vulkan.DestroyPipeline(d.handle, recast[vulkan.Pipeline](p.handles.pipeline), nil)
	vulkan.DestroyPipelineLayout(d.handle, recast[vulkan.PipelineLayout](p.handles.layout), nil)
	vulkan.DestroyDescriptorSetLayout(d.handle, recast[vulkan.DescriptorSetLayout](p.handles.setLayout), nil)
	d.objects.Add(-1)
}
