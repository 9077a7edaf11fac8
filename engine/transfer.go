package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/restride"
	"github.com/vktensor/vktensor/tensor"
)

type direction bool

const toDevice, toHost direction = true, false

const (
	// chunkBytes is large enough to hide a submission, and small enough for copies and DMA to overlap.
	chunkBytes = 4 << 20
	// maxCopiers: one core copies memory more slowly than the bus moves it.
	maxCopiers = 8
)

func (e *Engine) chunkBytes() int { return cmp.Or(e.settings.TransferBytes, chunkBytes) }

// transfer moves the elements of any view to or from data.
func (s *Stream) transfer(t *Tensor, data []byte, d direction) error {
	if err := s.notRecording("reading or writing a tensor"); err != nil {
		return err
	}
	if err := s.lock(); err != nil {
		return err
	}
	e := s.engine
	err := s.usable(t)
	if err != nil {
		e.mu.Unlock()
		return err
	}
	// A stream and a reference of its own keep the transfer whole, whatever is closed, released or cancelled meanwhile.
	own := &Stream{engine: e, ctx: s.ctx, target: s.target, parent: s}
	if d == toDevice {
		own.ctx = context.WithoutCancel(s.ctx)
	}
	held, lastCheck := newTensor(t.view, own), s.lastCheck
	e.mu.Unlock()

	switch need := t.layout.Count() * t.dtype.Size(); {
	case t.dtype.IsBlocks():
		err = errBlocks(t)
	case len(data) != need:
		err = fault.New(tensor.ErrShape, "%v takes %d bytes, but the data has %d", t, need, len(data))
	case d == toDevice && t.layout.Overlaps():
		err = errOverlaps(t.layout)
	default:
		err = own.move(held, data, d)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	held.handle.release()
	s.last = max(s.last, own.last)
	if err == nil && d == toHost { // only a read of no bytes has yet to wait
		return s.await(lastCheck)
	}
	return err
}

// move takes a strided view through dense temporaries, a bounded piece at a time.
// An application's buffer goes the same way, since it may not allow copy commands.
func (s *Stream) move(t *Tensor, data []byte, d direction) error {
	if t.layout.IsDense() && !t.storage.isForeign() {
		return s.stage(t, data, d)
	}
	if len(data) > maxCopiers*s.engine.chunkBytes() {
		ranges := make([]tensor.Range, 1, tensor.MaxRank)
		for t.layout.Size(len(ranges)-1) == 1 {
			ranges = append(ranges, tensor.All())
		}
		size := t.layout.Size(len(ranges) - 1)
		for _, part := range []span{{0, size / 2}, {size / 2, size}} {
			ranges[len(ranges)-1] = tensor.Between(part.low, part.high)
			half, err := t.Slice(ranges...)
			if err == nil {
				err = s.move(half, data[len(data)/size*part.low:len(data)/size*part.high], d)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	dense, err := s.create(t.dtype, t.Shape(), false, false)
	if err != nil {
		return err
	}
	defer dense.Release()
	if d == toHost {
		if err := s.dispatch(restride.Copy, []*Tensor{dense, t}); err != nil {
			return err
		}
		return s.stage(dense, data, d)
	}
	if err := s.stage(dense, data, d); err != nil {
		return err
	}
	return s.dispatch(restride.Copy, []*Tensor{t, dense})
}

// stage moves the bytes that start at t's first element through staging memory.
// Each copier holds one chunk at a time, so that transfers cannot deadlock on it.
func (s *Stream) stage(t *Tensor, data []byte, d direction) error {
	size := s.engine.chunkBytes()
	if len(data) <= size {
		return s.stageChunk(t, 0, data, d, false)
	}
	var next atomic.Int64
	var copiers sync.WaitGroup
	errs := make([]error, min(maxCopiers, max(runtime.GOMAXPROCS(0), 2)))
	for i := range errs {
		copiers.Go(func() {
			for errs[i] == nil {
				from := int(next.Add(int64(size))) - size
				if from >= len(data) {
					return
				}
				errs[i] = s.stageChunk(t, from, data[from:min(from+size, len(data))], d, true)
			}
		})
	}
	copiers.Wait()
	return cmp.Or(errs...)
}

func (s *Stream) stageChunk(t *Tensor, from int, data []byte, d direction, submit bool) error {
	if err := s.lock(); err != nil {
		return err
	}
	e := s.engine
	defer e.mu.Unlock()
	if len(data) == 0 {
		return nil
	}
	if err := e.throttle(s.ctx); err != nil {
		return err
	}
	staged, err := e.allocateStaging(s.ctx, len(data))
	if err != nil {
		return err
	}
	var serial uint64
	defer func() { e.releaseStaging(staged, serial) }()
	host := staged.cut(0, len(data))
	if d == toDevice {
		e.copyUnlocked(host.mapped(), data)
	}
	if err := s.allUsable([]*Tensor{t}); err != nil {
		return err
	}

	t.storage.prepare(s)
	device := t.storage.cut(t.firstByte()+from, len(data))
	e.makeRoom(len(data)*costPerByte, s.target.Limits.Cost)
	e.order(access{device, d == toDevice})
	serial = e.open.serial
	if d == toDevice {
		e.open.commands.Copy(host.onDevice(), device.onDevice(), false)
		s.queued(1, t.storage)
		if submit {
			_ = e.flushThrough(serial) // as in makeRoom
		}
		return e.failure
	}
	e.open.commands.Copy(device.onDevice(), host.onDevice(), true)
	s.queued(1, t.storage) // as if it wrote t, which the reader holds until it gives up
	if err := e.wait(s.ctx, serial); err != nil {
		return err
	}
	e.copyUnlocked(data, host.mapped())
	return nil
}

// copyUnlocked copies to or from mapped memory, and gives up mu if that takes long. The engine must not have failed.
func (e *Engine) copyUnlocked(to, from []byte) {
	if len(from) <= 4096 {
		copy(to, from)
		return
	}
	e.busy.Add(1)
	e.mu.Unlock()
	copy(to, from)
	e.busy.Done()
	e.mu.Lock()
}

// allocateStaging waits, if it must, for other transfers to finish with theirs.
func (e *Engine) allocateStaging(ctx context.Context, size int) (region, error) {
	for {
		r, err := e.staging.alloc(size, e.completed)
		switch {
		case errors.Is(err, ErrDeviceLost):
			return region{}, e.lose(err)
		case err == nil || e.staging.used == 0:
			return r, err
		case len(e.returning) > 0:
			err = e.wait(ctx, e.returning[0].serial)
		default:
			e.sleep(ctx)
			err = cmp.Or(e.failure, ctx.Err())
		}
		if err != nil {
			return region{}, err
		}
	}
}

// releaseStaging frees a region once a batch is done.
func (e *Engine) releaseStaging(r region, serial uint64) {
	if serial <= e.completed {
		e.staging.release(r)
	} else {
		e.returning = append(e.returning, stagedUntil{r, serial})
	}
	e.announce()
}
