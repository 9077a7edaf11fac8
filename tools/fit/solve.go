package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vktensor/vktensor/internal/cost"
)

func solve(paths []string, out, log io.Writer) error {
	model := &cost.Fitted
	cases, err := readTimings(paths, model)
	if err != nil {
		return err
	}
	fmt.Fprintln(log, "before:", judge(model, cases))
	fit(model, cases)
	fmt.Fprintln(log, "after: ", judge(model, cases))
	return write(out, model)
}

// readTimings returns the timings of each case, quickest first. It leaves out kernels that the model no longer has.
func readTimings(paths []string, model *cost.Model) (cases [][]timing, err error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		for decoder := json.NewDecoder(file); decoder.More(); {
			var t timing
			if err := decoder.Decode(&t); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			if !model.Knows(&t.Estimate.Demand) {
				continue
			}
			if len(cases) == 0 || cases[len(cases)-1][0].Case != t.Case {
				cases = append(cases, nil)
			}
			cases[len(cases)-1] = append(cases[len(cases)-1], t)
		}
	}
	if cases == nil {
		return nil, fmt.Errorf("%q hold no timings", paths)
	}
	for _, timings := range cases {
		slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.Microseconds, b.Microseconds) })
	}
	return cases, nil
}

func (t *timing) by(m *cost.Model) float64 {
	return m.Time(t.Estimate.Demand, t.Estimate.Strategy, t.Cores)
}

// judge says how near the model's times are, and how much slower its choices are than the best measured.
func judge(m *cost.Model, cases [][]timing) string {
	var errors, losses []float64
	for _, timings := range cases {
		for _, t := range timings {
			errors = append(errors, math.Abs(math.Log(t.by(m)/t.Microseconds)))
		}
		chosen := slices.MinFunc(timings, func(a, b timing) int { return cmp.Compare(a.by(m), b.by(m)) })
		losses = append(losses, math.Log(chosen.Microseconds/timings[0].Microseconds))
	}
	mean := func(logs []float64) float64 { return math.Exp(floats.Sum(logs) / float64(len(logs))) }
	return fmt.Sprintf("%d timings are off by %.3f×; in %d cases its choice takes %.3f× the best, and %.2f× at worst",
		len(errors), mean(errors), len(cases), mean(losses), math.Exp(slices.Max(losses)))
}

// residuals appends the errors in the logarithms. Only order matters within a case, and most among
// the variants that are quickest, or that the model takes to be.
func residuals(to []float64, m *cost.Model, cases [][]timing) []float64 {
	const forgiven = 0.75 // of an error that all of a case's variants share
	for _, timings := range cases {
		weight := func(microseconds float64) float64 {
			speed := min(timings[0].Microseconds/microseconds, 1)
			return speed * speed
		}
		first, shared, weights := len(to), 0.0, 0.0
		for i := range timings {
			to = append(to, math.Log(timings[i].by(m)/timings[i].Microseconds))
			shared, weights = shared+weight(timings[i].Microseconds)*to[first+i], weights+weight(timings[i].Microseconds)
		}
		shared /= weights
		for i := range timings {
			hope := math.Exp(min(to[first+i]-shared, 0))
			to[first+i] = (to[first+i] - forgiven*shared) * weight(hope*timings[i].Microseconds)
		}
	}
	return to
}

// fit moves the model's coefficients by the method of Levenberg and Marquardt. It works on their
// logarithms, which keeps them positive, and holds those that no timing tests where they were.
func fit(m *cost.Model, cases [][]timing) {
	const rounds, pull = 25, 0.05
	places := coefficients(m)
	start := make([]float64, len(places))
	for i, place := range places {
		start[i] = math.Log(*place)
	}
	errorsAt := func(to, logs []float64) []float64 {
		for i, place := range places {
			*place, to = math.Exp(logs[i]), append(to, pull*(logs[i]-start[i]))
		}
		return residuals(to, m, cases)
	}
	logs, damping := slices.Clone(start), 1.0
	errors := errorsAt(nil, logs)
	slopes := mat.NewDense(len(errors), len(logs), nil)
	for range rounds {
		fd.Jacobian(slopes, func(y, x []float64) { errorsAt(y[:0], x) }, logs, &fd.JacobianSettings{OriginValue: errors})
		var normal mat.Dense
		var gradient, step mat.VecDense
		normal.Mul(slopes.T(), slopes)
		gradient.MulVec(slopes.T(), mat.NewVecDense(len(errors), errors))
		for i := range logs {
			normal.Set(i, i, normal.At(i, i)+damping)
		}
		_ = step.SolveVec(&normal, &gradient) // a poor step is refused below
		next := floats.SubTo(make([]float64, len(logs)), logs, step.RawVector().Data)
		if tried := errorsAt(nil, next); floats.Norm(tried, 2) < floats.Norm(errors, 2) {
			logs, errors, damping = next, tried, damping/3
		} else {
			damping *= 5
		}
	}
	errorsAt(nil, logs)
}
