//go:build amd64 || arm64

package api

import (
	"fmt"
	"syscall"
)

// Supported reports whether this platform can call Vulkan.
const Supported = true

func findSymbol(library, name string) (uintptr, error) {
	handle, err := syscall.LoadLibrary(library)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", library, err)
	}
	return syscall.GetProcAddress(handle, name)
}

func callC(function uintptr, arguments []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(function, arguments...)
	return result
}

func exportToC(m messenger) uintptr { return syscall.NewCallback(m) }
