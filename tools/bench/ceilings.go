package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/shaders"
	"github.com/vktensor/vktensor/tensor"
)

// Ceilings are the best that a device was measured to do.
type Ceilings struct {
	GBPerSecond float64                  // of a large copy, counting bytes read and written
	GFLOPS      map[tensor.DType]float64 // with operands in registers; F32 is for the ordinary units
}

// MeasureCeilings times a copy, and loops of nothing but arithmetic.
func MeasureCeilings(ctx context.Context, e *engine.Engine) (*Ceilings, error) {
	var target *launch.Target
	s := e.NewStream(ctx, engine.Timed(), func(s *settings.Stream) {
		s.Target = func(t *launch.Target) *launch.Target { target = t; return t }
	})
	defer s.Close()
	count, groups, steps := min(1<<27, e.Device().Memory/64), 16*target.Cores, 256
	if target.CPU {
		count, groups, steps = 1<<23, 4*target.Cores, 32
		if !target.Extended { // SwiftShader is far from any memory's speed, so a small copy tells as much
			count = 1 << 17
		}
	}
	copies, err := (&Runner{Engine: e}).Run(ctx, Case{Name: "the copy ceiling", Op: "copy", A: tensor.Shape{count}, DType: tensor.F32})
	if err != nil {
		return nil, err
	}
	c := &Ceilings{copies[0].GBPerSecond, map[tensor.DType]float64{}}
	for _, dtype := range append(slices.Collect(maps.Keys(target.Fragments)), tensor.F32) {
		kernel, perStep, err := peakKernel(target, dtype)
		var seconds float64
		if err == nil {
			seconds, err = timePeak(ctx, e, s, kernel, groups, steps)
		}
		if err != nil {
			return nil, fmt.Errorf("the %v ceiling: %w", dtype, err)
		}
		c.GFLOPS[dtype] = 2 * float64(groups*steps*perStep) / seconds / 1e9
	}
	return c, nil
}

// peakKernel returns the loop for a type, and a workgroup's multiply-adds in each of its steps.
func peakKernel(t *launch.Target, dtype tensor.DType) (k *launch.Kernel, perStep int, err error) {
	const (
		threads = 128
		// What the two shaders do in each step.
		multiplyAdds, matrixProducts = 256, 32
	)
	common := shaders.CommonConstants{Threads: threads, Quads: 1}
	f, onMatrices := t.Fragments[dtype]
	if !onMatrices {
		k, err = t.Kernel(shaders.Peak{CommonConstants: common})
		return k, multiplyAdds * threads, err
	}
	c := shaders.PeakMatrix{CommonConstants: common}
	c.FM, c.FN, c.FK, c.Subgroup = f.M, f.N, f.K, t.Subgroup
	shader, err := t.Shader(c, dtype)
	if err != nil {
		return nil, 0, err
	}
	k, err = shader.Specialize(c)
	return k, matrixProducts * f.M * f.N * f.K * threads / t.Subgroup, err
}

func timePeak(ctx context.Context, e *engine.Engine, timed *engine.Stream, kernel *launch.Kernel, groups, steps int) (float64, error) {
	count := groups * kernel.Size[0]
	work := launch.NewWork(launch.Roles{Name: kernel.Name, Written: 1}, func(launch.Request) (*launch.Plan, error) {
		return &launch.Plan{Steps: []launch.Step{{
			Kernel: kernel, Groups: [3]uint32{uint32(groups), 1, 1}, Bindings: []launch.Binding{{Size: 4 * count, Written: true}},
			Push: shaders.Words(&shaders.PeakPush{Steps: int32(steps), Factor: -0.7}),
		}}}, nil
	})
	out, err := engine.Zeros(timed, tensor.F32, count)
	if err != nil {
		return 0, err
	}
	program, err := e.Record(ctx, nil, func(s *engine.Stream, _ []*engine.Tensor) error { return s.Dispatch((*engine.Work)(work), out) })
	if err != nil {
		return 0, err
	}
	defer program.Close()
	seconds, _, err := median(timed, program, false)
	return seconds, err
}

// share returns the fraction of the tighter ceiling that a result reaches.
func (c *Ceilings) share(r Result, of Case) float64 {
	if c == nil {
		return 0
	}
	peak, dtype := c.GFLOPS[tensor.F32], of.DType
	if dtype == tensor.U8 { // it runs on the same matrices
		dtype = tensor.I8
	}
	if of.Fast {
		peak = max(peak, c.GFLOPS[tensor.BF16]/3)
	} else if of.isProduct() || of.Op == "attention" {
		peak = max(peak, c.GFLOPS[dtype])
	}
	return max(r.GBPerSecond/c.GBPerSecond, r.GFLOPS/peak)
}

// String lists the ceilings.
func (c *Ceilings) String() string {
	parts := []string{fmt.Sprintf("copy %.1f GB/s", c.GBPerSecond)}
	for _, dtype := range slices.Sorted(maps.Keys(c.GFLOPS)) {
		parts = append(parts, fmt.Sprintf("%v %.1f GFLOP/s", dtype, c.GFLOPS[dtype]))
	}
	return strings.Join(parts, ", ")
}
