package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/spirv"
	"github.com/vktensor/vktensor/vk"
)

// maxPlans bounds the plan cache, which drops the plan that has gone unused for longest.
const maxPlans = 4096

// placement is all that a plan may know of where its tensors lie.
type placement struct {
	residues [launch.MaxTensors]uint8 // bytes from each tensor's base to its first element
	aliased  bool
}

type planKey struct {
	operation *launch.Operation
	site      *step // for work that is not Fixed, the recorded step that fixes its layouts
	target    *launch.Target
	placement
}

// compiled is a plan, and a pipeline for each of its steps, and then of its reserves.
type compiled struct {
	*launch.Plan
	pipelines []*vk.Pipeline
}

// pipeline is ready once done is closed.
type pipeline struct {
	done     chan struct{}
	compiled *vk.Pipeline
	err      error
}

func (p *pipeline) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pipeline) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (v *view) firstByte() int {
	length, bytes := v.dtype.Block()
	return v.layout.Offset() / length * bytes
}

func placementOf(roles *launch.Roles, views []*view) (p placement) {
	for i, v := range views {
		if v == nil {
			continue
		}
		p.residues[i] = uint8(v.firstByte() % launch.BaseAlignment)
		if roles.Written>>i&1 == 0 {
			continue
		}
		for j, other := range views {
			if j == i || other == nil || other.storage != v.storage {
				continue
			}
			same := roles.InPlace>>j&1 != 0 && other.layout.Offset() == v.layout.Offset() && (roles.Fixed || other.layout == v.layout)
			low, high := v.layout.Span()
			otherLow, otherHigh := other.layout.Span()
			p.aliased = p.aliased || !same && max(low, otherLow) < min(high, otherHigh)
		}
	}
	return p
}

func (key planKey) request(ctx context.Context, views []*view) launch.Request {
	r := launch.Request{Context: ctx, Target: key.target, Aliased: key.aliased, Operands: make([]launch.Operand, len(views))}
	for i, v := range views {
		if v != nil {
			r.Operands[i] = launch.Operand{DType: v.dtype, Layout: v.layout.WithOffset(int(key.residues[i]) / max(v.dtype.Size(), 1))}
		}
	}
	return r
}

// resolve returns the compiled plan for a key. The caller holds mu, which resolve
// gives up while it plans and compiles, so that other goroutines' work goes on.
func (e *Engine) resolve(ctx context.Context, key planKey, views []*view) (*compiled, error) {
	if c, ok := e.plans.Get(key); ok {
		return c, nil
	}
	request := key.request(ctx, views)
	e.stats.Plans++
	e.mu.Unlock()
	c, err := e.compile(ctx, key.operation, request)
	e.mu.Lock()
	if e.failure != nil {
		return nil, e.failure
	}
	if err == nil && (key.operation.Fixed || key.site != nil) {
		e.plans.Set(key, c)
	}
	return c, err
}

func (e *Engine) compile(ctx context.Context, operation *launch.Operation, request launch.Request) (*compiled, error) {
	started, err := e.startCompiling(operation, request)
	if err != nil {
		return nil, err
	}
	return started.wait(ctx)
}

// compiling is a plan whose pipelines may not be ready.
type compiling struct {
	plan      *launch.Plan
	pipelines []*pipeline
}

func (e *Engine) startCompiling(operation *launch.Operation, request launch.Request) (*compiling, error) {
	plan, err := operation.Plan(request)
	if err != nil {
		return nil, public(err)
	}
	kernels := make([]*launch.Kernel, len(plan.Steps))
	for i, step := range plan.Steps {
		kernels[i] = step.Kernel
	}
	kernels = append(kernels, plan.Reserves...)
	c := &compiling{plan, make([]*pipeline, len(kernels))}
	for i, k := range kernels {
		if c.pipelines[i], err = e.startPipeline(k); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *compiling) wait(ctx context.Context) (*compiled, error) {
	ready := &compiled{c.plan, make([]*vk.Pipeline, len(c.pipelines))}
	for i, p := range c.pipelines {
		if err := p.wait(ctx); err != nil {
			return nil, err
		}
		ready.pipelines[i] = p.compiled
	}
	return ready, nil
}

// startPipeline compiles each kernel once, in a goroutine, so that a cancelled caller need not stay for it.
func (e *Engine) startPipeline(k *launch.Kernel) (*pipeline, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p := e.pipelines[k]; p != nil || e.failure != nil {
		return p, e.failure
	}
	p := &pipeline{done: make(chan struct{})}
	e.pipelines[k] = p
	e.busy.Go(func() {
		defer close(p.done)
		made, err := e.newPipeline(k)
		e.mu.Lock()
		defer e.mu.Unlock()
		if p.compiled = made; err == nil {
			return
		}
		delete(e.pipelines, k) // a later call may succeed
		p.err = fmt.Errorf("compiling %s: %w", k.Name, public(err))
		if errors.Is(err, vk.ErrDeviceLost) {
			p.err = e.lose(err)
		}
	})
	return p, nil
}

func (e *Engine) newPipeline(k *launch.Kernel) (*vk.Pipeline, error) {
	start := time.Now()
	code, err := codeFor(e.device.Physical, k)
	if err != nil {
		return nil, err
	}
	info := vk.PipelineInfo{
		Code: code, Constants: k.Constants, PushBytes: (k.Module.Push.Size + 3) &^ 3,
		FixedSubgroups: k.FixedSubgroups, Statistics: e.settings.Statistics, Unchecked: k.Unchecked,
	}
	info.Buffers, info.UniformBytes = k.Buffers()
	p, err := e.device.NewPipeline(info, e.cache)
	if err == nil {
		e.log.Debug("pipeline compiled", "kernel", k, "took", time.Since(start), "statistics", p.Statistics())
	}
	return p, err
}

// codeFor returns the SPIR-V that a device is given for a kernel.
func codeFor(p *vk.Physical, k *launch.Kernel) ([]uint32, error) {
	late := p.Quirks.Has(vk.LateConstants)
	code, err := k.Code(late || p.Kind == vk.CPU && !k.IsUsers) // a CPU driver then compiles a quarter sooner
	if err != nil {
		return nil, err
	}
	if late {
		code = spirv.Rolled(code)
	}
	if k.IsUsers || p.Quirks.Has(vk.SlowFloatControls) { // a user's shader chooses its own arithmetic
		return code, nil
	}
	return spirv.WithFloatModes(code, spirv.FloatModes{
		KeepSpecials: p.Floats.KeepsSpecials, RoundWithHalf: p.Floats.RoundedWithHalf,
		KeepHalfSubnormals: k.KeepsSubnormals, // only where it is needed: on NVIDIA it can slow other kernels by a fifth
	}), nil
}
