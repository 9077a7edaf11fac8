package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/vk"
)

// DeviceInfo describes a device.
type DeviceInfo struct {
	Index       int      `json:"index"`
	Name        string   `json:"name"`
	Kind        string   `json:"kind"` // "discrete", "integrated", "virtual", "cpu" or "other"
	Driver      string   `json:"driver"`
	API         string   `json:"api"`              // the Vulkan version
	Memory      int      `json:"memory"`           // bytes
	MaxTensor   int      `json:"max_tensor_bytes"` // the largest allocation
	MatrixTypes []string `json:"matrix_types"`     // those that run on cooperative matrices (tensor cores)
}

// Devices lists the devices that have Vulkan 1.1 and can compute. If there is none, it fails with [ErrNoDevice].
func Devices() ([]DeviceInfo, error) {
	all, err := physicals()
	infos := make([]DeviceInfo, len(all))
	for i, p := range all {
		infos[i] = infoOf(i, p)
	}
	return infos, err
}

func physicals() ([]*vk.Physical, error) {
	all, err := vk.Physicals()
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%w offers Vulkan 1.1", vk.ErrNoDriver)
	}
	return all, public(err)
}

func infoOf(index int, p *vk.Physical) DeviceInfo {
	info := DeviceInfo{index, p.Name, p.Kind, p.Driver, p.API, p.Memory, p.MaxAllocation, []string{}}
	for dtype := range targetOf(p).Fragments {
		info.MatrixTypes = append(info.MatrixTypes, dtype.String())
	}
	slices.Sort(info.MatrixTypes)
	return info
}

// choose returns the best device that matches an index or part of a name; "" matches all.
func choose(all []*vk.Physical, wanted string) (int, error) {
	rank := func(i int) int {
		return slices.Index([]string{"cpu", "other", "virtual", "integrated", "discrete"}, all[i].Kind)
	}
	index, err := strconv.Atoi(wanted)
	isIndex := err == nil && index < 100 // a larger number is a model, such as 4090
	best, names := -1, make([]string, len(all))
	for i, p := range all {
		names[i] = fmt.Sprintf("%d (%s)", i, p.Name)
		name := strings.ToLower(p.Name)
		if p.Lavapipe {
			name += " lavapipe"
		}
		matches := isIndex && i == index || !isIndex && strings.Contains(name, strings.ToLower(wanted))
		if matches && (best < 0 || rank(i) > rank(best)) {
			best = i
		}
	}
	if best < 0 {
		return 0, fault.New(ErrNoDevice, "no device matches %q; choose from %s", wanted, strings.Join(names, ", "))
	}
	return best, nil
}

// targetOf decides, once, what the planner may count on.
func targetOf(p *vk.Physical) *launch.Target {
	const basicAndShuffle = 1 | 16
	f := p.Features
	t := &launch.Target{
		Device: p.Name + p.Driver, CPU: p.Kind == "cpu", Subgroup: p.SubgroupSize, Threads: min(p.MaxThreads, p.MaxGroupSize[0]), Shared: p.SharedBytes,
		Extended: f.Storage8 && f.Storage16 && f.Int8 && f.Int16 && f.Float16 && p.HalfRoundsToEven &&
			p.FixedSubgroups && p.SubgroupOperations&basicAndShuffle == basicAndShuffle,
		Fragments: map[tensor.DType]launch.Fragment{},
		// Shaders index with signed 32-bit integers; 2^30 leaves room for a grid's spare threads.
		Limits: launch.Limits{Range: min(p.MaxRange, 1<<31-1<<16), Alignment: p.Alignment, Groups: p.MaxGroups, Index: 1 << 30, Loop: 1 << 30},
	}
	// Desktop drivers reset a device after about two seconds. These costs take a
	// second at 1 TFLOP/s, and at 70 GFLOP/s.
	switch p.Kind {
	case "discrete":
		t.Cores, t.Limits.Cost = cmp.Or(p.Cores, 48), 1<<39
	case "cpu":
		t.Cores, t.Limits.Cost = runtime.NumCPU(), 1<<35
	default:
		t.Cores, t.Limits.Cost = cmp.Or(p.Cores, 12), 1<<35
	}
	if p.Lavapipe {
		// It silently ends an invocation's loops after 65,535 iterations in all.
		t.Limits.Loop = 1 << 13
		t.SlowLoads = p.DriverVersion>>22 < 26 // Mesa's major version; those between 22 and 26 were not measured
	}
	for _, m := range p.Matrices {
		dtype, err := tensor.ParseDType(m.Type)
		// The kernel's tiles are multiples of 16 by 16, and it moves 8 bytes at the least.
		usable := err == nil && t.Extended && 16%m.M == 0 && 16%m.N == 0 && 32%m.K == 0 && min(m.M, m.N, m.K) >= 8
		if have := t.Fragments[dtype]; usable && m.M*m.N*m.K > have.M*have.N*have.K {
			t.Fragments[dtype] = launch.Fragment{M: m.M, N: m.N, K: m.K}
		}
	}
	return t
}
