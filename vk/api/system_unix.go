//go:build ((linux && !android) || (darwin && !ios)) && (amd64 || arm64)

package api

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// Supported reports whether this platform can call Vulkan.
const Supported = true

func findSymbol(library, name string) (uintptr, error) {
	// dlerror is the calling thread's own, and another would give some earlier failure.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(handle, name)
}

func callC(function uintptr, arguments []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, arguments...)
	return result
}

func exportToC(m messenger) uintptr { return purego.NewCallback(m) }
