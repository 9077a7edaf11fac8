package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/cost"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/tools/bench"
)

// timing is one way to run a case, and what it took. A file of timings has one on each line.
type timing struct {
	Case, Variant string
	Estimate      cost.Estimate
	Cores         int
	Microseconds  float64
}

// everyVariant crosses each kernel with the planner's own choices, which 0 stands for, and with forced ones.
var everyVariant = bench.Kernels{Names: []string{"all"}, Sweeps: []string{"pack=0,1,2,3", "split=0,1,2,3,4,8", "lines=1,2", "box=1,2,5"}}

func measure(suites []string, out io.Writer) error {
	cases, err := products(suites)
	if err != nil {
		return err
	}
	e, err := engine.Open()
	if err != nil {
		return err
	}
	cores := coresOf(e)
	var failures []error
	encoder := json.NewEncoder(out)
	err = bench.Survey(context.Background(), e, cases, plausible, func(r bench.Result, p *launch.Plan) {
		if !r.Verified {
			failures = append(failures, fmt.Errorf("%s, %s: %s", r.Name, r.Kernel, r.Failure))
			return
		}
		failures = append(failures, encoder.Encode(timing{r.Name, r.Kernel, p.Estimate.(cost.Estimate), cores, 1e6 * r.Seconds}))
	})
	return errors.Join(append(failures, err, e.Close())...)
}

// products returns the suites' products. Their names get their suite's number, since drawn suites share them.
func products(suites []string) (cases []bench.Case, err error) {
	for i, path := range suites {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all, err := bench.Parse(path, string(text))
		if err != nil {
			return nil, err
		}
		for _, c := range all {
			if c.Op == "matmul" {
				c.Name, c.Kernels = fmt.Sprintf("%s.%d", c.Name, i), everyVariant
				cases = append(cases, c)
			}
		}
	}
	return cases, nil
}

func coresOf(e *engine.Engine) (cores int) {
	s := e.NewStream(context.Background(), func(s *settings.Stream) {
		s.Target = func(t *launch.Target) *launch.Target {
			cores = t.Cores
			return t
		}
	})
	defer s.Close()
	return cores
}

// plausible keeps the plans that the present model does not rule out: each kernel's best, and a few more of the best kernels.
func plausible(plans []bench.Planned) (kept []bench.Planned) {
	const slowestFirst, slowestOther, mostOfKernel, mostCopying = 1.3, 1.25, 3, 3
	plans = slices.DeleteFunc(plans, func(p bench.Planned) bool { return p.Estimate == nil })
	estimate := func(p bench.Planned) cost.Estimate { return p.Estimate.(cost.Estimate) }
	slices.SortStableFunc(plans, func(a, b bench.Planned) int { return cmp.Compare(estimate(a).Time, estimate(b).Time) })
	tried, copying := map[string][]float64{}, 0
	for _, p := range plans {
		e := estimate(p)
		own, slower, copies := tried[e.Kernel], e.Time/estimate(plans[0]).Time, e.Copies != [2]cost.Copy{}
		isWorthAnother := slower <= slowestOther && len(own) < mostOfKernel && !slices.Contains(own, e.Time) && (!copies || copying < mostCopying)
		if len(own) == 0 && slower <= slowestFirst || isWorthAnother {
			kept, tried[e.Kernel] = append(kept, p), append(own, e.Time)
			if copies {
				copying++
			}
		}
	}
	return kept
}
