package vk

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/vktensor/vktensor/vk/api"
)

// instance is a Vulkan instance: the process's own, or an application's.
type instance struct {
	*api.InstanceCalls
	loader  api.Loader
	handle  api.Instance
	version api.Version
}

// process holds the one instance of our own, which lives as long as the process does, since drivers unload badly.
var process struct {
	sync.Mutex
	validate  bool
	instance  *instance
	physicals []*Physical
}

// Physicals lists the devices that have Vulkan 1.1 and a compute queue.
func Physicals() (found []*Physical, err error) {
	process.Lock()
	defer process.Unlock()
	if process.instance == nil {
		open := func(l api.Loader) (*instance, error) { return newInstance(l, process.validate) }
		if process.instance, err = withFirstLoader(candidateLibraries(), open); err != nil {
			return nil, err
		}
	}
	if process.physicals == nil {
		process.physicals, err = process.instance.physicals()
	}
	return process.physicals, err
}

// withFirstLoader tries libraries until open succeeds. On macOS a loader may know of no driver, though MoltenVK is at hand.
func withFirstLoader(libraries []string, open func(api.Loader) (*instance, error)) (*instance, error) {
	if !api.Supported {
		return nil, fmt.Errorf("%w for %s/%s", ErrNoLoader, runtime.GOOS, runtime.GOARCH)
	}
	var notLoaded, notOpened error
	for _, library := range libraries {
		loader, err := api.Load(library)
		if err != nil {
			notLoaded = cmp.Or(notLoaded, fmt.Errorf("%w (%w)", ErrNoLoader, err))
			continue
		}
		opened, err := open(loader)
		if !errors.Is(err, ErrNoLoader) && !errors.Is(err, ErrNoDriver) {
			return opened, err
		}
		notOpened = cmp.Or(notOpened, err)
	}
	return nil, cmp.Or(notOpened, notLoaded)
}

func newInstance(loader api.Loader, validate bool) (*instance, error) {
	global, err := loader.Global()
	if err != nil {
		return nil, fmt.Errorf("%w that is new enough (%w)", ErrNoLoader, err)
	}
	var newest uint32
	if err := check("vkEnumerateInstanceVersion", global.EnumerateInstanceVersion(&newest)); err != nil {
		return nil, err
	}
	available, err := listExtensions(global.EnumerateInstanceExtensionProperties)
	if err != nil {
		return nil, err
	}

	var pins runtime.Pinner
	defer pins.Unpin()
	in := &instance{loader: loader, version: min(api.Version(newest), api.Version13)}
	application := api.ApplicationInfo{PEngineName: api.PinText(&pins, "vktensor"), ApiVersion: uint32(in.version)}
	info := api.InstanceCreateInfo{PApplicationInfo: api.Pin(&pins, &application)}
	var extensions []api.Extension
	if available[api.KHRPortabilityEnumeration] { // or the loader hides MoltenVK
		info.Flags = api.InstanceCreateEnumeratePortabilityBitKHR
		extensions = append(extensions, api.KHRPortabilityEnumeration)
	}
	if validate {
		info.EnabledLayerCount, info.PpEnabledLayerNames = 1, api.PinTexts(&pins, []string{validationLayer})
		extensions = append(extensions, api.EXTDebugUtils)
	}
	info.EnabledExtensionCount, info.PpEnabledExtensionNames = uint32(len(extensions)), api.PinTexts(&pins, extensions)
	if err := check("vkCreateInstance", global.CreateInstance(&info, &in.handle)); err != nil {
		return nil, err
	}
	if in.InstanceCalls, err = loader.Instance(in.handle); err != nil {
		return nil, fmt.Errorf("%w that is new enough (%w)", ErrNoDriver, err)
	}
	if validate {
		return in, in.keepMessages()
	}
	return in, nil
}

func (in *instance) physicals() ([]*Physical, error) {
	handles, err := enumerate("vkEnumeratePhysicalDevices", func(count *uint32, items []api.PhysicalDevice) api.Result {
		return in.EnumeratePhysicalDevices(in.handle, count, items)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDriver, err)
	}
	var found []*Physical
	for _, handle := range handles {
		p := in.identify(handle)
		family, computes := p.bestFamily()
		if p.version < api.Version11 || !computes {
			continue
		}
		if err := p.describe(family, allFeatures); err != nil {
			return nil, err
		}
		found = append(found, p)
	}
	return found, nil
}

// extensionSet holds those that an instance or a device offers.
type extensionSet map[api.Extension]bool

func listExtensions(list func(count *uint32, items []api.ExtensionProperties) api.Result) (extensionSet, error) {
	items, err := enumerate("listing extensions", list)
	set := extensionSet{}
	for _, item := range items {
		set[api.Extension(api.Text(item.ExtensionName[:]))] = true
	}
	return set, err
}
