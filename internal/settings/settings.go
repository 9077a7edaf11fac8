// Package settings holds what the engine's options set. Tests and tools reach
// the fields that have no public option by converting a function:
//
//	engine.Option(func(s *settings.Engine) { s.Fault = inject })
package settings

import (
	"log/slog"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/vk"
)

// Engine is set by engine.Option.
type Engine struct {
	Device      string
	MemoryLimit int
	CachePath   string
	Logger      *slog.Logger
	// Loan is the application's device, from package vulkango.
	Loan *vk.Loan

	// Fault is asked before each driver call that can fail; see vk.Hook.
	Fault func(call string) error
	// Pretend changes the description of the chosen device, before it is opened.
	Pretend func(*vk.Physical)
	// Closed is told how many driver objects the engine left behind.
	Closed func(leaked int)
	// DropBarriers lets a test prove that validation would notice a missing one.
	DropBarriers bool
	// Statistics makes the engine log what the driver says of each pipeline.
	Statistics bool
	// TransferBytes lowers the size of the chunks in which data is staged.
	TransferBytes int
}

// Stream is set by engine.StreamOption.
type Stream struct {
	Timed bool

	// Target replaces the engine's, which it is given. Plans are kept by the pointer it returns.
	Target func(*launch.Target) *launch.Target
	// Observe sees the plan of each operation that is queued.
	Observe func(*launch.Plan)
	// PlanOnly makes tensors without memory, and shows each plan to Observe in place of running it.
	PlanOnly bool
	// Dry makes tensors without memory too, and checks each call without planning it. Any stream's tensors will do.
	Dry bool
}

// EngineOption changes an Engine.
type EngineOption func(*Engine)

// StreamOption changes a Stream.
type StreamOption func(*Stream)
