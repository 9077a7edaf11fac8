package bench

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
)

// tuningSuite returns several shapes of each class, with sides scaled down for slower devices.
func tuningSuite(device engine.DeviceInfo) string {
	n := map[string]int{"cpu": 256, "discrete": 2048}[device.Kind]
	if n == 0 {
		n = 1024
	}
	var suite strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&suite, "tune "+format+"\n", args...) }
	line("mul --a %dx%dx3 --b 3", n, n)
	line("mul --a %dx%d --b %[1]dx%[2]d --b-perm 1,0", 2*n, 2*n)
	line("mul --a %dx45x%d --b %[2]dx45x%[1]d --b-perm 2,1,0", n/3|1, n/5|1)
	line("matmul --a %dx4x4 --b %[1]dx4x4", n*n/8)
	line("matmul --a %dx3x3 --b %[1]dx3x3", n*n/8)
	types := []string{"f32"}
	if device.Kind != "cpu" {
		types = append(types, device.MatrixTypes...)
	}
	for _, dtype := range types {
		for _, shapes := range [][3]int{{2 * n, 2 * n, 2 * n}, {n / 2, n / 2, n / 2}, {16, 32 * n, 512}, {32 * n, 16, 512}, {1, 8 * n, n}} {
			m, cols, k := shapes[0], shapes[1], shapes[2]
			line("matmul --a %dx%d --b %dx%d --dtype %s", m, k, k, cols, dtype)
			line("matmul --a %dx%d --b %dx%d --transpose-b --dtype %s", m, k, cols, k, dtype)
		}
		line("matmul --a %dx64x64 --b %[1]dx64x64 --dtype %s", n/2, dtype)
		line("matmul --a %dx128x128 --b %[1]dx128x128 --dtype %s", n/8, dtype)
	}
	return suite.String()
}

// candidates leaves out the kernels shaped for the other kind of device, which are slow to compile and never win.
func candidates(device engine.DeviceInfo) []string {
	return kernelNames(func(k launch.Info) bool { return k.Suits.Includes(device.Kind == "cpu") })
}

// Choice is the best kernel for a class of problem.
type Choice struct {
	Class, Kernel string
	Gain          float64 // over the planner's own choices, as a geometric mean
}

// worthChanging is the gain below which a difference may be noise.
const worthChanging = 1.05

// Tune times every kernel on each case, or on built-in ones if cases is nil. For each class it returns
// the kernel that was right on all its cases and fastest overall, or "" if the planner does as well.
func Tune(ctx context.Context, e *engine.Engine, cases []Case, progress func(done, total int, name string)) ([]Choice, error) {
	if cases == nil {
		var err error
		if cases, err = Parse("the tuning suite", tuningSuite(e.Device())); err != nil {
			return nil, err
		}
	}
	var classes []string
	gains, counts := map[string]map[string][]float64{}, map[string]int{}
	for i, c := range cases {
		progress(i, len(cases), fmt.Sprintf("%s %v %v %v", c.Op, c.DType, c.A, c.B))
		if c.Kernels.Names == nil {
			c.Kernels.Names = candidates(e.Device())
		}
		c.Kernels = Kernels{Names: append([]string{defaultKernel}, c.Kernels.Names...)}
		results, err := (&Runner{Engine: e, Hurried: true}).Run(ctx, c)
		if err != nil {
			return nil, err
		}
		own := results[0]
		if !own.Verified {
			return nil, fmt.Errorf("%s gave a wrong result with %s: %s", c.Op, own.Kernel, own.Failure)
		}
		if counts[own.Class]++; gains[own.Class] == nil {
			classes, gains[own.Class] = append(classes, own.Class), map[string][]float64{}
		}
		for _, r := range results[1:] {
			if r.Verified {
				gains[own.Class][r.Kernel] = append(gains[own.Class][r.Kernel], math.Log(own.Seconds/r.Seconds))
			}
		}
	}
	choices := make([]Choice, len(classes))
	for i, class := range classes {
		choices[i] = Choice{Class: class, Gain: 1}
		for kernel, logs := range gains[class] {
			sum := 0.0
			for _, l := range logs {
				sum += l
			}
			if gain := math.Exp(sum / float64(len(logs))); len(logs) == counts[class] && gain > max(choices[i].Gain, worthChanging) {
				choices[i] = Choice{class, kernel, gain}
			}
		}
	}
	return choices, nil
}
