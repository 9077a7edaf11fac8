//go:build spills

package tests

import (
	"context"
	"flag"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/internal/space"
)

var pipelinesEach = flag.Int("pipelines", 2, "how many pipelines of each default kernel and build to compile")

// defaultPipelines returns those that the planner chooses for the recorded calls, by their kernel's name and build.
func defaultPipelines(t *testing.T) map[string][]*launch.Kernel {
	groups, seen := map[string][]*launch.Kernel{}, map[*launch.Kernel]bool{}
	note := func(p *launch.Plan) {
		for _, step := range p.Steps {
			k, name := step.Kernel, step.Kernel.Name
			if strings.HasPrefix(name, "gemm") { // one shader is many kernels
				name = p.Choice + " " + name
			}
			if !seen[k] {
				seen[k], groups[name] = true, append(groups[name], k)
			}
		}
	}
	for _, set := range slices.Backward(problemSets()) { // the benchmarks' cases first
		for i := 0; i < set.count && set.forced == nil; i++ {
			s := planOnly(target, note)
			_ = set.queue(i, drawer{rand.New(rand.NewPCG(1, uint64(i))), s}) // some calls are refused
			require.NoError(t, s.Close())
		}
	}
	return groups
}

// statisticsLog keeps what the driver says of each pipeline.
type statisticsLog struct {
	slog.Handler
	byKernel sync.Map
}

func (*statisticsLog) Enabled(context.Context, slog.Level) bool { return true }

func (l *statisticsLog) Handle(_ context.Context, record slog.Record) error {
	values := map[string]slog.Value{}
	for attribute := range record.Attrs {
		values[attribute.Key] = attribute.Value
	}
	if record.Message == "pipeline compiled" {
		l.byKernel.Store(values["kernel"].Any(), values["statistics"].Any())
	}
	return nil
}

// spills returns the statistics that show a pipeline to keep registers in memory, as RADV and ANV name them.
func (l *statisticsLog) spills(t *testing.T, k *launch.Kernel) (found []string) {
	statistics, _ := l.byKernel.Load(k)
	watched := 0
	for _, statistic := range statistics.([]string) {
		name, value, _ := strings.Cut(statistic, "=")
		if slices.Contains([]string{"Spilled VGPRs", "Spilled SGPRs", "Scratch size", "Spill Count", "Scratch Memory Size"}, name) {
			if watched++; value != "0" {
				found = append(found, statistic)
			}
		}
	}
	require.Positive(t, watched, "the driver does not report spills: %v", statistics)
	return found
}

// compileOnly makes the pipelines, and runs nothing.
func compileOnly(t *testing.T, e *engine.Engine, kernels []*launch.Kernel) {
	require.NoError(t, e.Warm(background, func(s *engine.Stream) error {
		for _, k := range kernels {
			plan := func(launch.Request) (*launch.Plan, error) {
				return &launch.Plan{Steps: []launch.Step{{Kernel: k}}}, nil
			}
			if err := s.Dispatch((*engine.Work)(launch.NewWork(launch.Roles{Name: k.Name}, plan))); err != nil {
				return err
			}
		}
		return nil
	}))
}

// spread returns at most count items, from the first on, at even steps.
func spread[T any](items []T, count int) (chosen []T) {
	for some := range slices.Chunk(items, space.CeilDiv(len(items), count)) {
		chosen = append(chosen, some[0])
	}
	return chosen
}

// It needs a compiler that reports spills, as make test-amd and make test-intel provide.
func TestDefaultKernelsDoNotSpill(t *testing.T) {
	log := &statisticsLog{Handler: slog.DiscardHandler}
	e := open(t, engine.Logger(slog.New(log)), func(s *settings.Engine) { s.Statistics = true })
	groups, all := defaultPipelines(t), 0
	var kernels []*launch.Kernel
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		kernels, all = append(kernels, spread(groups[name], *pipelinesEach)...), all+len(groups[name])
	}
	compileOnly(t, e, kernels)
	for _, k := range kernels {
		if found := log.spills(t, k); found != nil {
			t.Errorf("%v: %v", found, k)
		}
	}
	t.Logf("%s: compiled %d of %d pipelines, of %d kernels and builds", e.Device().Name, len(kernels), all, len(groups))
}
