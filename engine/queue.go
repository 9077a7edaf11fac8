package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/vktensor/vktensor/vk"
)

// maxPending bounds the batches that are not yet done; beyond it, callers wait.
const maxPending = 16

// batch is commands that go to the driver together. It is open, then sealed, running, and done.
type batch struct {
	serial    uint64
	commands  vk.Commands
	cost      int
	stamps    []*uint64 // where its timestamps go
	driver    *vk.Batch // made at the first submission, and kept for reuse
	checks    []check   // one for each report
	sheddable []sheddable
	state     atomic.Int32
}

// The states of a batch's recording.
const (
	unrecorded = iota
	recording  // by a goroutine that does not hold mu
	recorded
)

// queue is the one sequence of commands that all streams append to, which is
// what makes call order the order of execution. Engine.mu guards it.
type queue struct {
	open      *batch
	pending   []*batch // oldest first; the first running have been submitted
	running   int
	idle      []*batch
	completed uint64 // the serial of the last batch that is done
	epoch     uint64 // advances with each barrier
	returning []stagedUntil
	watching  bool          // a goroutine is waiting on the oldest fence
	changed   chan struct{} // closed by announce
}

// stagedUntil is staging memory that is free once a batch is done.
type stagedUntil struct {
	region
	serial uint64
}

// makeRoom readies the open batch for one more command.
//
// A driver takes several times longer to record a dispatch than we take to queue
// it. So a full batch is recorded on a goroutine of its own, while the next one fills.
func (e *Engine) makeRoom(cost, costLimit int) {
	if n := e.open.commands.Len(); n >= vk.MaxCommands || n > 0 && e.open.cost+cost > costLimit {
		// Nothing is lost on a failure here: the batch stays pending, and whoever waits for it hears why.
		_ = e.submitSealed()
		b := e.seal()
		b.state.Store(recording)
		e.busy.Go(func() {
			err := e.record(b)
			e.mu.Lock()
			defer e.mu.Unlock()
			if err == nil {
				_ = e.submitSealed()
			} else {
				_ = e.fail(err)
			}
			e.announce()
		})
	}
	e.open.cost += cost
}

// seal ends the open batch, and returns it.
func (e *Engine) seal() *batch {
	e.reap()
	sealed, next := e.open, (*batch)(nil)
	if last := len(e.idle) - 1; last >= 0 {
		next, e.idle = e.idle[last], e.idle[:last]
	} else {
		next = new(batch)
	}
	next.serial = sealed.serial + 1
	e.pending, e.open = append(e.pending, sealed), next
	return sealed
}

// flushThrough makes sure that a batch is submitted, or will be as soon as those before it are recorded.
func (e *Engine) flushThrough(serial uint64) error {
	if serial == e.open.serial {
		e.seal()
	}
	if e.isSubmitted(serial) {
		return nil
	}
	return e.submitSealed()
}

func (e *Engine) isSubmitted(serial uint64) bool { return serial <= e.completed+uint64(e.running) }

// submitThrough returns when a batch has reached the driver. It gives up mu while others are being recorded.
func (e *Engine) submitThrough(ctx context.Context, serial uint64) error {
	for {
		if err := e.flushThrough(serial); err != nil || e.isSubmitted(serial) {
			return err
		}
		e.sleep(ctx)
		if err := cmp.Or(e.failure, ctx.Err()); err != nil {
			return err
		}
	}
}

// submitSealed submits in order, up to a batch that another goroutine is recording; that one will go on from there.
func (e *Engine) submitSealed() (err error) {
	for ; e.failure == nil && e.running < len(e.pending); e.running++ {
		b := e.pending[e.running]
		switch b.state.Load() {
		case recording:
			return nil
		case unrecorded:
			err = e.record(b)
		}
		if err == nil {
			err = b.driver.Submit()
		}
		if err != nil {
			return e.fail(err)
		}
		e.stats.Submissions++
	}
	return e.failure
}

// record touches only the batch, so it needs no lock.
func (e *Engine) record(b *batch) (err error) {
	if b.driver == nil {
		b.driver, err = e.device.NewBatch()
	}
	if err == nil {
		err = b.driver.Record(&b.commands)
	}
	if err != nil {
		b.state.Store(unrecorded)
		return err
	}
	b.state.Store(recorded)
	return nil
}

// fail classifies an error from the queue. Only lack of memory leaves the queue's state known.
func (e *Engine) fail(err error) error {
	if errors.Is(err, vk.ErrOutOfMemory) {
		return public(err)
	}
	return e.lose(err)
}

// reap retires the batches that are already done.
func (e *Engine) reap() {
	for e.failure == nil && !e.watching && e.running > 0 {
		if done, err := e.pending[0].driver.Wait(1, 0); e.settle(done, err) != nil || !done {
			return
		}
	}
}

// settle acts on the result of waiting for the oldest batch.
func (e *Engine) settle(done bool, err error) error {
	b := e.pending[0]
	var ticks []uint64
	if done && err == nil {
		ticks, err = b.driver.Timestamps()
	}
	if err != nil {
		return e.fail(err)
	}
	if !done {
		return nil
	}
	for i, tick := range ticks {
		*b.stamps[i] = tick
	}
	e.readReports(b)
	e.completed, e.running, e.pending = b.serial, e.running-1, slices.Delete(e.pending, 0, 1)
	if len(e.pending) == 0 && e.open.commands.Len() == 0 {
		e.epoch++ // the fence has ordered everything so far
	}
	b.commands.Reset()
	clear(b.checks)
	clear(b.sheddable)
	b.cost, b.stamps, b.checks, b.sheddable = 0, nil, b.checks[:0], b.sheddable[:0]
	b.state.Store(unrecorded)
	if len(e.idle) < maxPending {
		e.idle = append(e.idle, b)
	} else {
		b.driver.Destroy()
	}
	e.returning = slices.DeleteFunc(e.returning, func(s stagedUntil) bool {
		if s.serial <= e.completed {
			e.staging.release(s.region)
		}
		return s.serial <= e.completed
	})
	e.memory.trim(e.memory.keep, e.completed)
	e.announce()
	return nil
}

func (e *Engine) destroyBatches() {
	for _, b := range slices.Concat(e.pending, e.idle, []*batch{e.open}) {
		if b.driver != nil {
			b.driver.Destroy()
		}
	}
	e.pending, e.idle, e.running = nil, nil, 0
}
