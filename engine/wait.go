package engine

import (
	"context"
	"errors"
	"time"

	"github.com/vktensor/vktensor/vk"
)

const (
	// spinTime is how long a wait on a GPU polls before it sleeps, since waking takes
	// longer than a small operation does. A CPU driver needs the core, so there it never spins.
	spinTime = 300 * time.Microsecond
	// napTime bounds how late a wait notices that its context has ended.
	napTime = 5 * time.Millisecond
)

// wait returns when a batch is done. The caller holds mu, which wait gives up meanwhile.
// One waiter at a time watches the oldest fence, so that many goroutines cost one thread.
func (e *Engine) wait(ctx context.Context, serial uint64) error {
	spin := e.device.Kind != vk.CPU
	for e.failure == nil && e.completed < serial {
		if err := e.flushThrough(serial); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case e.completed >= serial:
		case e.watching || e.running == 0:
			e.sleep(ctx)
		default:
			done, err := e.watch(spin)
			if err != nil {
				return err
			}
			spin = spin && done
		}
	}
	return e.failure
}

func (e *Engine) watch(spin bool) (done bool, err error) {
	oldest := e.pending[0].driver
	e.watching = true
	e.busy.Add(1)
	e.mu.Unlock()
	for start := time.Now(); spin && !done && err == nil && time.Since(start) < spinTime; {
		done, err = oldest.Wait(8, 0)
	}
	if !done && err == nil {
		done, err = oldest.Wait(0, napTime)
	}
	e.mu.Lock()
	defer e.busy.Done()
	e.watching = false
	e.announce()
	return done, e.settle(done, err)
}

// sleep gives up mu until the next announcement, or the end of the context.
func (e *Engine) sleep(ctx context.Context) {
	if e.changed == nil {
		e.changed = make(chan struct{})
	}
	changed := e.changed
	e.mu.Unlock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
	e.mu.Lock()
}

// announce wakes the sleepers, to look again at what they wait for.
func (e *Engine) announce() {
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}

// throttle keeps the host from queueing without bound. The caller holds mu.
func (e *Engine) throttle(ctx context.Context) error {
	if len(e.pending) < maxPending {
		return nil
	}
	return e.wait(ctx, e.pending[len(e.pending)-maxPending].serial)
}

// allocate returns a region of device memory. If memory is short, it waits for
// the device to finish with empty blocks, and tries again. The caller holds mu.
func (e *Engine) allocate(ctx context.Context, size int) (region, error) {
	if size == 0 {
		return region{}, nil
	}
	for {
		r, err := e.memory.alloc(size, e.completed)
		if errors.Is(err, ErrDeviceLost) {
			return region{}, e.lose(err)
		}
		if err == nil || e.memory.emptyAfter() <= e.completed {
			return r, err
		}
		if err := e.wait(ctx, e.memory.emptyAfter()); err != nil {
			return region{}, err
		}
	}
}
