package engine

import (
	"cmp"
	"runtime"

	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

// targetOf decides, once, what the planner may count on.
func targetOf(p *vk.Physical) *launch.Target {
	f := p.Features
	hasNarrowTypes := f.Storage8 && f.Storage16 && f.Int8 && f.Int16 && f.Float16 && p.Floats.HalfRoundsToEven
	// Those builds declare shuffles, even where they make none.
	isExtended := hasNarrowTypes && p.Shuffles() && !p.Quirks.Has(vk.MisreportedSubgroups)
	t := &launch.Target{
		Device: p.Name + p.Driver, CPU: p.Kind == vk.CPU, SlowLoads: p.Quirks.Has(vk.SlowLoads), SlowPrecise: p.Quirks.Has(vk.SlowPrecise),
		Extended: isExtended, Shuffles: isExtended && p.FixedSubgroups, BrokenMatrixAttention: p.Quirks.Has(vk.BrokenMatrixAttention),
		KeepsHalfSubnormals: p.Floats.KeepsHalfSubnormals && !p.Quirks.Has(vk.SlowFloatControls),
		Cores:               coresOf(p), Subgroup: p.SubgroupSize, Shared: p.SharedBytes, Buffers: p.MaxBuffers, Registers: registersOf(p),
		Threads:   min(p.MaxThreads, p.MaxGroupSize[0], p.MaxFixedThreads),
		Fragments: map[tensor.DType]launch.Fragment{},
		// Shaders index with signed 32-bit integers; 2^30 leaves room for a grid's spare threads.
		Limits: launch.Limits{
			Range: min(p.MaxRange, 1<<31-1<<16), Alignment: p.Alignment, Groups: p.MaxGroups, Index: 1 << 30, Loop: 1 << 30,
			Cost: submissionCost(p),
		},
	}
	if p.Quirks.Has(vk.CappedLoops) {
		t.Limits.Loop = 1 << 13
	}
	canReduce := f.MatrixReductions && f.MatrixConversions && f.Maintenance4 // those builds are SPIR-V 1.6
	for _, m := range p.Matrices {
		dtype, err := tensor.ParseDType(m.Type)
		// The kernel's tiles are multiples of 16 by 16, and it moves 8 bytes at the least.
		usable := err == nil && t.Shuffles && 16%m.M == 0 && 16%m.N == 0 && 32%m.K == 0 && min(m.M, m.N, m.K) >= 8
		if have := t.Fragments[dtype]; usable && m.M*m.N*m.K > have.M*have.N*have.K {
			t.Fragments[dtype] = launch.Fragment{M: m.M, N: m.N, K: m.K, HalfSums: m.HalfSums, Reduces: canReduce && m.N == m.K}
		}
	}
	return t
}

func registersOf(p *vk.Physical) launch.Registers {
	switch {
	case p.Quirks.Has(vk.ScarceRegisters):
		return launch.ScarceRegisters
	case p.Quirks.Has(vk.ModestRegisters):
		return launch.ModestRegisters
	}
	return launch.AmpleRegisters
}

// coresOf guesses where the driver does not say.
func coresOf(p *vk.Physical) int {
	const usualDiscrete, usualIntegrated = 48, 12
	switch p.Kind {
	case vk.CPU:
		return runtime.NumCPU()
	case vk.Discrete:
		return cmp.Or(p.Cores, usualDiscrete)
	}
	return cmp.Or(p.Cores, usualIntegrated)
}

// submissionCost returns the multiply-adds that a device surely does in a second; desktop drivers reset one after about two.
// Only cores that a discrete card reports count, since the smallest cards are slower than integrated GPUs.
func submissionCost(p *vk.Physical) int {
	const (
		least   = 1 << 35 // 70 GFLOP/s
		perCore = 1 << 32
		most    = 1 << 39 // 1.1 TFLOP/s

		shortPerCore, veryShortPerCore = 1e9, 0.25e9 // 2 and 0.5 GFLOP, as ggml allows
	)
	switch {
	case p.Quirks.Has(vk.VeryShortSubmissions):
		return p.Cores * veryShortPerCore
	case p.Quirks.Has(vk.ShortSubmissions):
		return p.Cores * shortPerCore
	}
	cores := int64(0)
	if p.Kind == vk.Discrete {
		cores = int64(p.Cores)
	}
	return int(min(max(cores*perCore, least), most))
}
