package vk

import (
	"fmt"

	"github.com/vktensor/vktensor/vk/api"
)

// Statistics returns what the driver says of the compiled code, such as its register count, as "name=value".
func (p *Pipeline) Statistics() []string {
	if !p.statistics {
		return nil
	}
	d := p.device
	list, _ := enumerate("", func(count *uint32, items []api.PipelineExecutableStatisticKHR) api.Result {
		return d.calls.GetPipelineExecutableStatisticsKHR(d.handle, &api.PipelineExecutableInfoKHR{Pipeline: p.handle}, count, items)
	})
	lines := make([]string, len(list))
	for i, s := range list {
		switch name := api.Text(s.Name[:]); s.Format {
		case api.PipelineExecutableStatisticFormatFloat64KHR:
			lines[i] = fmt.Sprintf("%s=%g", name, s.Value.F64())
		case api.PipelineExecutableStatisticFormatBool32KHR:
			lines[i] = fmt.Sprintf("%s=%t", name, s.Value.B32().IsTrue())
		case api.PipelineExecutableStatisticFormatInt64KHR:
			lines[i] = fmt.Sprintf("%s=%d", name, s.Value.I64())
		default:
			lines[i] = fmt.Sprintf("%s=%d", name, s.Value.U64())
		}
	}
	return lines
}
