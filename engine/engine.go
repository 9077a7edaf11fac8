package engine

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/tidwall/tinylru"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/profile"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/vk"
)

// Engine is an open device. A process may have several, on the same or different devices.
type Engine struct {
	settings settings.Engine
	log      *slog.Logger
	device   *vk.Device
	index    int
	cache    *vk.Cache
	target   atomic.Pointer[launch.Target]
	closing  sync.Once
	// busy counts goroutines that use the device or mapped memory without holding mu.
	busy sync.WaitGroup

	// mu guards what follows, and the state of every stream, storage and program.
	mu      sync.Mutex
	failure error // wraps ErrClosed or ErrDeviceLost
	queue
	memory, staging pool
	spare           region // bound wherever a kernel has no tensor
	foreign         foreignBlocks
	pipelines       map[*launch.Kernel]*pipeline
	plans           tinylru.LRUG[planKey, *compiled]
	parameters      launch.Parameters // room for those of the dispatch being queued
	stats           Stats
}

// Stats counts what an engine holds, and what it has done.
type Stats struct {
	Tensors       int // live allocations
	UsedBytes     int // of device memory, in tensors
	ReservedBytes int // of device memory, taken from the driver
	PeakBytes     int // the highest UsedBytes so far, temporaries included
	StagingBytes  int // of host memory
	Pipelines     int
	Plans         int // made so far, as opposed to found in the cache
	Dispatches    int // queued
	Dropped       int // dispatches, copies and fills that cancelled streams shed
	Barriers      int
	Submissions   int
}

// Open opens a device. It fails with [ErrNoDevice] if none suits.
func Open(options ...Option) (*Engine, error) {
	e := &Engine{foreign: foreignBlocks{}, pipelines: map[*launch.Kernel]*pipeline{}}
	e.plans.Resize(maxPlans)
	for _, option := range options {
		if option != nil {
			option(&e.settings)
		}
	}
	if e.settings.MemoryLimit < 0 {
		return nil, fault.New(ErrArgument, "the memory limit is negative: %d", e.settings.MemoryLimit)
	}
	e.log = cmp.Or(e.settings.Logger, slog.New(slog.DiscardHandler))
	if err := e.openDevice(); err != nil {
		return nil, err
	}
	if err := e.start(); err != nil {
		e.destroy()
		return nil, public(err)
	}
	e.log.Info("device opened", "name", e.device.Name, "kind", e.device.Kind, "driver", e.device.Driver, "quirks", e.device.Quirks)
	return e, nil
}

func (e *Engine) start() (err error) {
	e.target.Store(targetOf(e.device.Physical))
	e.memory, e.staging = newPools(e.device, e.settings.MemoryLimit, e.log)
	e.open, e.epoch = &batch{serial: 1}, 1
	if e.cache, err = e.device.NewCache(e.loadCache()); err != nil {
		return err
	}
	buffer, err := e.device.NewBuffer(launch.BaseAlignment, vk.DeviceLocal)
	if err == nil {
		e.spare = region{&block{buffer: buffer}, 0, launch.BaseAlignment}
	}
	return err
}

// Close waits for the work that the device has begun, and frees everything.
// Calls in progress, and later ones, fail with [ErrClosed]. Closing again does nothing.
// The only error is a failure to save the [PipelineCache].
func (e *Engine) Close() (err error) {
	if !e.valid() {
		return nil
	}
	e.closing.Do(func() {
		e.mu.Lock()
		lost := e.failure != nil
		e.failure = fmt.Errorf("the engine is %w", ErrClosed)
		e.announce()
		e.mu.Unlock()
		e.busy.Wait()
		if e.device.WaitIdle() == nil && !lost {
			err = e.saveCache()
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		e.destroy()
	})
	return err
}

func (e *Engine) destroy() {
	e.destroyBatches()
	e.memory.destroy()
	e.staging.destroy()
	for _, p := range e.pipelines {
		if p.compiled != nil {
			p.compiled.Destroy()
		}
	}
	e.pipelines = nil
	e.plans.Clear()
	if e.spare.block != nil {
		e.spare.block.buffer.Destroy()
	}
	if e.cache != nil {
		e.cache.Destroy()
	}
	if e.settings.Closed != nil {
		e.settings.Closed(e.device.Objects())
	}
	e.device.Destroy()
}

func (e *Engine) valid() bool { return e != nil && e.device != nil }

var errNoEngine = fault.New(ErrArgument, "the engine or stream is nil, or did not come from Open")

// lose ends the engine's work after an error from which the queue cannot recover. The caller holds mu.
func (e *Engine) lose(cause error) error {
	if e.failure == nil {
		e.failure = fmt.Errorf("%w (%v); close the engine and open another", ErrDeviceLost, cause)
		e.log.Error("device lost", "cause", cause)
		e.announce()
	}
	return e.failure
}

// Device describes the engine's device.
func (e *Engine) Device() DeviceInfo {
	if !e.valid() {
		return DeviceInfo{}
	}
	return infoOf(e.index, e.device.Physical)
}

// Stats returns the counts as they are now.
func (e *Engine) Stats() Stats {
	if !e.valid() {
		return Stats{}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.stats
	s.UsedBytes, s.ReservedBytes, s.PeakBytes = e.memory.used, e.memory.reserved, e.memory.peak
	s.StagingBytes, s.Pipelines = e.staging.reserved, len(e.pipelines)
	return s
}

// LoadProfile makes streams created from now on use the kernels that "vkt tune"
// measured. If the file is missing, damaged, or from another device or driver,
// it fails with [ErrProfile] and the engine goes on as before.
func (e *Engine) LoadProfile(path string) error {
	if !e.valid() {
		return errNoEngine
	}
	tuned, err := profile.Load(path, e.device.Name, e.device.Driver)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrProfile, err)
	}
	target := *e.target.Load()
	target.Tuned = tuned
	e.target.Store(&target)
	return nil
}
