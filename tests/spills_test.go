//go:build compilers

package tests

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
)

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

// It needs a compiler that reports spills, as make test-amd and make test-intel provide.
func TestDefaultKernelsDoNotSpill(t *testing.T) {
	log := &statisticsLog{Handler: slog.DiscardHandler}
	e := open(t, engine.Logger(slog.New(log)), func(s *settings.Engine) { s.Statistics = true })
	kernels := samplePipelines(t, target)
	compileOnly(t, e, kernels)
	for _, k := range kernels {
		if found := log.spills(t, k); found != nil {
			t.Errorf("%v: %v", found, k)
		}
	}
}
