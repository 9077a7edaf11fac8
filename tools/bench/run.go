package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/reference"
)

// Result is one case, run by one kernel.
type Result struct {
	Name         string   `json:"name"`
	Kernel       string   `json:"kernel"`
	Class        string   `json:"class"`
	Device       string   `json:"device"`
	Verified     bool     `json:"verified"`
	Failure      string   `json:"failure,omitempty"`
	Seconds      float64  `json:"seconds"` // the median time of one operation
	Spread       float64  `json:"spread"`  // (slowest - fastest) / median
	Error        float64  `json:"relative_error"`
	GBPerSecond  float64  `json:"gb_per_second"`
	GFLOPS       float64  `json:"gflop_per_second"`
	Share        float64  `json:"share_of_ceiling"` // the time that the tighter ceiling allows, over Seconds
	ScratchBytes int      `json:"scratch_bytes"`
	Plan         []string `json:"plan,omitempty"`
}

// The method, which tools/peer.py repeats for PyTorch.
const (
	runs      = 5
	opsPerRun = 10
	warmUp    = 30 * time.Millisecond
	// A GPU's clocks fall while the host makes a case's data, and take this long to rise again.
	wakeUp  = 600 * time.Millisecond
	slowRun = 200 * time.Millisecond
)

// launchSeconds is more than a cold start adds to a single run.
const launchSeconds = 50e-6

// Runner runs cases on an engine.
type Runner struct {
	Engine   *engine.Engine
	Ceilings *Ceilings // may be nil
	Plans    bool      // fill Result.Plan
	// Hurried times a variant only once if that shows it to be far slower than the first.
	Hurried bool
}

// Run verifies and then times each variant of a case that can run it. A wrong result is reported, not timed.
func (r *Runner) Run(ctx context.Context, c Case) ([]Result, error) {
	results, err := r.run(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Name, err)
	}
	return results, nil
}

func (r *Runner) run(ctx context.Context, c Case) (results []Result, err error) {
	variants, err := c.Kernels.variants(c.Op)
	if err != nil {
		return nil, err
	}
	s := r.Engine.NewStream(ctx)
	defer s.Close()
	o, err := c.upload(s)
	if err != nil {
		return nil, err
	}
	// Each variant compiles while the reference runs.
	programs, errs := make([]*engine.Program, len(variants)), make([]error, len(variants))
	var compiling sync.WaitGroup
	for i, v := range variants {
		compiling.Go(func() {
			// The case itself has been queued, so a limit is that of a sweep's values, which are left out.
			if programs[i], errs[i] = o.record(ctx, r.Engine, v, 1); errors.Is(errs[i], engine.ErrLimit) {
				errs[i] = nil
			}
		})
	}
	samples, err := o.lattices()
	compiling.Wait()
	for _, p := range programs {
		defer p.Close()
	}
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	for i, v := range variants {
		if programs[i] == nil {
			continue
		}
		result, ran, err := r.measure(ctx, o, v, programs[i], samples, results)
		if err != nil {
			return nil, err
		}
		if ran {
			results = append(results, result)
		}
	}
	return results, nil
}

func (o *operands) record(ctx context.Context, e *engine.Engine, v variant, repeats int) (*engine.Program, error) {
	return e.Record(ctx, nil, func(s *engine.Stream, _ []*engine.Tensor) (err error) {
		for i := 0; i < repeats && err == nil; i++ {
			_, err = o.Queue(s, o.device, o.out)
		}
		return err
	}, v.on(nil))
}

func (r *Runner) measure(ctx context.Context, o *operands, v variant, once *engine.Program, samples []lattice, earlier []Result) (result Result, ran bool, err error) {
	var plan *launch.Plan
	s := r.Engine.NewStream(ctx, engine.Timed(), func(s *settings.Stream) { s.Observe = func(p *launch.Plan) { plan = p } })
	defer s.Close()
	if err := o.poison(s); err != nil {
		return result, false, err
	}
	first, err := timeRuns(s, once, 1)
	if err != nil || !v.chose(plan) {
		return result, false, err
	}
	result = Result{Name: o.Name, Kernel: plan.Choice + v.label, Class: plan.Class, Device: r.Engine.Device().Name}
	for _, size := range plan.Scratch {
		result.ScratchBytes += size
	}
	if r.Plans {
		if result.Plan = describe(plan); plan.Estimate != nil {
			result.Plan = append(result.Plan, fmt.Sprint("estimate: ", plan.Estimate))
		}
	}
	if result.Error, err = o.verify(s, samples); errors.Is(err, reference.ErrMismatch) {
		result.Failure = err.Error()
		return result, true, nil
	} else if err != nil {
		return result, false, err
	}
	result.Verified = true
	if r.Hurried && len(earlier) > 0 && first[0].Seconds() > 3*earlier[0].Seconds+launchSeconds {
		result.Seconds = first[0].Seconds()
		return result, true, nil
	}

	repeats := max(min(opsPerRun, int(slowRun/max(first[0], 1))), 1)
	program, err := o.record(ctx, r.Engine, v, repeats)
	if err != nil {
		return result, false, err
	}
	defer program.Close()
	if result.Seconds, result.Spread, err = median(s, program, len(earlier) == 0 && r.Engine.Device().Kind != "cpu"); err != nil {
		return result, false, err
	}
	result.Seconds /= float64(repeats)
	bytes, flops := o.traffic()
	result.GBPerSecond, result.GFLOPS = bytes/result.Seconds/1e9, flops/result.Seconds/1e9
	result.Share = r.Ceilings.share(result, o.Case)
	return result, true, nil
}

// timeRuns returns the device's time for each of n runs of a program.
func timeRuns(s *engine.Stream, p *engine.Program, n int) ([]time.Duration, error) {
	for range n {
		if err := p.Run(s); err != nil {
			return nil, err
		}
	}
	timings, err := s.Timings()
	if err != nil {
		return nil, err
	}
	durations := make([]time.Duration, n)
	for i, t := range timings[len(timings)-n:] {
		durations[i] = max(t.Duration, 1)
	}
	return durations, nil
}

// median warms up, and returns the median seconds of a program's runs, and their spread.
func median(s *engine.Stream, p *engine.Program, idle bool) (seconds, spread float64, err error) {
	for start := time.Now(); time.Since(start) < warmUp || idle && time.Since(start) < wakeUp; {
		if _, err := timeRuns(s, p, 1); err != nil {
			return 0, 0, err
		}
	}
	times, err := timeRuns(s, p, runs)
	if err != nil {
		return 0, 0, err
	}
	slices.Sort(times)
	return times[runs/2].Seconds(), float64(times[runs-1]-times[0]) / float64(times[runs/2]), nil
}

func describe(p *launch.Plan) (lines []string) {
	for i, step := range p.Steps {
		push := make([]string, 0, len(step.Kernel.Module.Push.Fields))
		for _, f := range step.Kernel.Module.Push.Fields {
			words := step.Push[f.Offset/4:][:f.Size/4]
			for len(words) > 1 && words[len(words)-1] == 0 {
				words = words[:len(words)-1]
			}
			push = append(push, f.Name+"="+strings.Trim(fmt.Sprint(words), "[]"))
		}
		lines = append(lines, fmt.Sprintf("step %d: %v", i+1, step.Note), "  kernel "+step.Kernel.String(),
			fmt.Sprintf("  grid %v, %d bytes shared, %d spilled", step.Groups, step.Kernel.SharedBytes, 4*len(step.Uniform)),
			"  push "+strings.Join(push, ", "))
	}
	return lines
}
