package engine

import (
	"time"

	"github.com/vktensor/vktensor/internal/fault"
)

// Timing is the device's time for one operation, or one run of a program.
type Timing struct {
	Operation string // such as "matmul"
	Kernel    string // the main one; "" for a program
	Duration  time.Duration
}

type timing struct {
	Timing
	start, end uint64 // ticks
}

// Timings waits for the stream, and returns the times of the operations queued
// since the last call, in order. The stream must be [Timed].
func (s *Stream) Timings() ([]Timing, error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	e := s.engine
	defer e.mu.Unlock()
	switch {
	case !s.settings.Timed:
		return nil, fault.New(ErrArgument, "the stream was made without the option Timed")
	case e.device.TimestampPeriod == 0:
		return nil, fault.New(ErrLimit, "the device has no timestamps")
	}
	taken := s.timings
	s.timings = nil
	if err := s.await(s.last); err != nil {
		s.timings = append(taken, s.timings...)
		return nil, err
	}
	out := make([]Timing, len(taken))
	for i, t := range taken {
		ticks := (t.end - t.start) & (1<<e.device.TimestampBits - 1)
		out[i] = t.Timing
		out[i].Duration = time.Duration(float64(ticks) * e.device.TimestampPeriod)
	}
	return out, nil
}

// startTiming returns nil unless the stream is timed. The caller holds mu.
func (s *Stream) startTiming(operation, kernel string) *timing {
	if !s.settings.Timed || s.engine.device.TimestampPeriod == 0 {
		return nil
	}
	t := &timing{Timing: Timing{Operation: operation, Kernel: kernel}}
	s.timings = append(s.timings, t)
	s.stamp(&t.start)
	s.engine.barrier()
	return t
}

func (s *Stream) endTiming(t *timing) {
	if t != nil {
		s.stamp(&t.end)
	}
}

func (s *Stream) stamp(tick *uint64) {
	e := s.engine
	e.makeRoom(0, s.target.Limits.Cost)
	e.open.commands.Timestamp()
	e.open.stamps = append(e.open.stamps, tick)
	s.last = e.open.serial
}
