package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/reference"
)

// Survey verifies and times the distinct plans that keep leaves of each case, far faster than a Runner and a little less exactly.
// Cases share their data, and all are compiled and verified first, so that the device never idles and lowers its clocks.
func Survey(ctx context.Context, e *engine.Engine, cases []Case, keep func([]Planned) []Planned, report func(Result, *launch.Plan)) error {
	s := e.NewStream(ctx)
	defer s.Close()
	stocks, err := newStocks(s, cases)
	if err != nil {
		return err
	}
	all, errs := make([]surveyed, len(cases)), make([]error, len(cases))
	var verifying sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, c := range cases {
		cores <- struct{}{}
		verifying.Go(func() {
			if err := all[i].verifyAll(ctx, e, c, stocks, keep); err != nil {
				errs[i] = fmt.Errorf("%s: %w", c.Name, err)
			}
			<-cores
		})
	}
	verifying.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	awake := time.Now().Add(wakeUp)
	for _, c := range all {
		if err := c.timeAll(ctx, e, awake, report); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}

// surveyed is a case, and the plans to time.
type surveyed struct {
	*operands
	plans   []Planned
	results []Result
}

func (c *surveyed) verifyAll(ctx context.Context, e *engine.Engine, of Case, from stocks, keep func([]Planned) []Planned) (err error) {
	s := e.NewStream(ctx)
	defer s.Close()
	if c.operands, err = from.lend(of); err != nil {
		return err
	}
	if c.out, err = c.Queue(s, c.device, nil); err != nil {
		return err
	}
	samples, err := c.lattices()
	if err != nil {
		return err
	}
	plans, err := c.Plans(ctx, e, nil)
	if err != nil {
		return err
	}
	var seen [][]string
	for _, p := range keep(plans) {
		text := describe(p.Plan)
		if slices.ContainsFunc(seen, func(other []string) bool { return slices.Equal(other, text) }) {
			continue
		}
		result := Result{Name: c.Name, Kernel: p.Label(), Class: p.Class, Device: e.Device().Name}
		if result.Error, err = c.verifyOne(ctx, e, p.variant, samples); errors.Is(err, reference.ErrMismatch) {
			result.Failure = err.Error()
		} else if err != nil {
			return err
		}
		result.Verified = err == nil
		seen, c.plans, c.results = append(seen, text), append(c.plans, p), append(c.results, result)
	}
	return nil
}

func (c *surveyed) verifyOne(ctx context.Context, e *engine.Engine, v variant, samples []lattice) (relativeError float64, err error) {
	own, forced := e.NewStream(ctx), e.NewStream(ctx, v.on(nil))
	defer own.Close()
	defer forced.Close()
	if err := c.poison(own); err != nil {
		return 0, err
	}
	if _, err := c.Queue(forced, c.device, c.out); err != nil {
		return 0, err
	}
	return c.verify(own, samples)
}

// timeAll reports each variant, from runs that start after the device is awake.
func (c *surveyed) timeAll(ctx context.Context, e *engine.Engine, awake time.Time, report func(Result, *launch.Plan)) (err error) {
	const repeats, enough, mostRuns = 2, 2 * time.Millisecond, 7
	const wakingRuns = 64 // at once, since the clocks stay low if the device idles between short ones
	s := e.NewStream(ctx, engine.Timed())
	defer s.Close()
	if c.out, err = c.Queue(s, c.device, nil); err != nil {
		return err
	}
	for i, result := range c.results {
		program, err := c.record(ctx, e, c.plans[i].variant, repeats)
		if err != nil {
			return err
		}
		defer program.Close()
		times, err := timeRuns(s, program, 1)
		for err == nil && time.Now().Before(awake) {
			times, err = timeRuns(s, program, wakingRuns)
		}
		if err == nil && times[0] < enough {
			times, err = timeRuns(s, program, min(int(enough/times[0]), mostRuns))
		}
		if err != nil {
			return err
		}
		slices.Sort(times)
		result.Seconds = times[(len(times)-1)/2].Seconds() / repeats
		report(result, c.plans[i].Plan)
	}
	return nil
}
