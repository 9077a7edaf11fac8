package tests

import (
	"slices"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/settings"
	"github.com/vktensor/vktensor/tensor"
)

// knownDevices returns what the planner sees of the drivers that CI runs and of an H100,
// and stand-ins for other kinds of GPU. Planning for them needs none of them.
func knownDevices() []*launch.Target {
	limits := func(bytes, alignment, groups, loop, cost int) launch.Limits {
		return launch.Limits{Range: bytes, Alignment: alignment, Groups: [3]int{groups, 65535, 65535}, Index: 1 << 30, Loop: loop, Cost: cost}
	}
	lavapipe, discrete := limits(128<<20, 16, 65535, 1<<13, 1<<35), limits(1<<31-1<<16, 16, 1<<31-1, 1<<30, 1<<39)
	return []*launch.Target{
		{Device: "lavapipe-22", CPU: true, SlowLoads: true, Extended: true, Shuffles: true, Cores: 2, Subgroup: 8, Threads: 1024, Shared: 32 << 10, Buffers: 15, Limits: lavapipe},
		{
			Device: "lavapipe-26", CPU: true, Extended: true, Shuffles: true, Cores: 16, Subgroup: 8, Threads: 1024, Shared: 32 << 10, Buffers: 15, Limits: lavapipe,
			Fragments: map[tensor.DType]launch.Fragment{tensor.F16: {M: 8, N: 8, K: 8, HalfSums: true, Reduces: true}, tensor.I8: {M: 8, N: 8, K: 8}},
		},
		{Device: "swiftshader", CPU: true, Cores: 2, Subgroup: 4, Threads: 256, Shared: 32 << 10, Buffers: 15, Limits: limits(1<<30, 256, 65535, 1<<30, 1<<35)},
		{
			Device: "h100", KeepsHalfSubnormals: true, Extended: true, Shuffles: true, Cores: 132, Subgroup: 32, Threads: 1024, Shared: 48 << 10, Buffers: 15, Limits: discrete,
			Fragments: map[tensor.DType]launch.Fragment{
				tensor.F16: {M: 16, N: 16, K: 16, HalfSums: true, Reduces: true}, tensor.BF16: {M: 16, N: 16, K: 16, Reduces: true}, tensor.I8: {M: 16, N: 16, K: 32},
			},
		},
		{
			Device: "arc", Extended: true, Shuffles: true, Registers: launch.ScarceRegisters, Cores: 48, Subgroup: 8, Threads: 512, Shared: 64 << 10, Buffers: 15, Limits: limits(1<<30, 4, 65535, 1<<30, 1<<35),
			Fragments: map[tensor.DType]launch.Fragment{tensor.F16: {M: 8, N: 8, K: 16}, tensor.I8: {M: 8, N: 8, K: 32}},
		},
		{
			Device: "subgroups-of-64", Extended: true, Shuffles: true, Registers: launch.ModestRegisters, Cores: 48, Subgroup: 64, Threads: 1024, Shared: 64 << 10, Buffers: 15, Limits: discrete,
			Fragments: map[tensor.DType]launch.Fragment{tensor.F16: {M: 16, N: 16, K: 16, HalfSums: true}, tensor.I8: {M: 16, N: 16, K: 16}},
		},
		{Device: "subgroups-of-128", Extended: true, Shuffles: true, Cores: 2, Subgroup: 128, Threads: 1024, Shared: 32 << 10, Buffers: 15, Limits: limits(1<<30, 64, 65535, 1<<30, 1<<35)},
		{Device: "minimum-limits", Cores: 12, Subgroup: 16, Threads: 128, Shared: 16 << 10, Buffers: 6, Limits: limits(128<<20, 256, 65535, 1<<30, 1<<35)},
	}
}

func knownDevice(name string) *launch.Target {
	all := knownDevices()
	return all[slices.IndexFunc(all, func(t *launch.Target) bool { return t.Device == name })]
}

// planOnly returns a stream that plans for a device, and runs nothing.
func planOnly(device *launch.Target, observe func(*launch.Plan)) *engine.Stream {
	return shared.NewStream(background, func(s *settings.Stream) {
		s.PlanOnly, s.Observe = true, observe
		s.Target = func(*launch.Target) *launch.Target { return device }
	})
}
