package engine

import (
	"errors"

	"github.com/vktensor/vktensor/internal/cachefile"
	"github.com/vktensor/vktensor/internal/fault"
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/vk"
)

// Sentinels for errors.Is.
var (
	// ErrNoDevice means that there is no Vulkan loader, no driver, or no such device that is fit for use. The message gives the remedy.
	ErrNoDevice = errors.New("no Vulkan device")
	// ErrOutOfMemory means that the device, the host or the MemoryLimit refused. The engine still works.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrDeviceLost fails every pending and later call. Close the engine and open another.
	ErrDeviceLost = errors.New("the device is lost")
	// ErrClosed means that the engine, stream or program has been closed.
	ErrClosed = errors.New("closed")
	// ErrReleased means that a tensor was released, or its stream closed.
	ErrReleased = errors.New("the tensor has been released")
	// ErrLimit means that work cannot be split to fit the device.
	ErrLimit = errors.New("beyond the device's limits")
	// ErrKernel means that a user's shader is unusable, or does not match its call.
	ErrKernel = errors.New("bad kernel")
	// ErrProfile means that a tuning profile is missing, damaged or for another device.
	ErrProfile = errors.New("unusable profile")
	// ErrArgument means a nil value, a tensor of another engine, or a call that is not allowed where it was made.
	ErrArgument = errors.New("bad argument")
)

// public gives an error from a lower layer this package's sentinel.
func public(err error) error {
	switch {
	case errors.Is(err, vk.ErrOutOfMemory):
		return fault.New(ErrOutOfMemory, "%v", err)
	case errors.Is(err, vk.ErrDeviceLost):
		return fault.New(ErrDeviceLost, "%v", err)
	case errors.Is(err, vk.ErrNoLoader):
		return fault.New(ErrNoDevice, "%v: %s", err, vk.Remedy())
	case errors.Is(err, vk.ErrNoDriver):
		return fault.New(ErrNoDevice, "no Vulkan device (%v): %s; if VK_DRIVER_FILES is set, check its path", err, vk.Remedy())
	case errors.Is(err, launch.ErrLimit):
		return fault.New(ErrLimit, "%v", err)
	case errors.Is(err, cachefile.ErrForeign), errors.Is(err, vk.ErrUnsuitable):
		return fault.New(ErrArgument, "%v", err)
	}
	return err
}
