//go:build !(((linux && !android) || (darwin && !ios) || windows) && (amd64 || arm64))

package api

import "errors"

// Supported reports whether this platform can call Vulkan.
const Supported = false

func findSymbol(_, _ string) (uintptr, error) { return 0, errors.ErrUnsupported }

// With no library loaded, there is nothing to call or to be called by.
func callC(uintptr, []uintptr) uintptr { return 0 }
func exportToC(messenger) uintptr      { return 0 }
