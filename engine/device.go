package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/vk"
)

// DeviceInfo describes a device.
type DeviceInfo struct {
	Index       int      `json:"index"` // in [Devices]; -1 for an application's own
	Name        string   `json:"name"`
	Kind        string   `json:"kind"` // "discrete", "integrated", "virtual", "cpu" or "other"
	Driver      string   `json:"driver"`
	API         string   `json:"api"`              // the Vulkan version
	Memory      int      `json:"memory"`           // bytes
	MaxTensor   int      `json:"max_tensor_bytes"` // the largest buffer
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
	info := DeviceInfo{index, p.Name, string(p.Kind), p.Driver, p.API, p.Memory, p.MaxBufferBytes, []string{}}
	for dtype := range targetOf(p).Fragments {
		info.MatrixTypes = append(info.MatrixTypes, dtype.String())
	}
	slices.Sort(info.MatrixTypes)
	return info
}

// choose returns the best device that matches an index or part of a name; "" matches all.
func choose(all []*vk.Physical, wanted string) (int, error) {
	rank := func(i int) int {
		return slices.Index([]vk.Kind{vk.CPU, vk.Other, vk.Virtual, vk.Integrated, vk.Discrete}, all[i].Kind)
	}
	index, err := strconv.Atoi(wanted)
	isIndex := err == nil && index < 100 // a larger number is a model, such as 4090
	best, names := -1, make([]string, len(all))
	for i, p := range all {
		names[i] = fmt.Sprintf("%d (%s)", i, p.Name)
		name := strings.ToLower(p.Name)
		if p.IsLavapipe() {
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

// openDevice opens the chosen device, or borrows the application's.
func (e *Engine) openDevice() (err error) {
	if loan := e.settings.Loan; loan != nil {
		if e.settings.Device != "" {
			return fault.New(ErrArgument, "the option Device(%q) cannot apply to a device of your own", e.settings.Device)
		}
		e.index = notListed
		if e.device, err = loan.Borrow(e.settings.Fault); err != nil {
			return public(err)
		}
		return shortcoming(e.device.Physical)
	}
	all, err := physicals()
	if err != nil {
		return err
	}
	if e.index, err = choose(all, e.settings.Device); err != nil {
		return err
	}
	chosen := *all[e.index]
	if e.settings.Pretend != nil {
		e.settings.Pretend(&chosen)
	}
	if err := shortcoming(&chosen); err != nil {
		return err
	}
	e.device, err = chosen.Open(e.settings.Fault)
	return public(err)
}

// notListed is the index of an application's own device.
const notListed = -1

// shortcoming says why the built-in kernels cannot run on a device. They fit every other limit that Vulkan guarantees.
func shortcoming(p *vk.Physical) error {
	if p.MaxBuffers < launch.BuiltInBuffers {
		return fault.New(ErrNoDevice, "%s binds only %d storage buffers to a shader, and the kernels need %d; update its driver, or choose another device",
			p.Name, p.MaxBuffers, launch.BuiltInBuffers)
	}
	return nil
}
