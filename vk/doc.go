// Package vk wraps the Vulkan objects that the engine needs, one to a file.
//
// It is plumbing, not offered to users: anything in it may change in any release.
//
// Calls whose arguments hold no slices go through github.com/vulkan-go/vulkan.
// That binding copies slices to C memory which a finalizer may free while the
// driver still reads it, costs microseconds for each recorded command, and stops
// at Vulkan 1.0. So every other call goes through the C shim in this folder.
package vk

/*
#cgo CFLAGS: -O2 -Wall
#cgo linux LDFLAGS: -ldl
*/
import "C"
