package vk

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/vktensor/vktensor/vk/api"
)

// Adapter is a physical device of an application's own instance.
type Adapter struct {
	Loader   api.Loader // 0 for the system's
	Instance api.Instance
	Version  api.Version // that the instance asked for
	Physical api.PhysicalDevice
}

func unsuitable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsuitable, fmt.Sprintf(format, args...))
}

// identify refuses an adapter that is too old.
func (a Adapter) identify() (*Physical, error) {
	switch {
	case a.Instance == 0 || a.Physical == 0:
		return nil, unsuitable("the instance or the physical device is null")
	case a.Version < api.Version11:
		return nil, unsuitable("the instance is of Vulkan %v; set its ApplicationInfo.ApiVersion to 1.1 or later, and 1.3 for the fast kernels", a.Version)
	}
	in, err := a.borrowInstance()
	if err != nil {
		return nil, err
	}
	p := in.identify(a.Physical)
	if p.version < api.Version11 {
		return nil, unsuitable("%s has Vulkan %s, not 1.1", p.Name, p.API)
	}
	return p, nil
}

func (a Adapter) borrowInstance() (*instance, error) {
	through := func(loader api.Loader) (*instance, error) {
		calls, err := loader.Instance(a.Instance)
		if err != nil {
			return nil, unsuitable("the instance is too old: %v", err)
		}
		return &instance{calls, loader, a.Instance, min(a.Version, api.Version13)}, nil
	}
	if a.Loader != 0 {
		return through(a.Loader)
	}
	return withFirstLoader(candidateLibraries(), through)
}

// CreateDevice makes the application a logical device that has what it asks for, and all that Open would enable.
func (a Adapter) CreateDevice(r Request) (api.Device, error) {
	p, err := a.identify()
	if err != nil {
		return 0, err
	}
	family, found := p.bestFamily()
	if !found {
		return 0, unsuitable("%s has no queue that computes", p.Name)
	}
	if err := p.describe(family, allFeatures); err != nil {
		return 0, err
	}
	// Vulkan forbids a struct to occur twice, or beside one that includes it.
	taken := []api.StructureType{
		api.StructureTypePhysicalDeviceFeatures2, api.StructureTypePhysicalDeviceVulkan11Features,
		api.StructureTypePhysicalDeviceVulkan12Features, api.StructureTypePhysicalDeviceVulkan13Features,
	}
	for _, s := range p.featureStructs() {
		taken = append(taken, api.TypeOf(s.link))
	}
	for link := r.Next.Target(); link != nil; link = link.PNext.Target() {
		if slices.Contains(taken, link.Type()) {
			return 0, unsuitable("PNext has a struct of type %d, which overlaps the features that the engine enables", link.Type())
		}
	}
	return p.createDevice(r)
}

// Loan is an application's device and queue.
type Loan struct {
	Adapter
	Device      api.Device
	HasFeatures bool // it came from CreateDevice
	Queue       api.Queue
	Family      uint32
	QueueLock   sync.Locker // nil if nothing else uses the queue
}

// Borrow returns a Device that uses the loan, and leaves it alive. The hook may be nil.
func (l *Loan) Borrow(hook Hook) (*Device, error) {
	p, err := l.identify()
	switch {
	case err != nil:
		return nil, err
	case l.Device == 0 || l.Queue == 0:
		return nil, unsuitable("the device or the queue is null")
	case int(l.Family) >= len(p.families) || !computes(p.families[l.Family]):
		return nil, unsuitable("%s has no queue family %d that computes", p.Name, l.Family)
	}
	if err := p.describe(l.Family, enabling(l.HasFeatures)); err != nil {
		return nil, err
	}
	d := &Device{Physical: p, Borrowed: true, handle: l.Device, queue: l.Queue, hook: hook}
	d.queueLock = cmp.Or(l.QueueLock, sync.Locker(new(sync.Mutex)))
	if d.calls, err = p.instance.loader.Device(l.Instance, l.Device); err != nil {
		return nil, unsuitable("the device is too old: %v", err)
	}
	return d, nil
}
