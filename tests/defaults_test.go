//go:build compilers

package tests

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

var pipelinesEach = flag.Int("pipelines", 2, "how many pipelines of each default kernel and build to compile")

// defaultPipelines returns those that the planner chooses for the recorded calls, by their kernel's name and build.
func defaultPipelines(t *testing.T, device *launch.Target) map[string][]*launch.Kernel {
	groups, seen := map[string][]*launch.Kernel{}, map[*launch.Kernel]bool{}
	note := func(p *launch.Plan) {
		for _, step := range p.Steps {
			k, name := step.Kernel, step.Kernel.Name
			if strings.HasPrefix(name, "gemm") || strings.Contains(name, "_matrix") || strings.Contains(name, "_tile") { // one shader is many kernels
				name = p.Choice + " " + name
			}
			if !seen[k] {
				seen[k], groups[name] = true, append(groups[name], k)
			}
		}
	}
	for _, set := range slices.Backward(problemSets()) { // the benchmarks' cases first
		for i := 0; i < set.count && set.forced == nil; i++ {
			s := planOnly(device, note)
			_ = set.queue(i, drawer{rand.New(rand.NewPCG(1, uint64(i))), s}) // some calls are refused
			require.NoError(t, s.Close())
		}
	}
	return groups
}

// samplePipelines returns some of each of those groups, from the first on, at even steps.
func samplePipelines(t *testing.T, device *launch.Target) (sample []*launch.Kernel) {
	groups, all := defaultPipelines(t, device), 0
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		all += len(group)
		for some := range slices.Chunk(group, space.CeilDiv(len(group), *pipelinesEach)) {
			sample = append(sample, some[0])
		}
	}
	t.Logf("%s: %d of %d pipelines, from each of %d kernels and builds", device.Device, len(sample), all, len(groups))
	return sample
}
