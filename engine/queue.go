package engine

import (
	"errors"
	"slices"

	"github.com/vktensor/vktensor/vk"
)

// maxPending bounds the batches that are not yet done; beyond it, callers wait.
const maxPending = 16

// batch is commands that go to the driver together. It is open, then sealed, running, and done.
type batch struct {
	serial   uint64
	commands vk.Commands
	cost     int
	stamps   []*uint64 // where its timestamps go
	driver   *vk.Batch // made at the first submission, and kept for reuse
}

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
func (e *Engine) makeRoom(cost, costLimit int) {
	if n := e.open.commands.Len(); n >= vk.MaxCommands || n > 0 && e.open.cost+cost > costLimit {
		// Nothing is lost on failure: the batch stays pending, and whoever waits for it hears why.
		_ = e.flush()
	}
	e.open.cost += cost
}

// flush seals the open batch, and submits all that are sealed.
func (e *Engine) flush() error {
	e.reap()
	if e.open.commands.Len() > 0 {
		next := new(batch)
		if last := len(e.idle) - 1; last >= 0 {
			next, e.idle = e.idle[last], e.idle[:last]
		}
		next.serial = e.open.serial + 1
		e.pending, e.open = append(e.pending, e.open), next
	}
	for ; e.failure == nil && e.running < len(e.pending); e.running++ {
		if err := e.submit(e.pending[e.running]); err != nil {
			return e.fail(err)
		}
		e.stats.Submissions++
	}
	return e.failure
}

// flushThrough makes sure that a batch has been submitted.
func (e *Engine) flushThrough(serial uint64) error {
	if serial <= e.completed+uint64(e.running) {
		return nil
	}
	return e.flush()
}

func (e *Engine) submit(b *batch) (err error) {
	if b.driver == nil {
		if b.driver, err = e.device.NewBatch(); err != nil {
			return err
		}
	}
	return b.driver.Submit(&b.commands)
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
	e.completed, e.running, e.pending = b.serial, e.running-1, slices.Delete(e.pending, 0, 1)
	if len(e.pending) == 0 && e.open.commands.Len() == 0 {
		e.epoch++ // the fence has ordered everything so far
	}
	b.commands.Reset()
	b.cost, b.stamps = 0, nil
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
