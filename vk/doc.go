// Package vk wraps the Vulkan objects that the engine needs, one to a file. It calls the driver through package api.
//
// It is plumbing, not offered to users: anything in it may change in any release.
package vk
