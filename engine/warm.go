package engine

import (
	"context"
	"runtime"
	"slices"

	"github.com/vktensor/vktensor/internal/fault"
)

// warming is the work of one call of Warm.
type warming struct {
	plans     map[planKey]*compiling
	pipelines []*pipeline // that may not be ready
}

// Warm compiles the pipelines that build's operations need, without running them, and saves the
// [PipelineCache]. build is called as by [Engine.Record], but does not wait for the compiler, so pipelines
// compile on all cores; to warm a range of sizes, loop over them in build.
func (e *Engine) Warm(ctx context.Context, build func(s *Stream) error) error {
	if build == nil {
		return fault.New(ErrArgument, "warm: the function is nil")
	}
	p, err := e.Record(ctx, nil, func(s *Stream, _ []*Tensor) error {
		w := &warming{plans: map[planKey]*compiling{}}
		s.warming = w
		if err := build(s); err != nil {
			return err
		}
		return w.finish(s)
	})
	if err != nil {
		return err
	}
	p.Close()
	if err := e.NewStream(ctx).lock(); err != nil {
		return err
	}
	e.busy.Add(1)
	defer e.busy.Done()
	e.mu.Unlock()
	return e.saveCache()
}

// warm plans an operation and starts its pipelines. The caller holds mu, which warm gives up meanwhile.
func (s *Stream) warm(key planKey, views []*view) error {
	e, w := s.engine, s.warming
	if _, known := e.plans.Get(key); known || key.operation.Fixed && w.plans[key] != nil {
		return nil
	}
	request := key.request(s.ctx, views)
	e.stats.Plans++
	e.mu.Unlock()
	c, err := e.startCompiling(key.operation, request)
	e.mu.Lock()
	if err != nil {
		return err
	}
	if !key.operation.Fixed {
		key.site = &step{} // so that it is told from other calls
	}
	w.plans[key] = c
	for _, p := range c.pipelines {
		if !slices.Contains(w.pipelines, p) {
			w.pipelines = append(w.pipelines, p)
		}
	}
	// Each compilation holds a thread and much memory, so the next operation waits for a free core.
	w.pipelines = slices.DeleteFunc(w.pipelines, (*pipeline).isDone)
	if len(w.pipelines) <= runtime.GOMAXPROCS(0) {
		return nil
	}
	oldest := w.pipelines[0]
	e.mu.Unlock()
	defer e.mu.Lock()
	return oldest.wait(s.ctx)
}

// finish waits for the pipelines, and keeps the plans.
func (w *warming) finish(s *Stream) error {
	e := s.engine
	e.mu.Lock()
	plans := w.plans
	w.plans = map[planKey]*compiling{}
	e.mu.Unlock()
	for key, started := range plans {
		c, err := started.wait(s.ctx)
		if err != nil {
			return err
		}
		e.mu.Lock()
		if key.operation.Fixed && e.failure == nil {
			e.plans.Set(key, c)
		}
		e.mu.Unlock()
	}
	return nil
}
