package engine

import (
	"log/slog"

	"github.com/vktensor/vktensor/internal/settings"
)

// Option configures [Open].
type Option settings.EngineOption

// Device chooses a device by its index in [Devices], or by part of its name in
// any case. Without it, Open takes a discrete GPU, then an integrated one, and a
// CPU driver last; [Engine.Device] tells which it took.
func Device(indexOrName string) Option {
	return func(s *settings.Engine) { s.Device = indexOrName }
}

// MemoryLimit caps the bytes that the engine takes from the device for tensors
// and temporaries; 0 means no cap. Staging adds at most 64 MiB of host memory.
//
// Each tensor counts as a multiple of 256 bytes. Equal tensors of any size can fill
// at least 90% of the cap, or else as many are held as the cap has room for.
func MemoryLimit(bytes int) Option {
	return func(s *settings.Engine) { s.MemoryLimit = bytes }
}

// PipelineCache keeps compiled pipelines in a file, which [Engine.Warm] and
// [Engine.Close] replace atomically. A cache that is missing, damaged or from
// another driver is ignored. A file that is not a cache is never replaced: those
// two calls do their other work, and fail with [ErrArgument].
func PipelineCache(path string) Option {
	return func(s *settings.Engine) { s.CachePath = path }
}

// Logger receives the engine's events: the device at level Info, pipelines and
// memory blocks at Debug, and trouble at Warn and Error. Its handler must not call the engine.
func Logger(l *slog.Logger) Option {
	return func(s *settings.Engine) { s.Logger = l }
}

// StreamOption configures [Engine.NewStream].
type StreamOption settings.StreamOption

// Timed makes a stream measure each operation on the device, for [Stream.Timings].
// Timed operations do not overlap one another.
func Timed() StreamOption {
	return func(s *settings.Stream) { s.Timed = true }
}
